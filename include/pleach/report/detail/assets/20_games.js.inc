R"js(
// Estimates as whiskers, and pairs as a heat map: for a campaign's credit and for a study alike.

const isClear = (e) => e?.low != null && (e.low > 0 || e.high < 0);

/** Gives a function that draws any of `estimates`, all on one scale that holds 0. */
function whiskers(estimates, width = 240) {
  const ends = estimates.filter(Boolean).flatMap((e) => [e.value, e.low ?? e.value, e.high ?? e.value]);
  const x = scale(extent([0, ...ends]), 6, width - 6);
  return (e) => e && shape("svg", {width, height: 21, "aria-hidden": "true"},
    shape("path", {class: "zero", d: `M${x(0)} -3v28`}),
    shape("g", {class: !isClear(e) ? "soft" : e.value > 0 ? "good" : "bad"},
      e.low != null && shape("path", {class: "ink", d: `M${x(e.low)} 7v8m0 -4H${x(e.high)}m0 -4v8`}),
      shape("path", {class: isClear(e) ? "solid" : "ink", d: disc(x(e.value), 11, 4)})));
}

/** The Banzhaf interaction of each pair. `text` writes one, and `meaning` says what a sign means. */
function heatMap(players, pairs, text, meaning) {
  const known = (pairs ?? []).filter((p) => p.banzhaf_interaction);
  if (known.length === 0) return remark("The data say nothing of pairs.");
  const terms = new Map(known.map((p) => [`${p.i} ${p.j}`, p.banzhaf_interaction]));
  const largest = extent(known.map((p) => Math.abs(p.banzhaf_interaction.value)))[1] || 1;
  const cell = (i, j) => {
    const e = terms.get(`${Math.min(i, j)} ${Math.max(i, j)}`);
    if (!e) return i === j ? "" : "?";
    const tint = `color-mix(in srgb, var(${e.value < 0 ? "--bad" : "--good"}) ` +
      `${Math.round(45 * Math.abs(e.value) / largest)}%, transparent)`;
    return html("td", {style: "background-color: " + tint,
      class: [isClear(e) && "clear", e.value < 0 && (isClear(e) || -e.value > largest / 10) && "negative"].filter(Boolean).join(" "),
      title: `${players[i]} with ${players[j]}: ${interval(e, text)}`}, text(e.value));
  };
  return [
    remark(meaning, " A frame marks an interval that excludes no effect."),
    table(["", ...players.map((_, j) => j + 1)],
      players.map((name, i) => [shortName(`${i + 1}  ${name}`), ...players.map((_, j) => cell(i, j))]),
      "heat")];
}
)js"
