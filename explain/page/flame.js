// The flame graph, with callers above their callees. A frame's colours show whose code it ran.

/** In the order of `Runner` in flame.rs. */
const RUNNERS = [
  ["Lanner", "#7fd39a"], ["C2", "#8fbcf5"], ["C1", "#cdb4f2"], ["interpreter", "#f5d77a"],
  ["native code", "#d5d9df"], ["the VM", "#b4bcc6"], ["the collector", "#f5a58f"], ["HotSpot's compilers", "#d9c3a5"],
];
const FLAME_ROW = 18;
/** A frame that passes this much of its time on to one callee is only a step on the way. */
const PASSED_ON = 0.9;
const MIN_FOLDED_FRAMES = 3;
const MIN_FLAME_WIDTH = 0.002;

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const percent = (share) => `${number(100 * share, 1)}%`;

function readFlame({ frames, names }) {
  const path = [];
  for (const { depth, name, samples } of frames) {
    path[depth] = { ...names[name], samples, total: sum(samples), caller: path[depth - 1], callees: [] };
    path[depth].caller?.callees.push(path[depth]);
  }
  return path[0];
}

function stripes(samples) {
  let end = 0;
  const stripe = (count, runner) => `${RUNNERS[runner][1]} ${end}% ${(end += (100 * count) / sum(samples))}%`;
  return `linear-gradient(to right, ${samples.flatMap((count, runner) => (count ? [stripe(count, runner)] : []))})`;
}

/** Returns the frames from this one on that only pass their time on, as a framework's long chains of calls do. */
function chainFrom(frame) {
  const chain = [];
  for (let next; (next = frame.callees.find((callee) => callee.total >= PASSED_ON * (chain[0] ?? frame).total)); frame = next) {
    chain.push(frame);
  }
  return { chain, end: frame };
}

function drawFlame(flame) {
  const root = readFlame(flame);
  const graph = html("div", { id: "flame" });
  const folds = html("input", { type: "checkbox", checked: "", change: () => zoom(root) });
  const describe = (frame) => `${frame.full}\n${percent(frame.total / root.total)} of all samples: ` +
    frame.samples.flatMap((count, runner) => (count ? [`${RUNNERS[runner][0]} ${number(count)}`] : [])).join(", ");

  function zoom(top) {
    const boxes = [];
    let rows = 0;
    const place = (frame, row, left, width, attributes, label = frame.label) => {
      const box = html("div", { title: describe(frame), click: () => zoom(frame), ...attributes }, width > 0.015 && label);
      Object.assign(box.style, { top: `${row * FLAME_ROW}px`, left: `${100 * left}%`, width: `${100 * width}%` });
      if (!attributes.class) box.style.background = stripes(frame.samples);
      boxes.push(box);
      rows = Math.max(rows, row + 1);
    };
    const draw = (frame, row, left) => {
      const width = frame.total / top.total;
      if (width < MIN_FLAME_WIDTH) return;
      place(frame, row, left, width, {});
      const { chain, end } = chainFrom(frame);
      const folded = chain.slice(1);
      if (folds.checked && folded.length >= MIN_FOLDED_FRAMES) {
        const title = folded.map((each) => each.label).join("\n");
        place(folded[0], row + 1, left, width, { class: "folded", title }, `${folded.length} frames`);
        return draw(end, row + 2, left);
      }
      for (const callee of frame.callees.toSorted((a, b) => b.total - a.total)) {
        draw(callee, row + 1, left);
        left += callee.total / top.total;
      }
    };
    if (top !== root) place(root, 0, 0, 1, { class: "folded" }, "Back to all samples");
    draw(top, top === root ? 0 : 1, 0);
    graph.replaceChildren();
    fill(graph, {}, boxes).style.height = `${rows * FLAME_ROW}px`;
    graph.parentNode.scrollTop = 0;
  }

  const key = ([name, colour], runner) => root.samples[runner] > 0 &&
    html("span", {}, html("i", { style: `background: ${colour}` }), `${name} ${percent(root.samples[runner] / root.total)}`);
  const parts = [
    html("p", { id: "legend" }, RUNNERS.map(key), html("label", {}, folds, "Fold chains of calls")),
    html("div", { id: "flame-view" }, graph),
  ];
  zoom(root);
  return parts;
}
