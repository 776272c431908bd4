R"js(
// Speed against accuracy or a limited metric.

/** The place of each `used`, and the axis' marks. A limited metric is shown in its own unit. */
function allowanceAxis({against, points}, left, right) {
  const isMetric = points.every((p) => against in p.metrics);
  const [least, most] = extent([1, ...points.map((p) => p.used)]);
  // Losses span decades, so far past the limit the axis turns logarithmic.
  const isWide = !isMetric && most > 4;
  const bent = (used) => isWide ? Math.asinh(2 * used) : used;
  const x = (used) => scale([bent(least), bent(most)], left, right)(bent(used));
  if (isMetric && points.at(-1).used > points[0].used) {
    const ends = [points[0], points.at(-1)];
    const slope = (ends[1].used - ends[0].used) / (ends[1].metrics[against] - ends[0].metrics[against]);
    const usedAt = (value) => ends[0].used + slope * (value - ends[0].metrics[against]);
    const values = ticks(...extent(points.map((p) => p.metrics[against])), 8);
    return {x, title: against, marks: values.map((v) => [usedAt(v), number(v, 6)])};
  }
  const doublings = ticks(0, Math.min(Math.log2(most), 40), 10).filter(Number.isInteger).map((k) => 2 ** k);
  return {x, title: against + ": the part of the tolerance that is used",
    marks: (isWide ? [0, 0.5, ...doublings] : ticks(least, most, 10)).map((v) => [v, percent(v)])};
}

function tradeoffChart({against, points}) {
  const [left, right, top, bottom] = [70, 1010, 24, 250];
  const {x, title, marks} = allowanceAxis({against, points}, left + 20, right);
  const [slowest, fastest] = extent(points.flatMap(({speedup: {value, low, high}}) => [low ?? value, high ?? value]));
  const y = scale([slowest, fastest], bottom, top);
  const dots = (chosen) => points.filter(chosen).map((p) => disc(x(p.used), y(p.speedup.value), 4)).join("");
  return shape("svg", {class: "chart", viewBox: "0 0 1100 304", role: "img", "aria-label": "Speed against " + against},
    ticks(slowest, fastest, 6).map((v) => [shape("path", {class: v === 1 ? "zero" : "grid", d: `M${left} ${y(v)}H${right}`}),
      shape("text", {x: left - 8, y: y(v) + 4, "text-anchor": "end"}, number(v, 3) + "x")]),
    marks.map(([used, text]) => shape("text", {x: x(used), y: bottom + 24, "text-anchor": "middle"}, text)),
    shape("text", {x: (left + right) / 2, y: 298, "text-anchor": "middle"}, title),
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
  const metrics = new Set(tradeoff.points.flatMap((p) => Object.keys(p.metrics)));
  const isMetric = metrics.delete(tradeoff.against);
  const names = [...metrics].slice(0, 6);
  return [
    remark("Each point was checked, and measured afresh beside the baseline. ",
      "● within the limit, ○ beyond it; the bars are 95% intervals."),
    html("div", {class: "scroll"}, tradeoffChart(tradeoff)),
    table([isMetric ? shortName(tradeoff.against) : "Tolerance used", "Speed-up", ...names.map(shortName), "", "State"], tradeoff.points.map((p) => [
      isMetric ? number(p.metrics[tradeoff.against], 6) : percent(p.used), interval(p.speedup, factor), ...names.map((name) => number(p.metrics[name], 6)),
      p.best ? "best" : p.used > 1 ? "beyond the limit" : "",
      p.changes ? html("span", {class: "wrap"}, p.changes) : "baseline"]))];
}
)js"
