// The list of methods, and the way between views. The address holds the method, the tab and the chosen place.

const methods = JSON.parse(byId("index").textContent);
/** Only the page of a running JVM has this. */
const overview = JSON.parse(byId("live").textContent);
const compilationsOf = new Map();
const state = { method: undefined, tab: "decisions", place: 0, sort: overview ? "share" : "compile_cpu_ms", isReversed: false };

const address = (order, tab = state.tab, place) => `#${order + 1}/${tab}${place ? `/${place}` : ""}`;
const entryOf = (method) => (method.osr_bci === null ? "from its start" : `from the loop at bytecode ${method.osr_bci}`);

methods.forEach((method, order) => {
  const [, prefix = "", short, descriptor] = /^(.*\.(?=[^.]*\.))?(.*)(\(.*)$/s.exec(method.name);
  const outcome = method.decline ? "declined" : method.deoptimized ? "deoptimized" : "compiled";
  Object.assign(method, { order, prefix, short, descriptor, outcome, share: method.run_time?.share });
  const { is_taken_over, state: liveState } = method.run_time ?? {};
  const badge = html("span", { class: !overview ? outcome : is_taken_over ? "good" : "faint" }, liveState ?? outcome);
  const key = `${method.pid} ${method.name}`;
  (compilationsOf.get(key) ?? compilationsOf.set(key, []).get(key)).push(method);
  const notes = [method.osr_bci !== null && "OSR", method.vectorized && "vectorized", prefix.slice(0, -1)];
  method.row = html(
    "a", { title: method.name, href: `#${order + 1}` },
    html("span", { class: "faint" }, `${order + 1}`),
    html("span", {}, short, html("small", {}, badge, notes.filter(Boolean).map((it) => ` · ${it}`))),
    html("span", {}, overview ? percent(method.share) : number(method.compile_cpu_ms, method.compile_cpu_ms < 10 ? 1 : 0)),
    html("span", {}, number(method.code_bytes)),
  );
});

function drawList() {
  const words = byId("filter").value.toLowerCase().replaceAll("::", ".").split(/\s+/);
  const wanted = byId("outcome").value;
  const shown = methods.filter((it) =>
    (!wanted || it.outcome === wanted || (wanted === "vectorized" && it.vectorized)) &&
    words.every((word) => it.name.toLowerCase().includes(word)));
  const { sort } = state;
  shown.sort((a, b) => (sort === "name" ? a.short.localeCompare(b.short) : sort === "order" ? a.order - b.order : b[sort] - a[sort]));
  if (state.isReversed) shown.reverse();
  byId("methods").replaceChildren();
  fill(byId("methods"), {}, shown.map((it) => it.row));
  for (const it of byId("columns").children) it.classList.toggle("sorted", it.dataset.sort === sort);
  const total = (field) => sum(shown.map((it) => it[field]));
  if (overview) {
    byId("totals").textContent = `${counted(shown.length, "method")}, with ${percent(total("share"))} of the compiled time.`;
    return;
  }
  const count = (outcome) => `${number(shown.filter((it) => it.outcome === outcome).length)} ${outcome}`;
  byId("totals").textContent = `${shown.length < methods.length ? `${number(shown.length)} of ` : ""}` +
    `${counted(methods.length, "compilation")}: ${count("deoptimized")}, ${count("declined")}. ` +
    `${number(total("compile_cpu_ms") / 1000, 2)} s of CPU, ${number(total("code_bytes") / 1000, 1)} kB of code.`;
}

const linesOf = (listing) => listing.text.split("\n").slice(0, -1);

/** Numbers values and blocks in the order of their definitions, as `lanner replay` prints them. */
function renumber(lines) {
  const [names, counts] = [new Map(), { v: 0, b: 0 }];
  for (const line of lines) {
    const defined = line.match(line[0] === "b" ? /\b[vb]\d+/g : /(?<=^ +)v\d+(?= =)/g);
    for (const name of defined ?? []) names.set(name, name[0] + counts[name[0]]++);
  }
  return lines.map((line) => line.replace(/;.*|\b[vb]\d+\b/gs, (name) => names.get(name) ?? name));
}

/** `(I[Ljava/lang/String;)V` as `(int, String[]): void`. */
function signature(descriptor) {
  const names = { Z: "boolean", B: "byte", C: "char", S: "short", I: "int", J: "long", F: "float", D: "double", V: "void" };
  const types = [...descriptor.matchAll(/(\[*)(?:L(?:[^;]*\/)?([^;]*);|([A-Z]))/g)]
    .map(([, brackets, name, letter]) => (name ?? names[letter]) + "[]".repeat(brackets.length));
  return `(${types.slice(0, -1).join(", ")}): ${types.at(-1)}`;
}

async function unpack(order) {
  const bytes = Uint8Array.from(atob(byId(`details-${order}`).textContent), (it) => it.charCodeAt(0));
  const details = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate-raw"))).json();
  const [titles, irLines] = [new Map(), linesOf(details.ir)];
  let before;
  for (const listing of details.listings) {
    const count = titles.set(listing.title, (titles.get(listing.title) ?? 0) + 1).get(listing.title);
    if (count > 1) listing.title += `, run ${count}`;
    listing.lines = linesOf(listing);
    if (listing.kind !== "ir") continue;
    const indices = listing.runs.flatMap(([start, length]) => Array.from({ length }, (_, index) => start + index));
    const old = new Set(before?.runs.flatMap(([start, length]) => irLines.slice(start, start + length)));
    const lines = indices.map((it) => irLines[it]);
    Object.assign(listing, {
      lines: renumber(lines),
      places: indices.map((it) => details.ir.places[it]),
      isNew: before && lines.map((it) => !old.has(it)),
      isUnchanged: `${before?.runs}` === `${listing.runs}`,
    });
    before = listing;
  }
  return details;
}

function drawHeader(method, details) {
  const facts = overview ? [
    `${percent(method.share)} of the compiled time`,
    ...method.run_time.reasons,
    method.run_time.is_taken_over
      ? "compiled again for this page, so details may differ from the code that runs"
      : "this is what Lanner would make of it, and not the code that runs",
  ] : [
    `${number(method.compile_cpu_ms, 1)} ms of CPU`,
    `${number(method.code_bytes)} bytes`,
    method.osr_bci !== null && `entered ${entryOf(method)}`,
    method.id > 0 && `HotSpot's compilation ${method.id}`,
    method.takeover && `above C2: ${method.takeover}`,
    method.is_same && "the code shown is the code that the VM was given",
    !method.build && "figures from the replay, since the recording has none",
  ];
  const warnings = [
    method.decline && `Declined: ${method.decline}.`,
    details.decline && details.decline !== method.decline && `This replay was declined: ${details.decline}.`,
    !method.has_lines && "The assembly is not linked to source lines, since asking LLVM for them changed the code.",
    method.is_same === false && `The code shown is not the code that the VM was given, which Lanner ${method.build} compiled.`,
  ];
  // The chosen line goes along to the other tab.
  const click = ({ target }) => (target.hash = address(method.order, target.dataset.tab, state.place));
  const tab = (name, title) =>
    html("a", { href: address(method.order, name), click, "data-tab": name, class: name === state.tab ? "chosen" : undefined }, title);
  return html(
    "header", {},
    html("h2", { title: `${method.name}\n${method.file}` }, html("span", { class: "faint" }, method.prefix), method.short, html("span", { class: "faint" }, signature(method.descriptor))),
    html("p", { class: "facts" }, html("b", { class: overview ? undefined : method.outcome }, method.run_time?.state ?? method.outcome), facts.filter(Boolean).map((it) => html("span", {}, it))),
    warnings.filter(Boolean).map((it) => html("p", { class: "bad" }, it)),
    html("div", { class: "tabs" }, tab("decisions", "Decisions"), tab("code", "Code"), tab("flow", "Control flow"),
      state.tab !== "decisions" && html("span", { id: "place" })),
  );
}

function setPlace(details, place) {
  state.place = place;
  byId("place").textContent = placeName(details, place) || "Click a line to follow it through the panes";
  history.replaceState(null, "", address(state.method.order, state.tab, place));
}

function showOverview() {
  state.method?.row.classList.remove("chosen");
  state.method = undefined;
  document.querySelector("main").replaceChildren(...drawOverview());
  document.title = `${overview.application} · Lanner`;
}

async function show() {
  const [order, tab = state.tab, place] = location.hash.slice(1).split("/");
  if (overview && !methods[order - 1]) return showOverview();
  const method = methods[order - 1] ?? methods.find((it) => it.row === byId("methods").firstChild) ?? methods[0];
  state.method?.row.classList.remove("chosen");
  method.row.classList.add("chosen");
  method.row.scrollIntoView({ block: "nearest" });
  Object.assign(state, { method, place: 0, tab: Object.hasOwn(layouts, tab) ? tab : "decisions" });
  const details = await unpack(method.order);
  if (state.method !== method) return;
  const body = state.tab === "decisions" ? drawDecisions(method, details) : drawPanes(details);
  document.querySelector("main").replaceChildren(drawHeader(method, details), body);
  document.title = `${method.short} · Lanner`;
  if (state.tab === "decisions") return history.replaceState(null, "", address(method.order));
  setPlace(details, +place || 0);
  for (const pane of body.children) showPlace(pane, state.place);
}

byId("filter").addEventListener("input", drawList);
byId("outcome").addEventListener("input", drawList);
byId("columns").addEventListener("click", ({ target }) => {
  const { sort } = target.dataset;
  if (sort) Object.assign(state, { sort, isReversed: sort === state.sort && !state.isReversed });
  drawList();
});
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey) return;
  if (event.key === "/") byId("filter").select(), event.preventDefault();
  const row = state.method?.row;
  ({ j: row ? row.nextSibling : byId("methods").firstChild, k: row?.previousSibling })[event.key]?.click();
});
addEventListener("hashchange", show);
if (overview) {
  document.querySelector("h1").textContent = "The hottest methods";
  fill(document.querySelector("[data-sort=compile_cpu_ms]"), { "data-sort": "share" }, []).textContent = "time";
  byId("home").hidden = false;
  byId("outcome").hidden = true;
}
drawList();
show();
