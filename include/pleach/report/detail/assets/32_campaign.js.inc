R"js(
// A campaign's sections: the tree, progress, bottlenecks, credit and the critic's requests.

/** `along` is "at_s" or "trial". The speed-up's axis is logarithmic. */
function progressChart(campaign, along) {
  const [left, right, top, bottom, floor] = [70, 1010, 12, 250, 272];
  const {final, progress} = campaign;
  const trials = campaign.nodes.map((node, id) => ({...node, id})).filter((node) => node.trial);
  const end = along === "at_s" ? campaign.elapsed_s : trials.length;
  const highest = extent([1.02, final?.high ?? 1, ...trials.map((t) => t.total ?? 1)])[1];
  // One very slow candidate must not flatten the rest.
  const lowest = Math.max(0.5, extent([0.98, final?.low ?? 1, ...trials.map((t) => t.total ?? 1)])[0]);
  const x = scale([0, end], left, right);
  const logY = scale([Math.log(lowest), Math.log(highest)], bottom, top);
  const y = (total) => logY(Math.log(Math.max(total, lowest)));
  const levels = highest / lowest < 6 ? ticks(lowest, highest, 6) :
    ticks(0, Math.log10(highest) + 1, 12).filter(Number.isInteger)
      .flatMap((k) => (highest < 1000 ? [1, 2, 5] : [1]).map((m) => m * 10 ** k)).filter((v) => v <= highest);

  const points = trials.map((t) => ({...t, x: +x(t[along]).toFixed(1), y: t.total ? +y(t.total).toFixed(1) : floor}));
  const radius = points.length > 500 ? 1.5 : 3.5;
  const drawn = (status, draw, r) =>
    points.filter((p) => p.status === status).map((p) => draw(p.x, p.y, r)).join("");
  const unit = along === "trial" ? 1 : end < 600 ? 1 : end < 7200 ? 60 : 3600;
  const suffix = along === "trial" ? "" : {1: " s", 60: " min", 3600: " h"}[unit];
  const click = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());
    const distance = (p) => Math.hypot(p.x - at.x, p.y - at.y);
    const nearest = points.reduce((a, b) => distance(b) < distance(a) ? b : a);
    if (distance(nearest) > 20) return;
    location.hash = "node-" + nearest.id;
    dispatchEvent(new Event("hashchange"));
  };
  const chart = shape("svg", {class: "chart", viewBox: "0 0 1100 304", role: "img", click,
      "aria-label": "The best speed-up so far, and each trial's"},
    levels.map((v) => [shape("path", {class: v === 1 ? "zero" : "grid", d: `M${left} ${y(v)}H${right}`}),
      shape("text", {x: left - 8, y: y(v) + 4, "text-anchor": "end"}, number(v, 3) + "x")]),
    shape("text", {x: left - 8, y: floor + 4, "text-anchor": "end"}, "not timed"),
    ticks(0, end / unit, 10).filter((v) => along === "at_s" || Number.isInteger(v)).map((v) =>
      shape("text", {x: x(v * unit), y: 298, "text-anchor": "middle"}, number(v) + suffix)),
    shape("path", {class: "ink soft", d: drawn("reverted", disc, radius)}),
    shape("path", {class: "ink bad", d: drawn("crashed", cross, radius)}),
    shape("path", {class: "ink good", d: `M${left} ${y(1)}` +
      progress.map((p) => `H${x(p[along])}V${y(p.total)}`).join("") + `H${right}`}),
    shape("path", {class: "solid good", d: drawn("kept", disc, radius + 1)}),
    final && [
      shape("path", {class: "ink", d: `M${right + 14} ${y(final.low)}h12m-6 0V${y(final.high)}m-6 0h12`}),
      shape("path", {class: "solid", d: `M${right + 20} ${y(final.value) - 5}l5 5l-5 5l-5 -5z`}),
      shape("text", {x: right + 32, y: y(final.value) + 4}, factor(final.value)),
      shape("text", {x: right + 32, y: y(final.value) + 18}, "afresh")]);
  return chart;
}

function progressPart(campaign) {
  const axes = campaign.elapsed_s >= 0.5 ? ["at_s", "trial"] : ["trial", "at_s"];
  const holder = html("div", {class: "scroll"}, progressChart(campaign, axes[0]));
  return [
    remark("Speed-up over the baseline, as the product of the search's own comparisons. ",
      "● kept, ○ reverted, ✕ crashed; those under 0.5x sit at the foot. Click one to open it."),
    html("div", {class: "controls"}, choice("Along", axes.map((a) => a === "at_s" ? "time" : "trials"),
      (index) => show(holder, progressChart(campaign, axes[index])))),
    holder];
}

