R"js(
"use strict";
// Elements and figures. Text enters the page only as text nodes and attribute values.

function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key, value);
    else if (value != null && value !== false) element.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}
const svgSpace = document.getElementById("blank").namespaceURI;
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS(svgSpace, tag), attributes, children);
function show(element, ...children) {
  element.replaceChildren();
  return fill(element, {}, children);
}

const origin = (word) => [" ", html("span", {class: "origin"}, word)];
const remark = (...text) => html("p", {class: "soft"}, text);
const shortName = (text) => html("span", {class: "name", title: text}, text);
const uncoloured = (log) => log.replace(/\x1b\[[0-9;]*[mK]/g, "");
const verbatim = (text) => text ? html("pre", {tabindex: 0}, uncoloured(text)) : null;
const bullets = (lines) => lines?.length ? html("ul", {}, lines.map((x) => html("li", {}, x))) : null;
const figures = (pairs) => html("dl", {class: "figures"}, pairs.map(([name, value]) =>
  html("div", {}, html("dt", {}, name), html("dd", {}, value))));

/** A cell is its content, or a ready td. */
function table(head, rows, kind) {
  const cell = (x) => x?.tagName === "TD" ? x : html("td", {}, x);
  return html("div", {class: "scroll"}, html("table", {class: kind},
    html("thead", {}, html("tr", {}, head.map((x) => html("th", {scope: "col"}, x)))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map(cell))))));
}

/** `options` are texts, and `changed` gets the index of the chosen one. */
function choice(label, options, changed, first = 0) {
  const menu = html("select", {"aria-label": label, change: () => changed(menu.selectedIndex)},
    options.map((text) => html("option", {}, text)));
  menu.selectedIndex = first;
  return html("label", {}, label, " ", menu);
}

/** A part that fails says so, and leaves the others standing. */
function section(id, title, source, content) {
  const part = html("section", {id}, html("h2", {}, title, source && origin(source)));
  document.querySelector("main").append(part);
  document.querySelector("nav").append(html("a", {href: "#" + id}, title));
  try {
    fill(part, {}, [content()]);
  } catch (problem) {
    part.append(html("p", {class: "warning"}, "This part could not be drawn: " + problem));
    console.error(problem);
  }
}

const spaced = (word) => word.replaceAll("_", " ");
const number = (x, digits = 4) => x == null ? "none" :
  Number.isInteger(x) && Math.abs(x) < 1e15 ? String(x) :
  Math.abs(x) < 1e-4 ? x.toExponential(2) : String(Number(x.toPrecision(digits)));
const factor = (x) => x.toFixed(x < 10 ? 2 : 1) + "x";
const percent = (x) => (100 * x).toFixed(0) + "%";
const duration = (s) => s < 120 ? number(s, 3) + " s" :
  s < 7200 ? number(s / 60, 3) + " min" : number(s / 3600, 3) + " h";
const interval = (e, text) => !e ? "unknown" :
  text(e.value) + (e.low == null ? "" : ` (${text(e.low)} to ${text(e.high)})`);
const extent = (xs) => xs.reduce(([a, b], x) => [Math.min(a, x), Math.max(b, x)], [Infinity, -Infinity]);
const scale = ([low, high], from, to) => (x) =>
  high > low ? from + (x - low) / (high - low) * (to - from) : (from + to) / 2;

/** Round values from `low` to `high`. */
function ticks(low, high, count) {
  if (!(high > low)) return [low];
  const decade = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = decade * [1, 2, 5, 10].find((k) => (high - low) / (k * decade) <= count);
  const all = [];
  for (let k = Math.ceil(low / step); k * step <= high && all.length <= count; ++k) all.push(k * step);
  return all;
}

const disc = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const cross = (x, y, r) => `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`;
)js"
