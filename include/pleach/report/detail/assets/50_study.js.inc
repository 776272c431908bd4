R"js(
// A study's values, conditions and episodes.

const points = (x) => (Math.round(100 * x) > 0 ? "+" : "") + Math.round(100 * x);
const conditionTexts = {
  "P+F": "a plan, from all feedback", "P+NF": "a plan, from no feedback",
  "P+S": "a plan, from summaries", "NP+F": "no plan, but the feedback",
  "NP+NF": "no plan and no feedback", "NP+S": "no plan, but the summaries",
  "DP": "a plan with no content", "P+RF": "a plan, from another program's feedback"};

function studyTerms(study, chosen) {
  const within = (x) => x.trajectory === chosen.trajectory && x.metric === chosen.metric;
  const games = study.games.filter((g) => within(g) && g.model === chosen.model);
  const whole = games.find((g) => g.generation == null);
  const generations = games.filter((g) => g !== whole);
  const shares = study.conditions.filter((c) => within(c) && c.model.split(">").at(-1) === chosen.model);
  const side = (s) => `${s.of} (${s.trajectory}, ${s.model})`;
  const differences = (study.differences ?? []).filter((d) => d.metric === chosen.metric && isClear(d.difference));
  const title = (text) => html("h3", {}, text, origin(study.origin));
  const [plot, small, sharePlot, differencePlot] = [whiskers(whole.banzhaf),
    whiskers(generations.flatMap((g) => g.banzhaf), 110), whiskers([...shares.map((c) => c.share), {value: 1}]),
    whiskers(differences.map((d) => d.difference))];
  return [
    remark(`In points of the share of programs that reach "${chosen.metric}". From ${whole.coalitions} `,
      `coalitions of tools, ${whole.method}. A filled mark has an interval that excludes 0.`),
    table(["Tool", "Banzhaf value", "", "Shapley value"], study.players.map((name, i) =>
      [shortName(name), interval(whole.banzhaf[i], points), plot(whole.banzhaf[i]), interval(whole.shapley[i], points)])),
    study.players.length > 1 && [title("Pairs"), heatMap(study.players, whole.pairs, points,
      "Above 0, two tools help each other. Below 0 (hatched) they duplicate each other.")],
    title("By generation"),
    table(["Generation", "Programs", ...study.players.flatMap((name) => [shortName(name), ""])],
      generations.map((g) => [g.generation, number(g.units, 3),
        ...g.banzhaf.flatMap((e) => [interval(e, points), small(e)])])),
    title("By condition"),
    table(["Condition", "The coder gets", "Model", "Share of programs", ""], shares.map((c) =>
      [c.condition, conditionTexts[c.condition], shortName(c.model), interval(c.share, percent), sharePlot(c.share)])),
    differences.length > 0 && [title("Clear differences"), table(["This", "Less this", "Points", ""],
      differences.map((d) => [shortName(side(d.a)), shortName(side(d.b)), interval(d.difference, points),
        differencePlot(d.difference)]))]];
}

function valuesPart(study) {
  const {trajectory, model} = study.games[0];
  const reached = study.conditions.findLast((c) =>
    c.trajectory === trajectory && c.model === model && /^P\+N?F$/.test(c.condition) && c.share.value > 0);
  const chosen = {trajectory, model, metric: reached?.metric ?? study.games[0].metric};
  const holder = html("div", {}, studyTerms(study, chosen));
  const menu = (label, key) => {
    const options = [...new Set(study.games.map((g) => g[key]))];
    return choice(label, options, (index) => {
      chosen[key] = options[index];
      show(holder, studyTerms(study, chosen));
    }, options.indexOf(chosen[key]));
  };
  return [html("div", {class: "controls"}, menu("Trajectory", "trajectory"), menu("Model", "model"),
    menu("Rung", "metric")), holder];
}

function effectsPart({effects}) {
  const plot = whiskers(effects.map((e) => e.effect));
  const clusters = effects[0].kernels > 1 ? `Each of the ${effects[0].kernels} kernels counts as one observation.`
    : "All programs are of one kernel.";
  return [remark("Banzhaf values, in points. ", clusters, " The simultaneous intervals hold all together."),
    table(["Rung", "Model", "Tool", "Effect", "Alone", "", "Simultaneous"], effects.map((e) =>
      [e.metric, shortName(e.model), shortName(e.tool), e.late_less_early ? "late less early" : "value",
        interval(e.effect, points), plot(e.effect), interval(e.simultaneous, points)]))];
}

function episodeDetail(e, source) {
  return [
    html("h3", {}, `Program ${e.program}: ${e.rung}`),
    figures([["trajectory", e.trajectory], ["generation", e.generation], ["feedback", feedbackText(e)],
      ["planner", e.planner ?? "none"], ["coder", e.coder]]),
    e.plan && [html("h3", {}, "Plan", e.plan_status !== "complete" && ", " + spaced(e.plan_status)), verbatim(e.plan)],
    e.samples.map((s, k) => [
      html("h3", {}, `Sample ${k + 1}: ${s.rung}`, s.speedup > 0 && [", ", factor(s.speedup), origin(source)]),
      s.status !== "complete" && html("p", {}, "The reply was " + spaced(s.status) + "."),
      verbatim(s.problem), verbatim(s.diff)])];
}

const feedbackText = (e) =>
  (e.coalition || "none") + (e.summarised ? ", summarised" : "") + (e.borrowed ? ", borrowed" : "");

function episodesPart({episodes, origin: source}) {
  const detail = html("div", {class: "detail", id: "episode", tabindex: 0, role: "region", "aria-label": "The episode"});
  const list = new List({id: "episode-list", role: "listbox", label: "Episodes",
    draw: (e) => html("div", {class: "row", role: "option"}, html("span", {class: "number"}, e.program),
      html("span", {class: "label"}, feedbackText(e), !e.planner && ", no planner"),
      html("span", {class: e.rung === "fast" ? "good" : e.rung === "pass" ? "" : "bad"}, e.rung)),
    chosen: (e) => { show(detail, episodeDetail(e, source)).scrollTop = 0; }});
  const search = filters("Find a program, a tool or a plan", ["fail", "compiled", "pass", "fast"], (test) => {
    list.setItems(episodes.filter((e) =>
      !test || test(e.rung, `${e.trajectory} ${e.program} ${feedbackText(e)} ${e.coder} ${e.plan}`)));
    return test && list.items.length;
  });
  list.setItems(episodes);
  list.select(episodes[0]);
  return [remark("One plan for one frozen program, and the samples that were coded from it."),
    search.element, html("div", {class: "explorer"}, list.element, detail)];
}

function studySections(study) {
  if (study.games) section("values", "What each tool was worth", study.origin, () => valuesPart(study));
  if (study.effects?.length > 0) section("effects", "Over all trajectories", study.origin, () => effectsPart(study));
  if (study.episodes) section("episodes", "Episodes", study.origin, () => episodesPart(study));
  if (study.replies?.length > 0) {
    section("replies", "The latest replies", null, () =>
      study.replies.reverse().map((reply) => [remark(spaced(reply.status)), verbatim(reply.text)]));
  }
}
)js"