function bottlenecksPart({profiles, nodes}) {
  const every = Math.ceil(profiles.length / 40);
  const shown = profiles.filter((_, k) => k % every === 0 || k === profiles.length - 1);
  const peaks = new Map();
  for (const [name, share] of shown.flatMap((p) => p.shares)) {
    peaks.set(name, Math.max(share, peaks.get(name) ?? 0));
  }
  const names = [...peaks.keys()].sort((a, b) => peaks.get(b) - peaks.get(a)).slice(0, 7);
  const bar = (share, largest) => html("span", {class: largest ? "share largest" : "share",
    style: `background: linear-gradient(90deg, color-mix(in srgb, var(--good) 40%, transparent) ` +
      `${percent(share)}, var(--wash) 0)`}, percent(share), largest && " ▲");
  const rows = shown.map(({node, shares}) => {
    const own = names.map((name) => new Map(shares).get(name) ?? 0);
    const rest = Math.max(0, 1 - own.reduce((a, b) => a + b));
    return [html("a", {href: "#node-" + node, class: "name", title: nodes[node].change}, nodes[node].change),
      factor(nodes[node].total ?? 1), ...own.map((share, k) => bar(share, names[k] === shares[0][0])),
      ...(peaks.size > names.length ? [bar(rest)] : [])];
  });
  return [
    remark("Each part's share of the time, on the way to the best state. ▲ marks the largest.",
      every > 1 && ` One state in ${every} is shown.`),
    table(["After", "Speed-up", ...names.map(shortName), ...(peaks.size > names.length ? ["the rest"] : [])], rows)];
}

function creditPart(credit) {
  const worth = (log) => factor(Math.exp(Math.min(log, 20)));
  const plot = whiskers(credit.banzhaf);
  return [
    remark(`From ${credit.subsets} subsets of the changes, ${credit.method}. `,
      "A change's worth is its Banzhaf value: its mean effect over all subsets of the others.",
      credit.failed_subsets > 0 && ` Those that failed or broke a limit (${credit.failed_subsets}) ` +
        (credit.failed_subsets_count_as === "no_gain" ? "count as no gain." : "are left out.")),
    table(["Change", "Worth", "", "In the best state", ""], credit.changes.map((change, i) => [
      shortName(credit.players[i]), interval(credit.banzhaf[i], worth), plot(credit.banzhaf[i]),
      change.still_gives ? interval(change.still_gives, factor) : "it cannot be left out",
      change.pays ? "" : "no longer pays"])),
    credit.players.length > 1 && [html("h3", {}, "Pairs", origin(credit.origin)),
      heatMap(credit.players, credit.pairs, worth,
        "Above 1, two changes help each other. Below 1 (hatched) they duplicate each other.")]];
}

function requestsPart({requests}) {
  const cost = ({seconds, trials, slowdown}) => [seconds > 0 && duration(seconds),
    trials > 0 && `${trials} trial${trials > 1 ? "s" : ""}`, slowdown !== 1 && factor(slowdown) + " slower"];
  return [requests.length > 50 && remark(`The last 50 of ${requests.length}.`),
    table(["At", "Request", "Reason", "Cost"], requests.slice(-50).map((r) => [
      duration(r.at_s), [spaced(r.remedy), r.nodes?.slice(0, 3).map((id) => [" ", nodeLink(id)])],
      html("span", {class: "wrap"}, r.reason, r.constraint && "; it ruled out " + r.constraint),
      cost(r.cost).filter(Boolean).join(", ")]))];
}

function campaignSections(campaign) {
  const add = (id, title, part) => section(id, title, campaign.origin, () => part(campaign));
  add("tree", "The tree", treeExplorer);
  if (campaign.nodes.some((node) => node.trial)) add("progress", "Best over time", progressPart);
  if (campaign.profiles.length > 0) add("bottlenecks", "Bottlenecks", bottlenecksPart);
  if (campaign.credit) section("credit", "Credit", campaign.credit.origin, () => creditPart(campaign.credit));
  if (campaign.tradeoff) section("tradeoff", "The trade-off", campaign.tradeoff.origin, () => tradeoffPart(campaign.tradeoff));
  if (campaign.requests.length > 0) add("critic", "The critic's requests", requestsPart);
}
)js"
