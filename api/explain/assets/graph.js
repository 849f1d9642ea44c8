// The kernel graph, at the positions that the layout gave it.

function edgePath([source, target, bends]) {
  const half = data.layout.node[1] / 2;
  let [x, y] = data.layout.centres[source];
  let path = `M${x} ${(y += half)}`;
  for (const bend of [...(bends ?? []), data.layout.centres[target]]) {
    const isEnd = bend === data.layout.centres[target];
    // Edges that meet at a node arrive side by side.
    const toX = bend[0] + (isEnd ? Math.max(-50, Math.min(50, (x - bend[0]) / 3)) : 0);
    const toY = bend[1] - half;
    const swing = bends ? 0 : data.layout.node[0];
    path += `C${x + swing} ${y + 14} ${toX + swing} ${toY - 18} ${toX} ${toY - 4}`;
    [x, y] = [toX, toY + 2 * half];
    path += `V${isEnd ? toY - 1 : y}`;
  }
  return path;
}

const ruler = html("canvas").getContext("2d");
const fontFamily = getComputedStyle(document.body).fontFamily;

/** The first of `choices` that fits in `width`, or as much of the last as does. */
function fitted(choices, font, width) {
  ruler.font = `${font} ${fontFamily}`;
  const fits = (text) => ruler.measureText(text).width <= width;
  let text = choices.find(fits) ?? clip(choices.at(-1), 60);
  while (!fits(text) && text.length > 2) text = clip(text, text.length - 1);
  return text;
}

function nodeBox(node, select) {
  const [width, height] = data.layout.node;
  const [x, y] = data.layout.centres[node.id];
  const isControl = node.kind === "control";
  const label = `#${node.id} ${node.ops.join(", ")}`;
  const time = isControl ? "" : duration(node.seconds);
  const result = isControl ? count(node.results.length, "value") : (node.results[0] ?? "");
  const launches = node.launches > 1 ? `×${node.launches}` : "";
  const titles = [3, 2, 1].map((n) =>
    `#${node.id} ${node.ops.slice(0, n).join(", ")}${node.ops.length > n ? ` +${node.ops.length - n}` : ""}`);
  titles.push(`#${node.id} ${node.ops[0]}`);
  const room = (beside) => width - 16 - 6.5 * beside.length;
  return svg("g", {
    class: node.parent === null ? "node" : "node nested", role: "button",
    transform: `translate(${x - width / 2} ${y - height / 2})`,
    "aria-label": `${label} ${time}`, "--share": share(0.8 * node.seconds, slowest.seconds),
    onclick: () => select(node),
  },
  svg("title", {}, label),
  svg("rect", { width, height, rx: isControl ? height / 2 : 6 }),
  svg("text", { x: isControl ? 18 : 8, y: 18, class: "name" }, fitted(titles, "600 12px", room(launches))),
  svg("text", { x: isControl ? 18 : 8, y: 35 }, fitted([result], "10.5px", room(time))),
  svg("text", { x: width - 7, y: 18, class: "end" }, launches),
  svg("text", { x: width - 7, y: 35, class: "end" }, time));
}

/** Draw the graph, and return a function that marks a node in it. */
function drawGraph(select) {
  const { width, height, centres } = data.layout;
  const boxes = centres.map((_, id) => nodeBox(nodes[id], select));
  const edges = data.layout.edges.map((edge) =>
    svg("path", { d: edgePath(edge), class: edge[2] ? "edge" : "edge long" }));
  const arrow = svg("marker", {
    id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 7, markerHeight: 7, refX: 6, refY: 3.5,
    orient: "auto",
  }, svg("path", { d: "M0 0L7 3.5L0 7z" }));
  const drawing = svg("svg", {
    viewBox: `0 0 ${width} ${height}`, role: "group", "aria-labelledby": "graph-heading",
    onkeydown: (event) => {
      const next = itemForKey(event, boxes, event.target);
      if (!next && event.key !== "Enter") return;
      select(nodes[boxes.indexOf(next ?? event.target)]);
      next?.focus();
    },
  }, arrow, edges, boxes);
  byId("graph").append(drawing);

  let zoom = 1;
  let chosen;
  const zoomBy = (factor) => {
    zoom = Math.max(0.1, Math.min(2, zoom * factor));
    fill(drawing, { width: width * zoom, height: height * zoom }, []);
    if (chosen) reveal(chosen, byId("graph"));
  };
  zoomBy(Math.max(0.7, Math.min(1, (byId("graph").clientWidth - 16) / width)));
  byId("zoom-in").addEventListener("click", () => zoomBy(1.25));
  byId("zoom-out").addEventListener("click", () => zoomBy(0.8));

  return (node) => {
    const id = node.kind === "copy" ? node.producers[0] : node.id;
    chosen = boxes[id];
    setTabStop(boxes, chosen ?? boxes[0]);
    for (const box of boxes) box.classList.toggle("chosen", box === chosen);
    data.layout.edges.forEach(([source, target], index) =>
      edges[index].classList.toggle("chosen", source === id || target === id));
    if (chosen) reveal(chosen, byId("graph"));
  };
}
