R"js(
// A pipeline's stages with their evidence, and what had to be mended.

function stageDetail({name, evidence}, index) {
  const [sign, tone, status] = !evidence ? ["○", "soft", "open"] :
    !evidence.pass ? ["✕", "bad", "failed"] :
    ["✓", "good", evidence.warnings ? "passed with warnings" : "passed"];
  return html("details", {class: "stage", open: Boolean(evidence)},
    html("summary", {}, html("span", {class: tone}, sign), " ", html("b", {}, `${index} ${name ?? ""}`), " ",
      html("span", {class: "soft"}, status),
      evidence && origin(evidence.origin)),
    evidence && [
      verbatim(evidence.symptom),
      figures([...(evidence.speedup ? [["speed-up", interval(evidence.speedup, factor)]] : []),
        ...Object.entries(evidence.figures ?? {}).map(([key, x]) => [key, number(x, 6)])]),
      bullets(evidence.notes),
      evidence.warnings?.map((line) => html("p", {class: "warning"}, line))]);
}

function issueDetail(issue) {
  return html("details", {class: "stage", open: !issue.fixed_by},
    html("summary", {}, html("b", {}, issue.stage), ": ", issue.fixed_by ? "mended by " + issue.fixed_by : "open"),
    verbatim(issue.symptom),
    issue.tried && [html("h3", {}, "What did not help"), issue.tried.map(verbatim)],
    issue.fix && [html("h3", {}, "The fix"), verbatim(issue.fix)]);
}

function pipelineSections({stages = [], issues}) {
  section("stages", "Stages", null, () => [
    remark("No stage begins before the gate of the last has passed."), stages.map(stageDetail)]);
  if (issues) section("repairs", "Repairs", null, () => issues.map(issueDetail));
}
)js"
