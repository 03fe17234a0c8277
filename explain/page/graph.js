// Draws the control-flow graph of an IR listing in layers (Sugiyama, Tagawa and Toda, 1981).

const GRAPH = { char: 6.65, row: 14, pad: 6, gap: 16, layerGap: 38, maxRows: 9, maxChars: 38 };

/** The listing has its blocks in reverse postorder, so an edge to an earlier one closes a loop. */
function readBlocks(listing) {
  const blocks = [];
  listing.lines.forEach((text, index) => {
    if (/^b\d/.test(text)) blocks.push({ name: text.match(/^b\d+/)[0], rows: [] });
    else blocks.at(-1)?.rows.push({ text: text.trim(), place: listing.places[index] });
  });
  for (const block of blocks) {
    const end = block.rows.at(-1);
    block.edges = [...end.text.matchAll(/\bb(\d+)(?:\([^)]*\))?(?: @([\d.]+))?/g)]
      .map(([, to, odds]) => ({ to: +to, odds: odds && +odds }));
    block.isExit = /^(trap|throw)/.test(end.text);
    block.places = block.rows.map((row) => row.place);
    const rows = block.rows.filter((row) => !/^v\d+ = state/.test(row.text));
    const hidden = rows.length - GRAPH.maxRows + 1;
    if (hidden > 1) rows.splice(GRAPH.maxRows - 2, hidden, { text: `… ${hidden} more` });
    block.rows = rows.map(({ text, place }) => {
      // A callee's or a class's name says more than its number.
      const brief = text.replace(/<[mc]\d+[^>]*>(.*?) {2}; (?:.*\.(?=\S+\.))?(.*)/, " $2$1").replace(/,? b\d+.*/, "");
      return { full: text, place, text: brief.length > GRAPH.maxChars ? brief.slice(0, GRAPH.maxChars - 1) + "…" : brief };
    });
    block.width = GRAPH.char * Math.max(5, ...block.rows.map((row) => row.text.length)) + 2 * GRAPH.pad;
    block.height = GRAPH.row * (block.rows.length + 1) + GRAPH.pad;
  }
  return blocks;
}

/** Gives each edge a route of nodes, with a thin one in each layer that it crosses. */
function layOut(blocks) {
  const layers = [];
  const place = (node) => ((layers[node.rank] ??= []).push(Object.assign(node, { above: [], below: [] })), node);
  blocks.forEach((block, from) => {
    block.rank ??= 0;
    for (const edge of block.edges) {
      edge.isBack = edge.to <= from;
      if (!edge.isBack) blocks[edge.to].rank = Math.max(blocks[edge.to].rank ?? 0, block.rank + 1);
    }
    place(block);
  });
  for (const block of blocks) {
    for (const edge of block.edges) {
      const target = blocks[edge.to];
      // A loop's edge climbs beside both of its ends. Edges to one block share their way there.
      const [first, last] = edge.isBack ? [target.rank, block.rank] : [block.rank + 1, target.rank - 1];
      edge.route = [];
      for (let rank = Math.min(first, edge.isBack ? last : first); rank <= last; rank++) {
        edge.route.push(((target.lanes ??= {})[`${edge.isBack}${rank}`] ??= place({ rank, width: 0, height: 0 })));
      }
      const chain = edge.isBack ? [...edge.route] : [block, ...edge.route, target];
      const link = (above, below) => above.below.includes(below) || (above.below.push(below), below.above.push(above));
      chain.slice(1).forEach((node, index) => link(chain[index], node));
      if (edge.isBack) edge.route[0].beside = target;
    }
  }
  const mean = (nodes, otherwise) => (nodes.length ? nodes.reduce((sum, it) => sum + it.x, 0) / nodes.length : otherwise);
  const sweep = (order, side) => {
    for (const layer of order) {
      for (const node of layer) node.wanted = mean(node[side], node.x ?? 0);
      for (const node of layer) if (node.beside) node.wanted = node.beside.wanted + node.beside.width / 2 + GRAPH.gap;
      if (side === "above") layer.sort((a, b) => a.wanted - b.wanted);
      spread(layer);
    }
  };
  for (let round = 0; round < 3; round++) {
    sweep(layers, "above");
    sweep([...layers].reverse(), "below");
  }
  sweep(layers, "above");

  const nodes = layers.flat();
  const left = nodes.reduce((least, it) => Math.min(least, it.x - it.width / 2), Infinity) - GRAPH.gap;
  let y = GRAPH.layerGap / 2;
  for (const layer of layers) {
    const bottom = y + layer.reduce((most, it) => Math.max(most, it.height), 0);
    for (const node of layer) Object.assign(node, { x: node.x - left, y, bottom });
    y = bottom + GRAPH.layerGap;
  }
  return { width: nodes.reduce((most, it) => Math.max(most, it.x + it.width / 2), 0) + GRAPH.gap, height: y };
}

