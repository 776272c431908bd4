// A further result in a table of timings, such as GFLOP/s, would pass for a parameter. A search
// would then see every row's answer without paying for it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <pleach/detail/text.hpp>
#include <pleach/space/recorded_space.hpp>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach::detail {

inline bool is_named_like_a_result(const std::string& name) {
  constexpr std::array patterns{"*flop*",    "*throughput*", "*bandwidth*", "*latency*", "*energy*",
                                "*speedup*", "*_per_s*",     "*/s",         "time*",     "*_time",
                                "*_std*",    "*score*",      "rank*",       "*gbps*",    "*_ms"};
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const char* pattern) { return matches(pattern, name); });
}

/// Whether the rows differ from each other even without this column.
inline bool is_redundant(const std::vector<recorded_space::entry>& rows, const std::string& name) {
  std::unordered_set<std::uint64_t> with, without;
  for (const recorded_space::entry& row : rows) {
    const std::uint64_t all = row.configuration.hash();
    with.insert(all);
    without.insert(all - configuration{{name, row.configuration[name]}}.hash());
  }
  return with.size() == without.size();
}

inline bool looks_like_a_result(const std::vector<recorded_space::entry>& rows,
                                const std::string& name) {
  std::vector<std::pair<double, double>> by_time;
  std::unordered_set<std::uint64_t> values;
  for (const recorded_space::entry& row : rows) {
    const value& v = row.configuration[name];
    if (row.time_ms && !v.is_number()) return false;
    if (row.time_ms) by_time.emplace_back(*row.time_ms, v.as<double>());
    values.insert(v.hash());
  }
  if (values.size() < 3) return false;
  if (is_named_like_a_result(name)) return is_redundant(rows, name);
  // A parameter has few values. A result has many, and they rise or fall with the time.
  if (values.size() < std::max<std::size_t>(4, std::min<std::size_t>(by_time.size() / 2, 200)))
    return false;
  std::sort(by_time.begin(), by_time.end());
  std::size_t rises = 0, falls = 0;
  const std::size_t stride = std::max<std::size_t>(by_time.size() / 50, 1);
  for (std::size_t i = stride; i < by_time.size(); ++i) {
    if (by_time[i].second > by_time[i - stride].second) ++rises;
    if (by_time[i].second < by_time[i - stride].second) ++falls;
  }
  return 20 * std::min(rises, falls) < std::max(rises, falls) && is_redundant(rows, name);
}

inline std::vector<std::string> result_column_warnings(
    const std::vector<recorded_space::entry>& rows) {
  std::vector<std::string> warnings;
  for (const setting& s : rows.front().configuration) {
    if (looks_like_a_result(rows, s.name))
      warnings.push_back("the column " + quote(s.name) +
                         " looks like a result, yet counts as a parameter, which gives the answers "
                         "away; if it is one, leave it out with --ignore");
  }
  return warnings;
}

}  // namespace pleach::detail
