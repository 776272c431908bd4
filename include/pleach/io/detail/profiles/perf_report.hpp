// The text of `perf report --stdio`, with or without call graphs.
#pragma once

#include <pleach/io/detail/profiles/kernel_tally.hpp>
#include <pleach/io/kernel_times.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

inline bool is_perf_header(std::string_view line) {
  const std::string_view columns = trim(line.substr(std::min<std::size_t>(1, line.size())));
  return line.starts_with('#') &&
         (columns.starts_with("Overhead") || columns.starts_with("Children"));
}

/// The percentage that `line` begins with, which it then loses.
inline std::optional<double> take_percent(std::string_view& line) {
  const auto end = line.find('%');
  if (end == std::string_view::npos) return std::nullopt;
  std::string digits(trim(line.substr(0, end)));
  std::replace(digits.begin(), digits.end(), ',', '.');  // perf follows the locale
  line.remove_prefix(end + 1);
  return parse_number<double>(digits);
}

/// The symbol follows a mark of its privilege level, such as "[.]" or "[k]".
inline std::optional<std::string_view> perf_symbol(std::string_view line) {
  for (auto at = line.find(" ["); at != std::string_view::npos; at = line.find(" [", at + 1)) {
    if (line.size() < at + 5 || line.substr(at + 3, 2) != "] ") continue;
    const std::string_view rest = line.substr(at + 5);
    return trim(rest.substr(0, rest.find("  ")));  // further columns may follow
  }
  return std::nullopt;
}

/// A symbol's own time counts, not its children's. Of several events, the first counts.
inline result<kernel_times> read_perf_report(std::string_view text) {
  kernel_tally tally;
  std::size_t headers = 0;
  bool with_children = false;
  for (std::string_view line : split(text, '\n')) {
    if (is_perf_header(line)) {
      if (++headers > 1) break;
      if (line.find("Symbol") == std::string_view::npos)
        return error{"the perf report has no Symbol column; add symbol to --sort"};
      with_children = line.find("Children") != std::string_view::npos;
    }
    if (headers == 0 || line.starts_with('#')) continue;
    auto percent = take_percent(line);
    if (percent && with_children) percent = take_percent(line);
    const auto symbol = perf_symbol(line);
    if (percent && symbol && *percent > 0) PLEACH_DETAIL_TRY(tally.add(*symbol, 0, *percent));
  }
  auto times = tally.finish("a perf report", false);
  if (times && headers > 1)
    times->warnings.emplace_back("it has several events, and only the first is read");
  return times;
}

}  // namespace pleach::detail