/** Puts each node as near as it can to where it wants to be: neighbours that would overlap move as one. */
function spread(layer) {
  const runs = [];
  let offset = 0;
  for (const node of layer) {
    node.offset = offset + node.width / 2;
    offset += node.width + GRAPH.gap;
    runs.push({ sum: node.wanted - node.offset, count: 1 });
    while (runs.length > 1 && runs.at(-2).sum / runs.at(-2).count > runs.at(-1).sum / runs.at(-1).count) {
      const { sum, count } = runs.pop();
      runs.at(-1).sum += sum;
      runs.at(-1).count += count;
    }
  }
  const shifts = runs.flatMap(({ sum, count }) => Array(count).fill(sum / count));
  layer.forEach((node, index) => (node.x = node.offset + shifts[index]));
}

function drawEdge(block, edge, slot, target) {
  const start = block.x + block.width * ((slot + 1) / (block.edges.length + 1) - 0.5);
  const bend = GRAPH.layerGap / 2;
  let [x, y] = [start, block.bottom];
  let path = `M${x},${block.y + block.height} V${y}`;
  // `leave` and `arrive` are 1 for a line that runs downwards there, and -1 for upwards.
  const curve = (toX, toY, leave, arrive) => {
    path += ` C${x},${y + leave * bend} ${toX},${toY - arrive * bend} ${toX},${toY}`;
    [x, y] = [toX, toY];
  };
  let direction = 1;
  for (const lane of edge.isBack ? [...edge.route].reverse() : edge.route) {
    const next = edge.isBack ? -1 : 1;
    curve(lane.x, edge.isBack ? lane.bottom : lane.y, direction, next);
    path += ` V${(y = edge.isBack ? lane.y : lane.bottom)}`;
    direction = next;
  }
  curve(target.x + (edge.isBack ? target.width / 4 : 0), target.y, direction, 1);
  const width = 0.8 + 1.2 * (edge.odds ?? 0.5);
  return [
    svg("path", { d: path, class: edge.isBack ? "back" : undefined, "stroke-width": width, "marker-end": "url(#arrow)" }),
    edge.odds !== undefined && block.edges.length <= 4 &&
      svg("text", { class: "odds", x: start + 4, y: block.y + block.height + 11 }, `${+(100 * edge.odds).toFixed(1)}%`),
  ];
}

function drawGraph(listing) {
  const blocks = readBlocks(listing);
  const { width, height } = layOut(blocks);
  const marker = { id: "arrow", markerWidth: 8, markerHeight: 8, refX: 7, refY: 4, orient: "auto", markerUnits: "userSpaceOnUse" };
  const edges = blocks.flatMap((block) => {
    const heading = (edge) => (edge.isBack ? edge.route.at(-1) : edge.route[0])?.x ?? blocks[edge.to].x;
    const sorted = [...block.edges].sort((a, b) => heading(a) - heading(b));
    return sorted.flatMap((edge, slot) => drawEdge(block, edge, slot, blocks[edge.to]));
  });
  const nodes = blocks.map((block) => svg(
    "g",
    { class: block.isExit ? "block exit" : "block", transform: `translate(${block.x - block.width / 2},${block.y})` },
    svg("rect", { width: block.width, height: block.height, rx: 4 }),
    svg("text", { class: "head", x: GRAPH.pad, y: GRAPH.row }, block.name),
    block.rows.map(({ text, full, place }, index) =>
      svg("text", { x: GRAPH.pad, y: GRAPH.row * (index + 2), "data-place": place || undefined }, text, svg("title", {}, full))),
    // The rows that are left out still light their block.
    [...new Set(block.places)].filter(Boolean).map((place) => svg("desc", { "data-place": place })),
  ));
  return svg("svg", { width, height, viewBox: `0 0 ${width} ${height}` },
    svg("marker", marker, svg("path", { d: "M0,1 L8,4 L0,7 z" })), edges, nodes);
}
