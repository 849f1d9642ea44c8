// The views of one kernel: its overview, its IR and its assembly.

const LINES_AT_ONCE = 1000;
const MAX_DRAWN_TASKS = 64;
const IR_TOKENS = /(?<string>"(?:[^"\\\n]|\\.)*")|(?<value>[%@^][\w.#$-]+)|(?<type>\b(?:tensor|vector)<[^<>\n]*>|!llvm\.\w+|\b(?:bf|[fi]|ui)\d+\b)|(?<op>\b[a-z]+\.[a-z_][\w.]*)/g;
const ASSEMBLY_TOKENS = /(?<comment>\/\/.*|^ *[\da-f]+(?= {2}))|(?<value>^\S+:$)|(?<op>(?<=^.{8})[a-z][\w.]*)|(?<type>\b(?:[xyz]mm|[kvq])\d+)/gm;

function highlighted(text, tokens) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(tokens)) {
    const style = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(text.slice(end, match.index), html("span", { class: style }, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

/** A listing that grows on request, so that a long one opens at once. */
function listing(pieces, tokens, note) {
  const lines = pieces.map(([, text]) => data.texts[text].trimEnd()).join("\n\n").split("\n");
  const pre = html("pre");
  const more = html("button", { type: "button", class: "more", onclick: () => grow() });
  let shown = 0;
  function grow() {
    const next = lines.slice(shown, (shown += Math.max(shown, LINES_AT_ONCE)));
    pre.append(html("div", {}, highlighted(`${next.join("\n")}\n`, tokens)));
    more.hidden = shown >= lines.length;
    more.textContent = `Show more (${count(lines.length - shown, "line")} left)`;
  }
  grow();
  return html("div", {}, note ? html("p", { class: "empty" }, note) : "", pre, more);
}

/** The functions of a kernel: its fusions, and the phases that are named after them. */
function ownPieces(pieces, node) {
  const order = ([symbol]) => node?.functions.indexOf(symbol.split(".")[0]) ?? -1;
  return pieces.filter((piece) => order(piece) >= 0).sort((a, b) => order(a) - order(b));
}

function irView(node, stage, isWhole) {
  const { pieces } = data.stages[stage];
  const own = isWhole ? [] : ownPieces(pieces, node);
  const note = "This is the whole module: the selection has no function of its own at this stage.";
  return listing(own.length ? own : pieces, IR_TOKENS, !own.length && !isWhole && note);
}

function assemblyView(node, isWhole) {
  const own = isWhole ? data.assembly : ownPieces(data.assembly, node);
  // The short functions only hand out tasks.
  const length = ([, text]) => data.texts[text].length;
  const isCalled = ([symbol]) => own.some(([, text]) => `${data.texts[text]}\n`.includes(`// ${symbol}\n`));
  const called = data.assembly.filter((piece) => !own.includes(piece) && isCalled(piece));
  if (own.length) return listing([...own.toSorted((a, b) => length(b) - length(a)), ...called], ASSEMBLY_TOKENS);
  const entry = data.assembly.filter(([symbol]) => symbol === data.entrySymbol);
  return listing(entry, ASSEMBLY_TOKENS, "The selection is inlined into the entry function.");
}

function sourceLines(node) {
  const lines = node.lines.map((index) => data.lines[index]).flatMap((line) =>
    [html("code", { class: "muted", title: line[0] }, place(line)), html("code", { title: line[2] }, line[2])]);
  return lines.length ? html("div", { class: "lines" }, lines) : "";
}

function threadPartition(node) {
  const phases = node.phases.flatMap((tasks, index) => [
    html("p", {}, node.phases.length > 1 ? `Phase ${index + 1}: ` : "",
      tasks > 1 ? `${tasks} tasks on ${count(Math.min(tasks, data.threads), "thread")}`
        : "1 task, on the calling thread"),
    html("div", { class: "tasks", "aria-hidden": true },
      Array.from({ length: Math.min(tasks, MAX_DRAWN_TASKS) }, () => html("span"))),
  ]);
  return phases;
}

function overview(node, select) {
  const link = (other) =>
    html("button", { type: "button", class: "link", onclick: () => select(other) }, `#${other.id}`);
  const section = (title, content) =>
    content.length === 0 ? "" : html("section", {}, html("h3", {}, title), content);
  const producers = node.producers.map((id) => nodes[id]);
  const consumers = nodes.filter((x) => x.kind !== "copy" && x.producers.includes(node.id));
  const twins = nodes.filter((x) => x !== node && x.functions[0] && x.functions[0] === node.functions[0]);
  const list = (items) => (items.length ? html("ul", {}, items) : "");
  const refusals = [node, ...(node.kind === "copy" ? [] : producers)].flatMap((x) =>
    x.refusals.map((reason) => html("li", {},
      html("span", { class: "muted" }, x === node ? "Its result: " : ["Its input from ", link(x)]), reason)));
  const measured = node.kind === "control" ? [] : [
    ["Time", duration(node.seconds)],
    ["Share", share(node.seconds, totalSeconds)],
    ["Launches", node.launches.toLocaleString("en")],
    ["Moved per launch", size(node.bytes)],
    ["GB/s", rateText(rate(node, node.bytes))],
    ["GFLOP/s", rateText(rate(node, node.flops))],
  ];
  const types = node.results.length ? `(${node.operands.join(", ")}) → ${node.results.join(", ")}` : "";
  return html("div", { class: "overview" },
    html("dl", { class: "figures" }, figures(measured)),
    html("div", {},
      section("Why it is not fused with its neighbours", list(refusals)),
      section("Source", sourceLines(node)),
      section("Why it runs in stages", list(node.splits.map((reason) => html("li", {}, reason)))),
      section("Ops", node.ops.join(", ")),
      section("Names", node.names.length ? code(node.names.join(", ")) : "")),
    html("div", {},
      section("Thread partition", threadPartition(node)),
      section("Schedule", node.schedule && html("details", {},
        html("summary", {}, node.strategy.replaceAll("_", " ")), code(node.schedule))),
      section("Types", types && code(types)),
      section("Inside", node.parent === null ? "" : link(nodes[node.parent])),
      section(node.kind === "copy" ? "Made for" : "Reads from", producers.map(link)),
      section("Read by", consumers.map(link)),
      section("Same code as", twins.map(link))));
}
