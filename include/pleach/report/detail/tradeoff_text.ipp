#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <pleach/detail/linkage.hpp>
#include <pleach/report/detail/trial_text.hpp>
#include <pleach/report/terminal.hpp>
#include <pleach/report/tradeoff_text.hpp>
#include <string>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::string tradeoff_text(const tradeoff& t) {
  constexpr std::size_t longest_state = 60;
  const bool is_metric = !t.points.empty() && t.points[0].metrics.contains(t.against);
  std::vector<std::vector<std::string>> rows{
      {is_metric ? t.against : "tolerance used", "speed-up", "", "state"}};
  for (const tradeoff::point& p : t.points) {
    const auto own = p.metrics.find(t.against);
    const std::string changes = detail::join(detail::changes_of(p.state), "; ");
    rows.push_back({own != p.metrics.end() ? fmt::format("{:.6g}", own->second)
                                           : fmt::format("{:.0f}%", 100 * p.used),
                    speedup_text(p.speedup),
                    p.is_best    ? "best"
                    : p.used > 1 ? "beyond the limit"
                                 : "",
                    changes.empty() ? "baseline" : detail::clip(changes, longest_state)});
  }
  return fmt::format("Speed against {} ({})\n{}", detail::printable(t.against), name(t.origin),
                     detail::text_table(rows));
}

}  // namespace pleach
