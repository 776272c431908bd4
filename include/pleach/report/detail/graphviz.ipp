#pragma once

#include <fmt/format.h>

#include <pleach/detail/linkage.hpp>
#include <pleach/report/detail/trial_text.hpp>
#include <pleach/report/graphviz.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {
namespace detail {

/// For the inside of a quoted label, where Graphviz obeys both backslashes and entities.
inline std::string dot_text(std::string_view text) {
  std::string out;
  for (const char c : printable(clip(text, 80))) {
    if (c == '"' || c == '\\') out += '\\';
    out += c == '&' ? "&amp;" : std::string(1, c);
  }
  return out;
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string tree_dot(const tree& t, origin source) {
  std::vector<bool> to_best(t.size());
  for (node_id id = t.best(); id != tree::root; id = t[id].parent) to_best[id] = true;
  const std::vector<std::string> changes = detail::changes_of(t);

  std::string out = fmt::format(
      "digraph campaign {{\n"
      "  graph [rankdir=LR, label=\"Speed-ups over the parent, {}\", fontname=\"sans-serif\"];\n"
      "  node [shape=box, fontname=\"sans-serif\", fontsize=10];\n"
      "  0 [label=\"baseline\", penwidth=2];\n",
      t.trials() > 0 ? name(source) : "none yet");
  for (const node& n : t) {
    if (n.id == tree::root) continue;
    const bool kept = n.status == node_status::kept;
    std::string verdict(name(n.status));
    if (n.speedup) verdict += " " + speedup_text(*n.speedup);
    if (!kept && n.diagnosis.cause != cause::none)
      verdict += ", " + detail::spaced(name(n.diagnosis.cause));
    out += fmt::format("  {0} [label=\"{0}: {1}\\n{2}\", {3}];\n  {4} -> {0} [{5}];\n", n.id,
                       detail::dot_text(changes[n.id]), verdict,
                       kept                               ? "penwidth=2"
                       : n.status == node_status::crashed ? "shape=octagon"
                                                          : "style=dashed",
                       n.parent, to_best[n.id] ? "penwidth=3" : "style=dashed");
  }
  return out + "}\n";
}

}  // namespace pleach
