#pragma once

#include <fmt/format.h>

#include <pleach/detail/linkage.hpp>
#include <pleach/report/detail/dispatch_facts.hpp>
#include <pleach/report/dispatch_text.hpp>
#include <string>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::string dispatch_text(const dispatch_table& table) {
  std::vector<std::vector<std::string>> rows{{"shape", "weight", "trials", "speed-up", "choice"}};
  for (const dispatch_table::entry& e : table.entries) {
    const std::string why = e.note.empty() ? "" : " (" + detail::clip(e.note, 120) + ")";
    rows.push_back({e.shape.sizes.text(), detail::short_text(e.shape.weight, 6),
                    std::to_string(e.trials), e.speedup ? speedup_text(*e.speedup) : "",
                    (e.kernel == 0 ? "the fallback" : table.kernels.at(e.kernel).text()) + why});
  }
  std::string out = detail::text_table(rows) + "\n";
  for (const auto& [label, text] : detail::dispatch_facts(table))
    out += fmt::format("{:<10}{}\n", label, detail::printable(text));
  return out;
}

}  // namespace pleach
