// What the page of a running JVM opens with: the gain, the flame graph, and what is still slow in each hot method.

function drawHotMethod(method) {
  const { share, state, is_taken_over } = method.run_time;
  const finding = (row) => html(
    "tr", {},
    html("td", {}, html("span", { class: "faint kind" }, row.kind), row.subject),
    html("td", {}, row.verdict),
    html("td", { class: "runs" }, timesPerCall(row.runs)),
    html("td", {}, row.place > 0 && html("a", { href: address(method.order, "code", row.place) }, row.line)),
  );
  const otherwise = method.decline
    ? `Lanner declines it: ${method.decline}.`
    : "No allocation, virtual call or unvectorized loop is on its usual paths.";
  const more = method.more_findings > 0 &&
    html("a", { href: address(method.order, "decisions") }, `${number(method.more_findings)} more`);
  return html(
    "section", { class: "hot" },
    html("h4", {}, html("span", { class: "share" }, percent(share)),
      html("a", { href: address(method.order, "decisions"), title: method.name }, method.java_name),
      html("span", { class: is_taken_over ? "good" : "faint" }, is_taken_over ? state : `${state}; below is what Lanner would leave`)),
    method.findings.length ? html("table", {}, method.findings.map(finding)) : html("p", { class: "faint" }, otherwise),
    more,
  );
}

function drawOverview() {
  const { application, pid, headline, facts, flame, omissions } = overview;
  const samples = sum(flame.frames[0].samples);
  const shown = sum(methods.map((method) => method.run_time.share));
  const omission = ({ name, share, why }) => html("tr", {}, html("td", {}, `${percent(share)} ${name}`), html("td", {}, why));
  const heading = (title, note) => html("h3", {}, title, html("span", { class: "faint" }, note));
  return [
    html("header", { class: "gain" }, html("h2", {}, headline),
      html("p", { class: "facts faint" }, [`${application}, process ${pid}`, ...facts].map((fact) => html("span", {}, fact)))),
    html(
      "div", { id: "overview" },
      heading("Where the CPU time goes", `${counted(samples, "recent sample")}. Callers are above their callees. Click a frame to zoom.`),
      samples > 0 ? drawFlame(flame) : html("p", { class: "faint" }, "Lanner has taken no samples."),
      heading("What is still slow", `in the ${counted(methods.length, "method")} with ${percent(shown)} of the time in compiled Java code`),
      methods.map(drawHotMethod),
      omissions.length > 0 && [heading("Hot methods that are not shown"), html("table", { id: "omissions" }, omissions.map(omission))],
    ),
  ];
}
