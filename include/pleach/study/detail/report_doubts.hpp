// What a reader must know of a tool's reports before trusting its value.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <pleach/detail/text.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// One tool's report on one frozen program, as the planner gets it.
struct shown_report {
  std::string text{};
  bool cut = false;  ///< Something that was wanted did not fit.
};

/// `programs_differ` is false if all frozen programs have the same code.
inline std::vector<std::string> doubts_about(const std::string& tool,
                                             const std::vector<shown_report>& reports,
                                             bool programs_differ) {
  const auto count = [&](auto holds) {
    return std::count_if(reports.begin(), reports.end(), holds);
  };
  const auto empty = count([](const shown_report& r) { return trim(r.text).empty(); });
  const auto cut = count([](const shown_report& r) { return r.cut; });
  const auto alike = count([&](const shown_report& r) { return r.text == reports[0].text; });
  const std::string whose = "the report of the tool " + quote(tool);
  std::vector<std::string> doubts;
  if (empty > 0)
    doubts.push_back(
        fmt::format("{} is empty for {} of {}", whose, empty, counted(reports.size(), "program")));
  if (empty == 0 && programs_differ && alike == std::ssize(reports))
    doubts.push_back(whose + " is the same for every program: " + quote(trim(reports[0].text)));
  if (cut > 0)
    doubts.push_back(fmt::format("{} is cut short for {} of {}", whose, cut,
                                 counted(reports.size(), "program")));
  return doubts;
}

}  // namespace pleach::detail
