// Rows of totals or means, which a spreadsheet adds and which are no observations.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <pleach/io/tables/table.hpp>
#include <string>

namespace pleach::detail {

/// An error for a row that is labelled as a summary, or for a last one with a label of its own
/// whose value is the sum of the others, in whatever language. `labels` is a column of names.
inline result<> check_no_summary(const table& t, std::size_t labels, std::size_t values) {
  const auto refusal = [&](const table_row& row) {
    return t.problem(row, labels,
                     quote(row.cells[labels]) +
                         " looks like a summary of other rows; delete that row, or rename it");
  };
  const auto rows_that_name = [&](const std::string& label, bool among_others) {
    return std::ranges::count_if(t.rows(), [&](const table_row& row) {
      const auto names = split(row.cells[labels], '+');
      const auto is_it = [&](std::string_view name) { return trim(name) == label; };
      return (names.size() > 1 || !among_others) && std::ranges::any_of(names, is_it);
    });
  };
  constexpr std::array words{"total", "totals",  "total:", "grand_total", "subtotal", "sum",
                             "mean",  "average", "avg",    "median",      "all"};
  std::array<bool, words.size()> is_player{};
  double sum = 0, last = 0;
  for (const table_row& row : t.rows()) {
    const auto word = static_cast<std::size_t>(
        std::ranges::find(words, plain_name(row.cells[labels])) - words.begin());
    if (word < words.size() && !is_player[word]) {
      if (rows_that_name(row.cells[labels], true) == 0) return refusal(row);
      is_player[word] = true;
    }
    sum += last;
    const auto value = t.number(row, values);
    last = value ? *value : 0;
  }
  const std::string& label = t.rows().back().cells[labels];
  const bool is_sum =
      t.rows().size() > 4 && last != 0 && std::abs(sum - last) <= 1e-6 * std::abs(last);
  if (is_sum && label.find_first_of("+01") == std::string::npos &&
      (label.empty() || rows_that_name(label, false) == 1))
    return refusal(t.rows().back());
  return {};
}

}  // namespace pleach::detail
