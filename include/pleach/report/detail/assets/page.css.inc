R"css(
/* Colour only repeats what a word, a shape or a sign already says. */
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f6f4, #14171a);
  --card: light-dark(#ffffff, #1d2125);
  --ink: light-dark(#1c2329, #e4e8eb);
  --soft: light-dark(#56616b, #a0abb5);
  --rule: light-dark(#dde1e4, #363d44);
  --wash: light-dark(#eff2f4, #282e34);
  --good: light-dark(#0b63b0, #72b7f2);
  --bad: light-dark(#b04a00, #f5a15c);
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body {
  margin: 0 auto; padding: 0 20px 40px; max-width: 1240px;
  background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif;
}
a { color: var(--good); }
:focus-visible { outline: 2px solid var(--good); outline-offset: 1px; }
button, select, input {
  font: inherit; color: inherit; background: var(--card); max-width: 100%;
  border: 1px solid var(--rule); border-radius: 6px; padding: 3px 10px;
}
input { width: 30ch; }
button, summary { cursor: pointer; }
code, pre { font: 12.5px/1.45 var(--mono); }
pre {
  margin: 6px 0; padding: 8px 10px; max-height: 22em; overflow: auto; border-radius: 6px;
  background: var(--wash); white-space: pre-wrap;
}
h1, h2, h3, p, pre, dd, li, summary { overflow-wrap: anywhere; }
/* Users' text may hold marks that reverse its direction. They end with its element. */
code, td, th, .row span { unicode-bidi: isolate; }

header { display: flex; flex-wrap: wrap; align-items: baseline; gap: 6px 20px; padding: 16px 0 2px; }
h1 { margin: 0; font-size: 17px; }
h1 span { color: var(--soft); font-weight: 400; }
nav { display: flex; flex: 1 1 300px; flex-wrap: wrap; gap: 2px 16px; }
nav a { text-decoration: none; }
footer { color: var(--soft); font-size: 13px; }
footer .origin:not(:first-child) { margin-left: 12px; }

section {
  margin: 14px 0; padding: 18px 22px; border: 1px solid var(--rule); border-radius: 10px;
  background: var(--card);
}
h2 { margin: 0 0 4px; font-size: 18px; }
h3 { margin: 16px 0 4px; font-size: 14px; }
p { margin: 4px 0; }
.soft { color: var(--soft); }
.origin {
  padding: 1px 8px; border: 1px solid var(--soft); border-radius: 9px; color: var(--soft);
  font-size: 11.5px; font-weight: 400; letter-spacing: 0; vertical-align: middle; white-space: nowrap;
}
.warning { margin: 8px 0; padding: 5px 10px; border-left: 3px solid var(--bad); background: var(--wash); }
.warning::before { content: "! "; font-weight: 700; }
.good { color: var(--good); }
.bad { color: var(--bad); }
.controls { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 14px; margin: 10px 0; }

.answer h2 { font-size: 34px; line-height: 1.2; letter-spacing: -0.02em; }
.answer + .answer h2 { font-size: 20px; }
.answer dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 8px 22px; margin: 14px 0 0; }
.answer dt { color: var(--soft); }
.answer dd { margin: 0; }
.answer ul { display: flex; flex-wrap: wrap; gap: 4px 6px; max-height: 15em; overflow: auto; margin: 0; padding: 0; }
.answer li { padding: 0 7px; border-radius: 5px; background: var(--wash); list-style: none; }

.scroll { overflow-x: auto; }
#critic .scroll { max-height: 24em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 14px 3px 0; text-align: left; white-space: nowrap; }
th { color: var(--soft); font-weight: 400; }
tbody tr { border-top: 1px solid var(--rule); }
.name { display: block; max-width: 40ch; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
th .name { max-width: 16ch; }
.wrap { display: block; min-width: 30ch; white-space: normal; overflow-wrap: anywhere; }
svg { display: block; overflow: visible; }
svg text { fill: var(--soft); font-size: 11.5px; }
.grid { stroke: var(--rule); }
.zero { stroke: var(--soft); }
.ink { fill: none; stroke: currentColor; stroke-width: 1.5; }
.solid { fill: currentColor; }
.chart { width: 100%; min-width: 640px; cursor: pointer; }
.share { min-width: 64px; padding: 0 4px; display: block; }
.largest { font-weight: 700; }
.heat td, .heat th { padding: 4px 7px; text-align: center; border: 1px solid var(--card); }
.heat td:first-child { text-align: left; }
.heat tbody tr { border: 0; }
.heat .clear { font-weight: 700; outline: 2px solid var(--ink); outline-offset: -3px; }
.heat .negative {
  background-image: repeating-linear-gradient(135deg, transparent 0 5px, #8883 5px 7px);
}

.explorer { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); gap: 20px; }
.list, .detail { height: 540px; overflow: auto; }
.list { position: relative; border: 1px solid var(--rule); border-radius: 6px; }
.row {
  position: absolute; left: 0; right: 0; display: flex; align-items: center; gap: 8px;
  height: 27px; padding: 0 8px; cursor: pointer; white-space: nowrap;
}
.row:hover { background: var(--wash); }
.row[aria-selected="true"] { background: var(--wash); box-shadow: inset 3px 0 var(--ink); }
.row .label { flex: 1; overflow: hidden; text-overflow: ellipsis; }
.row .fold { flex: none; width: 16px; color: var(--soft); text-align: center; }
.row .number { min-width: 2ch; color: var(--soft); text-align: right; }
.row.best .label { font-weight: 700; }
.detail h3:first-child { margin-top: 0; font-size: 16px; }
.figures { display: flex; flex-wrap: wrap; gap: 4px 22px; margin: 4px 0; }
.figures dt { color: var(--soft); font-size: 12px; }
.figures dd { margin: 0; font-variant-numeric: tabular-nums; }
.stage { padding: 8px 0; border-top: 1px solid var(--rule); }
.stage > :not(summary) { margin-left: 18px; }
.stage ul { margin-block: 4px; padding-left: 18px; }

@media (max-width: 860px) {
  body { padding-inline: 8px; }
  section { padding-inline: 12px; }
  .explorer, .answer dl { grid-template-columns: minmax(0, 1fr); }
  .list { height: 320px; }
  .detail { height: auto; }
}
)css"
