R"js(
// Everything that is known of one trial.

const marks = {
  kept: ["●", "good"], reverted: ["○", "soft"], crashed: ["✕", "bad"], running: ["…", "soft"]};
const mark = (status) =>
  html("span", {class: marks[status][1], role: "img", "aria-label": status}, marks[status][0]);
const nodeLink = (id) => html("a", {href: "#node-" + id}, id === 0 ? "the baseline" : "trial " + id);

/** Both sides' samples on one axis, with a line for each pair. */
function samplesPlot(pairs, names) {
  const range = extent(pairs.flat());
  const x = scale(range, 84, 430);
  return shape("svg", {class: "samples", viewBox: "0 0 460 66", width: "100%", role: "img",
      style: "max-width: 460px", "aria-label": `${pairs.length} pairs of samples`},
    shape("path", {class: "grid", d: pairs.map(([a, b]) => `M${x(a)} 10L${x(b)} 36`).join("")}),
    shape("path", {class: "ink soft", d: pairs.map(([a]) => disc(x(a), 10, 3)).join("")}),
    shape("path", {class: "solid good", d: pairs.map(([, b]) => disc(x(b), 36, 3.5)).join("")}),
    names.map((name, side) => shape("text", {x: 0, y: 14 + 26 * side}, name)),
    range.map((v) => shape("text", {x: x(v), y: 60, "text-anchor": "middle"}, number(v))));
}

const jobTitles = {survey: "Survey", screen: "Build, check and run", compare: "Comparison",
  confirm: "Confirmation, on fresh samples", audit: "Audit, asked for by the critic",
  final: "Final measurement", profile: "Profile"};

function jobDetail(job, node, metric) {
  const {gate, pairs, runs} = job;
  if (!gate && !pairs && !runs && !job.failure && job.figure == null) return null;
  const sides = [job.kind === "final" ? "baseline" : "reference", "this state"];
  return [
    html("h3", {}, jobTitles[job.kind], job.origin && origin(job.origin)),
    job.figure != null && figures([[metric, number(job.figure)]]),
    gate && html("p", {}, gate.pass ? "✓ It passed the gate." : "✕ It failed the gate.",
      gate.agreement && origin("measured")),
    gate && gate.reason !== node.finding && verbatim(gate.reason),
    gate?.agreement && figures(Object.entries(gate.agreement).map(([k, x]) =>
      [spaced(k), number(x, k === "pearson" || k === "cosine" ? 7 : 3)])),
    job.failure && [html("p", {}, "✕ ", job.failure), verbatim(job.log)],
    runs && html("p", {}, `Single runs, in ${metric}: `, runs.map((x) => number(x)).join(", ")),
    pairs && [samplesPlot(pairs, sides), html("details", {},
      html("summary", {class: "soft"}, `${pairs.length} pairs of ${metric}`),
      table(sides, pairs.map((pair) => pair.map((x) => number(x, 6)))))],
    job.finding && job.finding !== node.finding &&
      html("p", {}, job.audit ? "The critic asked for an audit: " : spaced(job.outcome) + ": ", job.finding),
    job.constraint && html("p", {}, "The critic ruled out ", html("code", {}, job.constraint))];
}

function nodeDetail(campaign, id) {
  const node = campaign.nodes[id];
  const source = node.jobs.findLast((job) => job.origin)?.origin ?? campaign.origin;
  const requests = campaign.requests.filter((r) => r.nodes?.includes(id));
  const why = node.cause === "none" ? "" : ": " + spaced(node.cause);
  return [
    html("h3", {}, mark(node.status), " ", id === 0 ? "The baseline" : `Trial ${id}, ${node.status}${why}`),
    id > 0 && [verbatim(node.change),
      remark(`Of the kind "${node.kind}", on top of `, nodeLink(node.parent),
        node.aims_at && `, aimed at ${node.aims_at.join(", ")}`, ".")],
    node.texts?.map(([name, text]) => [html("h3", {}, name), verbatim(text)]),
    node.speedup && html("p", {}, html("b", {}, interval(node.speedup, factor)), " over its parent",
      origin(source)),
    node.finding && [html("h3", {}, "Reason"), html("p", {}, node.finding)],
    requests.map((r) => html("p", {}, `The critic asked to ${spaced(r.remedy)}: `, r.reason)),
    node.metrics && [html("h3", {}, "Other metrics", origin(source)),
      figures(Object.entries(node.metrics).map(([name, x]) => [name, number(x)]))],
    id > 0 && [html("h3", {}, `Chosen with a score of ${number(node.score, 3)}`, origin("modelled")),
      figures(Object.entries(node.terms).map(([name, x]) => [spaced(name), number(x, 3)]))],
    node.jobs.map((job) => jobDetail(job, node, campaign.metric)),
    node.refused && [html("h3", {}, "Refused here without a trial"), bullets(node.refused)]];
}
)js"
