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
  std::vector<std::vector<std::string>> rows{{"allowance used", "speed-up", "", "state"}};
  for (const tradeoff_point& p : t.points) {
    std::string used = fmt::format("{:.0f}%", 100 * p.used);
    if (p.metrics.contains(t.against)) used += fmt::format(" ({:.4g})", p.metrics.at(t.against));
    const std::string changes = detail::join(detail::changes_of(p.state), "; ");
    rows.push_back({used, speedup_text(p.speedup), p.is_best ? "best" : "",
                    changes.empty() ? "baseline" : detail::clip(changes, longest_state)});
  }
  return fmt::format("Speed against {} ({})\n{}", printable(t.against), name(t.origin),
                     text_table(rows));
}

}  // namespace pleach
