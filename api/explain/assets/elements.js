"use strict";
// The profile, and builders for the page. A string only ever becomes a text node, never markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = data.nodes;
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const totalSeconds = sum(nodes, (node) => node.seconds);
const slowest = nodes.reduce((a, b) => (b.seconds > a.seconds ? b : a), nodes[0]);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const digits = (x) => (x >= 100 ? x.toFixed(0) : x >= 10 ? x.toFixed(1) : x.toFixed(2));
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const share = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
const rate = (node, amount) => (node.seconds ? (amount * node.launches) / node.seconds / 1e9 : 0);
const rateText = (value) => (value ? digits(value) : "–");
const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const place = ([file, number]) => `${file.split("/").pop()}:${number}`;

function scaled(value, units) {
  let power = 0;
  for (; value >= 999.5 && power < units.length - 1; power++) value /= 1000;
  return `${power ? digits(value) : Math.round(value)} ${units[power]}`;
}

const duration = (seconds) => scaled(seconds * 1e9, ["ns", "µs", "ms", "s"]);
const size = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB"]);

const figures = (pairs) =>
  pairs.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value)));

/** The item that an arrow, Home or End key leads to from `current`, if any. */
function itemForKey(event, items, current) {
  const index = items.indexOf(current);
  const next = {
    ArrowDown: index + 1, ArrowRight: index + 1, ArrowUp: index - 1, ArrowLeft: index - 1,
    Home: 0, End: items.length - 1,
  }[event.key];
  if (next === undefined || event.altKey || event.ctrlKey || event.metaKey) return undefined;
  event.preventDefault();
  return items[next];
}

/** Make `stop` the one of `items` that the Tab key reaches. */
function setTabStop(items, stop) {
  for (const item of items) item.setAttribute("tabindex", item === stop ? 0 : -1);
}

/** Fill a tab list, and return a function that marks one of its tabs as the open one. */
function tabList(id, names, open) {
  const tabs = names.map((name) => html("button", {
    id: `tab-${name}`, type: "button", role: "tab", "aria-controls": `${id}-panel`,
    onclick: () => open(name),
    onkeydown: (event) => {
      const next = itemForKey(event, tabs, event.target);
      next?.focus();
      next?.click();
    },
  }, name));
  byId(id).append(...tabs);
  return (name) => {
    const chosen = tabs[names.indexOf(name)];
    setTabStop(tabs, chosen);
    for (const tab of tabs) tab.setAttribute("aria-selected", tab === chosen);
    byId(`${id}-panel`).setAttribute("aria-labelledby", chosen.id);
  };
}

/** Bring `element` to the middle of `pane` unless it is in view, and leave the page where it is. */
function reveal(element, pane) {
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  const stickyHeading = 28;
  if (inner.top < outer.top + stickyHeading || inner.bottom > outer.bottom) {
    pane.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
  }
  if (inner.width < outer.width && (inner.left < outer.left || inner.right > outer.right)) {
    pane.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
}
