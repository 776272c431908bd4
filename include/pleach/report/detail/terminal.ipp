#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <pleach/detail/linkage.hpp>
#include <pleach/report/detail/trial_text.hpp>
#include <pleach/report/terminal.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach {
namespace detail {

/// The option that would let a search go on.
inline const char* way_on(stop_reason stop) {
  switch (stop) {
    case stop_reason::trials: return " (raise max_trials to go on)";
    case stop_reason::time: return " (raise max_time_s to go on)";
    case stop_reason::target: return " (change or drop the target to go on)";
    case stop_reason::plateau: return " (raise or drop plateau to go on)";
    default: return "";
  }
}

/// Draws `id`'s line of descent. Its last kept child carries the line on; other kept children
/// begin lines of their own, further in.
inline void draw_line(const tree& t, const std::vector<std::vector<node_id>>& children, node_id id,
                      state at, const std::string& indent, std::size_t max_lost, std::string& out) {
  for (;;) {
    const std::vector<node_id>& below = children[id];
    const auto was_kept = [&](node_id c) {
      return t[c].status == node_status::kept || !children[c].empty();
    };
    const auto heir = std::find_if(below.rbegin(), below.rend(), was_kept);
    std::size_t lost = 0;
    for (const node_id c : below) {
      if (heir != below.rend() && c == *heir) continue;
      if (!was_kept(c) && ++lost > max_lost) continue;
      out += indent + (was_kept(c) ? "├─● " : "├── ") + trial_text(t[c], at) + "\n";
      if (was_kept(c))
        draw_line(t, children, c, at.with_all(t[c].proposal), indent + "│ ", max_lost, out);
    }
    if (lost > max_lost)
      out += fmt::format("{}├──     and {} more that were not kept\n", indent, lost - max_lost);
    if (heir == below.rend()) return;
    id = *heir;
    out += indent + "●   " + trial_text(t[id], at) + "\n";
    at = at.with_all(t[id].proposal);
  }
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string tree_text(const tree& t, std::size_t max_lost) {
  std::string out = "●   baseline\n";
  detail::draw_line(t, detail::children_of(t), tree::root, t.current_state().original(), "",
                    max_lost, out);
  return out;
}

PLEACH_DETAIL_INLINE std::string summary_text(const summary& s) {
  std::string out;
  if (s.best && s.best->actions().empty()) {
    out = "best      the baseline; nothing beat it\n";
  } else if (s.best) {
    std::vector<std::string> parts;
    for (const action& a : s.best->actions()) {
      if (!s.best->has_parameters(a.key)) parts.push_back(a.text());
    }
    for (const action& a : s.best->baseline()) {
      const std::string all = s.best->settings(a.key).text();
      if (s.best->baseline().size() == 1 || s.best->has(a.key))
        parts.push_back(s.best->baseline().size() == 1 ? all : a.key + ": " + all);
    }
    out = fmt::format("speed-up  {}, {}{}\n", speedup_text(s.speedup), name(s.origin),
                      s.speedup.low ? "" : ", from the kept gains and not measured afresh");
    if (s.baseline_figure && s.best_figure) {
      out += fmt::format("{:<9} {:.4g} -> {:.4g}\n", detail::printable(s.metric),
                         *s.baseline_figure, *s.best_figure);
    }
    for (const auto& [other, x] : s.metrics)
      out += fmt::format("{:<9} {:.4g}\n", detail::printable(other), x);
    out += "best      " + detail::printable(detail::join(parts, ", ")) + "\n";
    out += fmt::format(
        "confirmed {}{}\n", s.confirmed ? "yes" : "no",
        s.checks > 0 ? "; it passed " + detail::counted(s.checks, "check") + " at the end" : "");
  } else {
    out = "best      none\n";
  }
  out += fmt::format("trials    {} kept, {} reverted, {} crashed in {:.1f} s\nstop      {}{}\n",
                     s.kept, s.reverted, s.crashed, s.elapsed_s, detail::spaced(name(s.stop)),
                     detail::way_on(s.stop));
  if (s.noise > 0)
    out += fmt::format("noise     {:.1f}% a run, over {} runs\n", 100 * s.noise, s.runs);
  if (!s.hooks.empty()) out += "hooks     " + detail::join(s.hooks, ", ") + "\n";
  if (s.best && s.failure_rate > 0)
    out += fmt::format("note      the baseline itself failed in {:.0f}% of its runs\n",
                       100 * s.failure_rate);
  for (const auto& [place, why] : s.set_aside)
    out += "note      " + detail::printable(detail::set_aside_text(place, why)) + "\n";
  for (const std::string& note : s.notes) out += "note      " + detail::printable(note) + "\n";
  if (s.best && !s.checked) out += "note      correctness was not checked\n";
  return out;
}

PLEACH_DETAIL_INLINE std::string detail::front_text(const tree& t,
                                                    std::span<const detail::metric_limit> limits) {
  const std::vector<detail::front_point> points = pareto_front(t, limits);
  if (points.size() < 2) return {};
  std::vector<std::vector<std::string>> rows{{"speed-up"}};
  for (const detail::metric_limit& l : limits) rows[0].push_back(l.name);
  for (const detail::front_point& p : points) {
    std::vector<std::string>& row = rows.emplace_back(1, detail::factor_text(p.speedup));
    for (const detail::metric_limit& l : limits)
      row.push_back(fmt::format("{:.4g}", p.metrics.at(l.name)));
    const std::vector<std::string> changes = detail::changes_of(t.state_of(p.node));
    row.push_back((changes.empty() ? "the baseline" : detail::join(changes, ", ")) +
                  (p.within_limits ? "" : "  [beyond a limit]"));
  }
  return "Trade-offs, from the search's own samples\n" + detail::text_table(rows);
}

}  // namespace pleach
