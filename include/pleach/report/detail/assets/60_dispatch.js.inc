R"js(
// A dispatch table: each shape's gain and choice, and the kernels that serve them.

const settingsText = (settings) =>
  Object.entries(settings).map(([name, x]) => `${name}=${x ?? "none"}`).join(" ");

/** A bar from 1x to the gain, on a logarithmic scale, with a line for the interval. */
function gainBar(gain, most) {
  const x = scale([0, Math.log(most)], 1, 119);
  const at = (speedup) => x(Math.log(Math.min(Math.max(speedup, 1), most)));
  return gain && shape("svg", {width: 120, height: 12, "aria-hidden": "true"},
    shape("rect", {x: 1, y: 1, width: at(gain.value) - 1, height: 10, fill: "var(--good)", opacity: 0.4}),
    gain.low != null && shape("path", {d: `M${at(gain.low)} 6H${at(gain.high)}`, stroke: "currentColor"}));
}

function shapesTable({entries, metric}) {
  const most = Math.max(1.1, ...entries.map((e) => e.speedup?.high ?? e.speedup?.value ?? 1));
  const orders = [
    () => 0,
    (e) => -(e.speedup?.value ?? 1),
    (e) => -e.weight * (e.fallback_figure ?? 0),
    (e) => e.kernel];
  const holder = html("div", {});
  const draw = (order) => show(holder, table(
    ["Shape", "Weight", "Trials", `Fallback's ${metric}`, "Speed-up", "", "Kernel", "Choice"],
    [...entries].sort((a, b) => orders[order](a) - orders[order](b)).map((e) => [
      settingsText(e.sizes), number(e.weight), e.trials, number(e.fallback_figure),
      e.speedup ? interval(e.speedup, factor) : "", gainBar(e.speedup, most), e.kernel,
      [e.kernel ? settingsText(e.settings) : "the fallback", e.note && remark(e.note)]])));
  draw(0);
  return [html("div", {class: "controls"},
    choice("Order", ["as given", "by speed-up", "by weighted figure", "by kernel"], draw)), holder];
}

function kernelsTable({kernels, entries, general = []}) {
  return table(["Kernel", "Settings", "Shapes", "For unseen shapes"], kernels.map((settings, k) => [
    k || "0, the fallback", settingsText(settings), entries.filter((e) => e.kernel === k).length,
    general.includes(k) ? "yes" : ""]));
}

function dispatchSections(dispatch) {
  section("shapes", "Shapes", dispatch.origin, () => [
    remark("Each speed-up is over the fallback, from fresh pairs, with its 95% interval."),
    shapesTable(dispatch)]);
  section("kernels", "Kernels", null, () => kernelsTable(dispatch));
}
)js"
