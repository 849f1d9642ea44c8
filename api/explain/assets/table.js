// The sortable tables about the whole program.

/** A column sorts by `key`, and shows `show` of it. */
const column = (title, style, key, show = (value) => value) => ({ title, style, key, show });
const code = (text) => html("code", {}, text);

function timeColumns(items, seconds, whole = totalSeconds) {
  const most = items.reduce((largest, item) => Math.max(largest, seconds(item)), 0);
  const meter = (value) =>
    html("span", { class: "meter", "--share": share(value, most) }, share(value, whole));
  return [column("Time", "number", seconds, duration), column("Share", "number", seconds, meter)];
}

/** `kernelsOf` gives the kernels that a row stands for, and `choose` acts on a row. */
function sortableTable({ items, columns, sortBy, empty, kernelsOf = () => [], choose }) {
  const rows = new Map(items.map((item) => {
    const cells = columns.map(({ style, key, show }) => {
      const cell = html("td", { class: style }, show(key(item)));
      if (style === "wide") cell.title = cell.textContent;
      return cell;
    });
    return [html("tr", choose ? { onclick: () => choose(item) } : {}, cells), item];
  }));
  const visible = () => [...body.children].filter((row) => !row.hidden);
  const body = html("tbody", {
    onkeydown: (event) => {
      const next = event.key === "Enter" ? event.target : itemForKey(event, visible(), event.target);
      next?.focus();
      next?.click();
    },
  });
  const headings = columns.map(({ title, style }, index) => html("th", { class: style, scope: "col" },
    html("button", { type: "button", onclick: () => sort(index) }, title)));

  function sort(index) {
    const { key, style, title } = columns[index];
    const before = headings[index].getAttribute("aria-sort");
    const descends = before ? before === "ascending" : style === "number" && title !== "#";
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[index].setAttribute("aria-sort", descends ? "descending" : "ascending");
    const collator = new Intl.Collator("en", { numeric: true });
    const compare = style === "number" ? (a, b) => a - b : collator.compare;
    const order = ([, a], [, b]) => compare(key(a), key(b)) * (descends ? -1 : 1);
    for (const [row] of [...rows].sort(order)) body.append(row);
  }

  function update(node, filter) {
    for (const [row, item] of rows) {
      const isChosen = kernelsOf(item).includes(node);
      row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(filter));
      row.classList.toggle("chosen", isChosen);
      row.setAttribute("aria-current", isChosen);
    }
    const shown = visible();
    const chosen = shown.filter((row) => row.classList.contains("chosen"));
    const stop = shown.find((row) => row === document.activeElement) ?? chosen[0];
    if (choose) setTabStop(rows.keys(), stop ?? shown[0]);
    if (stop) reveal(stop, byId("lists-panel"));
  }

  sort(sortBy);
  const table = html("table", {}, html("thead", {}, html("tr", {}, headings)), body);
  return { element: items.length ? table : html("p", { class: "empty" }, empty), update };
}

function kernelTable(select) {
  const items = nodes.filter((node) => node.kind !== "control");
  const origin = (node) => node.lines.map((index) => data.lines[index])
    .map((line, i, lines) => (lines[i - 1]?.[0] === line[0] ? line[1] : place(line))).join(", ");
  return sortableTable({
    items, sortBy: 4, choose: select, kernelsOf: (node) => [node],
    empty: "This program runs no kernels.",
    columns: [
      column("#", "number", (node) => node.id),
      column("Ops", "wide", (node) => node.ops.join(", ")),
      column("Kind", "muted", (node) => node.kind),
      column("Result", "", (node) => node.results[0] ?? ""),
      ...timeColumns(items, (node) => node.seconds),
      column("Launches", "number", (node) => node.launches, (n) => n.toLocaleString("en")),
      column("GB/s", "number", (node) => rate(node, node.bytes), rateText),
      column("GFLOP/s", "number", (node) => rate(node, node.flops), rateText),
      column("Source", "wide", (node) => origin(node) || node.names.join(", ")),
    ],
  });
}

/** A table of groups of kernels. Choosing a row again moves on to its next kernel. */
function groupTable(select, groups, columns, empty) {
  const seconds = (group) => sum(group.kernels, (node) => node.seconds);
  const ids = (group) => group.kernels.map((node) => `#${node.id}`).join(" ");
  const next = new Map();
  return sortableTable({
    items: groups, sortBy: columns.length, empty, kernelsOf: (group) => group.kernels,
    choose: (group) => {
      const turn = next.get(group) ?? 0;
      next.set(group, turn + 1);
      select(group.kernels[turn % group.kernels.length]);
    },
    columns: [...columns, ...timeColumns(groups, seconds),
      column("Kernels", "", ids, (text) => clip(text, 24))],
  });
}

function groupsBy(keysOf) {
  const groups = new Map();
  for (const node of nodes) {
    for (const key of keysOf(node)) {
      if (!groups.has(key)) groups.set(key, { key, kernels: [] });
      groups.get(key).kernels.push(node);
    }
  }
  return [...groups.values()];
}

const functionTable = (select) => groupTable(select, groupsBy((node) => node.functions.slice(0, 1)), [
  column("Function", "", (group) => group.key),
  column("Ops", "wide", (group) => group.kernels[0].ops.join(", ")),
  column("Result", "", (group) => group.kernels[0].results[0] ?? ""),
], "This program runs no kernels.");

const sourceTable = (select) => groupTable(select, groupsBy((node) => node.lines), [
  column("Line", "", (group) => place(data.lines[group.key])),
  column("Text", "wide", (group) => data.lines[group.key][2], code),
], "The module has no source lines.");

const ruleTable = () => sortableTable({
  items: data.rules, sortBy: 2, empty: "No rule fired.",
  columns: [
    column("Rule", "wide", (rule) => rule[0], code),
    column("Exactness", "", (rule) => rule[1]),
    column("Fired", "number", (rule) => rule[2]),
  ],
});

function passTable(openStage) {
  const items = data.stages.slice(1);
  const seconds = (stage) => stage.seconds;
  return sortableTable({
    items, sortBy: 0, choose: (stage) => openStage(data.stages.indexOf(stage)),
    columns: [
      column("#", "number", (stage) => data.stages.indexOf(stage)),
      column("Pass", "wide", (stage) => stage.name, code),
      ...timeColumns(items, seconds, sum(items, seconds)),
    ],
  });
}
