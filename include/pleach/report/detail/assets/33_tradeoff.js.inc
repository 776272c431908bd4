R"js(
// Speed against accuracy or a limited metric.

function tradeoffChart({against, points}) {
  const [left, right, top, bottom] = [70, 1010, 24, 250];
  const [least, most] = extent([0, 1, ...points.map((p) => p.used)]);
  const [slowest, fastest] = extent(points.flatMap(({speedup: {value, low, high}}) => [low ?? value, high ?? value]));
  // Losses span decades, so far past the limit the axis turns logarithmic.
  const isWide = most > 4;
  const bent = (used) => isWide ? Math.asinh(2 * used) : used;
  const x = (used) => scale([bent(least), bent(most)], left + 20, right)(bent(used));
  const y = scale([slowest, fastest], bottom, top);
  const marks = isWide ? [0, 0.5, ...ticks(0, Math.min(Math.log2(most), 40), 10).filter(Number.isInteger).map((k) => 2 ** k)] :
    ticks(least, most, 10);
  const dots = (chosen) => points.filter(chosen).map((p) => disc(x(p.used), y(p.speedup.value), 4)).join("");
  return shape("svg", {class: "chart", viewBox: "0 0 1100 304", role: "img", "aria-label": "Speed against " + against},
    ticks(slowest, fastest, 6).map((v) => [shape("path", {class: v === 1 ? "zero" : "grid", d: `M${left} ${y(v)}H${right}`}),
      shape("text", {x: left - 8, y: y(v) + 4, "text-anchor": "end"}, number(v, 3) + "x")]),
    marks.map((v) => shape("text", {x: x(v), y: bottom + 24, "text-anchor": "middle"}, percent(v))),
    shape("text", {x: (left + right) / 2, y: 298, "text-anchor": "middle"}, against + ": the part of the allowance that is used"),
    shape("path", {class: "ink bad", "stroke-dasharray": "4 4", d: `M${x(1)} ${top - 6}V${bottom + 6}`}),
    shape("text", {x: x(1), y: top - 12, "text-anchor": "middle"}, "limit"),
    shape("path", {class: "ink soft", d: points.filter((p) => p.speedup.low != null)
      .map((p) => `M${x(p.used)} ${y(p.speedup.low)}V${y(p.speedup.high)}`).join("")}),
    shape("path", {class: "solid good", d: dots((p) => p.used <= 1)}),
    shape("path", {class: "ink bad", d: dots((p) => p.used > 1)}),
    points.filter((p) => p.best).map((p) =>
      shape("text", {x: x(p.used) - 10, y: y(p.speedup.value) - 6, "text-anchor": "end"}, "best")));
}

function tradeoffPart(tradeoff) {
  const names = [...new Set(tradeoff.points.flatMap((p) => Object.keys(p.metrics)))].slice(0, 6);
  return [
    remark("Each point was checked, and measured afresh beside the baseline. ",
      "● within the limit, ○ beyond it; the bars are 95% intervals."),
    html("div", {class: "scroll"}, tradeoffChart(tradeoff)),
    table(["Allowance used", "Speed-up", ...names.map(shortName), "", "State"], tradeoff.points.map((p) => [
      percent(p.used), interval(p.speedup, factor), ...names.map((name) => number(p.metrics[name], 6)),
      p.best ? "best" : p.used > 1 ? "beyond the limit" : "",
      p.changes ? html("span", {class: "wrap"}, p.changes) : "baseline"]))];
}
)js"
