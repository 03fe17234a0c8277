// Listings side by side. Choosing a line lights, in every pane, the lines from the same source line.

const LINE_HEIGHT = 17;
const CHUNK = 100;
/** For each kind of listing: what comes before the operation, and the operation. */
const OPERATION = {
  bytecode: /^( *\d+ +)(\w+)/,
  ir: /^( +(?:v\d+ = \w+ )?)(\w+)/,
  llvm: /^( +(?:%\S+ = )?)([a-z]\w*)/,
  assembly: /^( +\w+ +)([a-z]\w+)/,
};
/** What each tab's panes show, which stays from one method to the next. With no title it is the last of its kind,
    and with no kind the first listing. */
const layouts = {
  code: [{}, { kind: "ir" }, { kind: "assembly" }],
  flow: [{}, { kind: "ir", isGraph: true }],
};

function drawLine(details, listing, index) {
  const [text, place] = [listing.lines[index], listing.places[index]];
  const isHead = listing.kind === "source" || listing.kind === "bytecode" ? !/^[ \d]/.test(text) : !/^ /.test(text);
  const at = listing.kind === "source" ? -1 : text.indexOf("  ; ");
  const [code, comment] = at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at)];
  const [whole = "", before, operation] = (!isHead && OPERATION[listing.kind]?.exec(code)) || [];
  return html(
    "div",
    {
      class: `line${isHead ? " head" : ""}${listing.isNew?.[index] ? " new" : ""}`,
      "data-place": place || undefined,
      "data-line": place ? lineOf(details, place) : undefined,
      title: place ? placeName(details, place) : undefined,
    },
    before, operation && html("b", {}, operation), code.slice(whole.length), comment && html("i", {}, comment),
  );
}

/** The browser lays out only the chunks in sight. */
function drawText(details, listing) {
  const chunks = [];
  for (let start = 0; start < listing.lines.length; start += CHUNK) {
    const lines = listing.lines.slice(start, start + CHUNK).map((_, index) => drawLine(details, listing, start + index));
    chunks.push(html("div", { class: "chunk" }, lines));
    chunks.at(-1).style.height = `${lines.length * LINE_HEIGHT}px`;
  }
  return chunks;
}

function drawPane(details, choice) {
  const [{ listings }, layout] = [details, layouts[state.tab]];
  const ofKind = (kind) => listings.findLast((it) => it.kind === kind);
  const listing = listings.find((it) => it.title === choice.title) ?? ofKind(choice.kind) ?? listings[0];
  const isGraph = choice.isGraph && listing.kind === "ir";
  const view = html("div", { class: `view ${listing.kind}`, tabindex: 0 }, isGraph ? drawGraph(listing) : drawText(details, listing));
  const redraw = () => {
    const fresh = drawPane(details, choice);
    pane.replaceWith(fresh);
    showPlace(fresh, state.place);
    return fresh;
  };
  const options = listings.map((it) =>
    html("option", { selected: it === listing ? "" : undefined }, it.title, it.isUnchanged && " (no change)"));
  const choose = ({ target }) => {
    const { kind, title } = listings[target.selectedIndex];
    Object.assign(choice, { kind, title });
    redraw().querySelector("select").focus();
  };
  const button = (text, title, click, more) => html("button", { title, click, ...more }, text);
  const zoom = (factor) => {
    const graph = view.firstChild;
    const middle = [view.scrollLeft + view.clientWidth / 2, view.scrollTop + view.clientHeight / 2];
    for (const side of ["width", "height"]) graph.setAttribute(side, graph.getAttribute(side) * factor);
    view.scrollTo(middle[0] * factor - view.clientWidth / 2, middle[1] * factor - view.clientHeight / 2);
  };
  const change = (count, ...added) => {
    layout.splice(layout.indexOf(choice), count, ...added);
    byId("panes").replaceWith(drawPanes(details));
    for (const each of byId("panes").children) showPlace(each, state.place);
  };
  const toggle = () => ((choice.isGraph = !isGraph), redraw());
  const pane = html("section", { class: isGraph ? "pane wide" : "pane" }, html(
    "div", { class: "bar" },
    html("select", { change: choose, "aria-label": "Listing" }, options),
    isGraph && [button("−", "Zoom out", () => zoom(0.7)), button("+", "Zoom in", () => zoom(1 / 0.7))],
    listing.kind === "ir" && button("Graph", "Draw the control-flow graph", toggle, { class: "graph", "aria-pressed": !!isGraph }),
    button("Split", "Add a pane", () => change(0, { ...choice })),
    layout.length > 1 && button("×", "Close this pane", () => change(1)),
  ), view);
  return Object.assign(pane, { listing });
}

/** Lights a place, and unless `stays` brings its first line into sight. */
function showPlace(pane, place, stays) {
  const view = pane.querySelector(".view");
  for (const it of view.querySelectorAll(".lit")) it.classList.remove("lit");
  const found = view.querySelectorAll(`[data-place="${place}"]`);
  for (const it of found) it.classList.add("lit");
  const block = found[0]?.closest(".block") ?? view.querySelector(".block");
  if (stays) return;
  if (block) block.scrollIntoView({ block: "center", inline: "center" });
  else if (found.length) view.scrollTop = pane.listing.places.indexOf(place) * LINE_HEIGHT - view.clientHeight / 4;
}

function drawPanes(details) {
  const click = ({ target }) => {
    const place = +target.closest("[data-place]")?.dataset.place;
    if (!place || !getSelection().isCollapsed) return;
    setPlace(details, place);
    for (const pane of byId("panes").children) showPlace(pane, place, pane.contains(target));
  };
  return html("div", { id: "panes", click }, layouts[state.tab].map((choice) => drawPane(details, choice)));
}
