// A method's decisions, as tables whose rows lead to the code.

const ROWS_AT_FIRST = 12;

const timesPerCall = (runs) => (runs < 0.01 ? "rarely" : `${number(runs, runs < 1 ? 2 : runs < 10 ? 1 : 0)} per call`);

function drawRow(method, details, row, subject = row.subject) {
  const where = row.place && html("a", { href: address(method.order, "code", row.place) }, placeName(details, row.place));
  const runs = html("td", { class: "runs" }, row.runs !== null && timesPerCall(row.runs));
  return html("tr", {}, html("td", {}, subject), html("td", { class: row.tone }, row.verdict), runs, html("td", {}, where));
}

function drawSection(id, title, rows, otherwise, note) {
  const heading = html("h3", {}, title, rows.length > 0 && html("span", { class: "faint" }, note ?? number(rows.length)));
  if (!rows.length) return html("section", { id }, heading, html("p", { class: "faint" }, otherwise));
  // The tree folds by itself, and is last.
  const rest = id === "inlining" ? [] : rows.slice(ROWS_AT_FIRST);
  for (const row of rest) row.hidden = true;
  const click = ({ target }) => (rest.forEach((row) => (row.hidden = false)), target.remove());
  const more = rest.length > 0 && html("button", { class: "more", click }, `Show ${number(rest.length)} more`);
  return html("section", { id }, heading, html("table", {}, rows), more);
}

function drawTree(method, details) {
  const { calls } = details;
  const folded = new Set();
  const fold = (index, button) => {
    button.textContent = folded.delete(index) ? "▾" : (folded.add(index), "▸");
    let limit = Infinity;
    calls.forEach(({ depth }, each) => {
      rows[each].hidden = depth > limit;
      if (depth <= limit) limit = folded.has(each) ? depth : Infinity;
    });
  };
  const rows = calls.map((call, index) => {
    // A callee that stays a call may have code of its own.
    const own = call.tone === "bad" && compilationsOf.get(`${method.pid} ${call.key}`)?.at(-1);
    const handle = calls[index + 1]?.depth > call.depth
      ? html("button", { class: "fold", "aria-label": "Fold", click: ({ target }) => fold(index, target) }, "▾")
      : html("span", { class: "fold" });
    const name = html(own ? "a" : "span", { title: call.key, href: own ? address(own.order) : undefined }, call.subject);
    const row = drawRow(method, details, call, [handle, name]);
    row.firstChild.style.paddingLeft = `${Math.min(call.depth, 20) * 12}px`;
    return row;
  });
  const left = calls.filter((it) => it.tone === "bad").length;
  return drawSection("inlining", "Inlining", rows, "It makes no calls.", `${number(method.inlined)} inlined, ${number(left)} left as calls`);
}

/** Why code was discarded shows in the speculations that the method's next compilation knows to have failed. */
function drawDeoptimizations(method, details) {
  const all = compilationsOf.get(`${method.pid} ${method.name}`);
  const rows = [];
  if (method.deoptimized) {
    const later = new Set(all.filter((it) => it.order > method.order).flatMap((it) => it.failed));
    const causes = details.speculations.filter((it) => later.has(it.key) && !method.failed.includes(it.key));
    rows.push(...causes.map((it) => ({ ...it, verdict: "failed in this code, which was discarded", tone: "bad" })));
    const unknown = "no later recording names a failed speculation; an assumption may have broken";
    if (!causes.length) rows.push({ subject: "this code was discarded", verdict: unknown, tone: "bad" });
  }
  rows.push(...details.failed.map((it) => ({ ...it, verdict: `failed in earlier code, ${it.verdict}`, tone: "deoptimized" })));
  const history = all.length < 2 ? [] : all.map((it) => html(
    "tr", {},
    html("td", {}, html(it === method ? "b" : "a", { href: it === method ? undefined : address(it.order) }, `#${it.order + 1}`), ` ${entryOf(it)}`),
    html("td", { class: it.outcome }, it.outcome),
    html("td", {}, `${number(it.code_bytes)} bytes, ${number(it.compile_cpu_ms, 1)} ms`),
  ));
  return [
    drawSection("deoptimizations", "Deoptimizations", rows.map((it) => drawRow(method, details, it)), "None."),
    history.length > 0 && drawSection("history", "Compilations of this method", history),
  ];
}

function drawDecisions(method, details) {
  const rows = (list) => list.map((row) => drawRow(method, details, row));
  const none = (text) => (details.decline ? "Not known, since the method was declined." : text);
  const assumptions = details.assumptions.map((it) => html("tr", {}, html("td", {}, it.subject)));
  return html(
    "div", { id: "decisions" },
    drawSection("kept-allocations", "Allocations that stay", rows(details.kept_allocations), none("None.")),
    drawSection("virtual-calls", "Calls that stay virtual", rows(details.virtual_calls), none("None.")),
    drawSection("loops", "Loops", rows(details.loops), none("No loop is left in the compiled code.")),
    drawSection("allocations", "Allocations removed", rows(details.allocations), "None."),
    drawDeoptimizations(method, details),
    drawSection("speculations", "Speculations", rows(details.speculations), "None."),
    drawSection("assumptions", "Assumptions about the loaded classes", assumptions, "None."),
    drawTree(method, details),
  );
}
