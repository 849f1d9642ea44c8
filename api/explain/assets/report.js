// What is selected, and keeping every panel in step with it. The address holds the selection.

const tables = {
  Kernels: () => kernelTable(select),
  Functions: () => functionTable(select),
  Source: () => sourceTable(select),
  Rules: ruleTable,
  Passes: () => passTable((stage) => show({ stage, view: "IR" })),
};
const views = {
  Overview: (node) => (node ? overview(node, follow) : ""),
  IR: (node) => irView(node, state.stage, byId("whole").checked),
  Assembly: (node) => assemblyView(node, byId("whole").checked),
};
const built = {};
const state = {
  kernel: slowest?.id ?? 0,
  list: "Kernels",
  view: "Overview",
  stage: data.stages.findIndex((stage) => stage.name === "hloom-partition"),
};

function select(node) {
  show({ kernel: node.id });
}

/** Select from a link in the overview, which is replaced and would take the focus with it. */
function follow(node) {
  select(node);
  byId("views-panel").focus({ preventScroll: true });
}

function updateTable() {
  const table = (built[state.list] ??= tables[state.list]());
  if (!table.element.isConnected) byId("lists-panel").replaceChildren(table.element);
  table.update(nodes[state.kernel], byId("filter").value.toLowerCase());
}

function show(change) {
  Object.assign(state, change);
  const node = nodes[state.kernel];
  markList(state.list);
  markView(state.view);
  updateTable();
  if (node) markNode(node);
  byId("selected").textContent = node ? `#${node.id} · ${node.functions[0] ?? node.ops[0]}` : "";
  byId("stage").value = state.stage;
  byId("stage").hidden = state.view !== "IR";
  byId("scope").hidden = state.view === "Overview";
  byId("views-panel").replaceChildren(views[state.view](node));
  byId("views-panel").scrollTo(0, 0);
  if (change) history.replaceState(null, "", `#${new URLSearchParams(state)}`);
}

function showAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const choices = { kernel: nodes, stage: data.stages, list: tables, view: views };
  for (const [key, known] of Object.entries(choices)) {
    const value = given.get(key);
    if (Object.keys(known).includes(value)) state[key] = Array.isArray(known) ? +value : value;
  }
  show();
}

function drawHeader() {
  const memory = Object.entries(data.memory);
  document.title = `${data.file} · hloom explain`;
  byId("title").textContent = `${data.file} @${data.entry}`;
  byId("settings").textContent = ["hloom explain", count(data.threads, "thread"), data.target,
    ...(data.fastMath ? ["fast math"] : [])].join(" · ");
  byId("summary").append(...figures([
    ["Call", duration(data.callSeconds)],
    ["In kernels", duration(totalSeconds)],
    ["Kernels", nodes.filter((node) => node.kind !== "control").length.toLocaleString("en")],
    ["Compile", duration(data.compileSeconds)],
    ["Memory", size(sum(memory, ([, bytes]) => bytes))],
    ["Scratch", size(data.memory.scratch)],
  ]));
  byId("caveat").textContent = data.caveat;
  byId("caveat").hidden = !data.caveat;
}

function toggleTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

drawHeader();
const markNode = drawGraph(select);
const markList = tabList("lists", Object.keys(tables), (list) => show({ list }));
const markView = tabList("views", Object.keys(views), (view) => show({ view }));
byId("stage").append(...data.stages.map(({ name }, value) =>
  html("option", { value }, value ? `after ${name}` : name)));
byId("stage").addEventListener("change", (event) => show({ stage: +event.target.value }));
byId("whole").addEventListener("change", () => show());
byId("filter").addEventListener("input", updateTable);
byId("theme").addEventListener("click", toggleTheme);
addEventListener("hashchange", showAddress);
showAddress();
