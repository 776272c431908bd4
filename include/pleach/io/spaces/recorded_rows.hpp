// A table of timings as a recorded space.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/io/spaces/result_columns.hpp>
#include <pleach/io/tables/table.hpp>
#include <pleach/space/recorded_space.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A cell that is no number is a name, such as "auto" among sizes, unless it reads as two numbers.
inline result<value> parameter_cell(const table& t, const table_row& row, std::size_t column) {
  const std::string& cell = row.cells[column];
  if (cell.empty())
    return t.problem(row, column,
                     "the cell is empty; if this is no parameter, leave it out with --ignore");
  // These keep all their digits, which a `double` would not.
  if (const auto whole = parse_number<std::int64_t>(cell)) return value(*whole);
  if (const auto whole = parse_number<std::uint64_t>(cell)) return value(*whole);
  if (is_long_integer(cell)) return value(cell);
  if (lower(cell) == "true" || lower(cell) == "false") return value(lower(cell) == "true");
  const auto number = t.number(row, column);
  if (!number) return number_with_mark(cell, ',') ? result<value>(number.error()) : value(cell);
  if (*number == std::floor(*number) && std::abs(*number) < 0x1p53)
    return value(static_cast<std::int64_t>(*number));
  return value(*number);
}

inline result<std::optional<double>> recorded_time(const table& t, const table_row& row,
                                                   std::size_t status, std::size_t time) {
  const std::string word = plain_name(row.cells[status]);
  if (word == "compile_error" || word == "runtime_error") return std::nullopt;
  if (word != "ok")
    return t.problem(row, status,
                     quote(row.cells[status]) + " is not ok, compile_error or runtime_error");
  const auto ms = t.number(row, time);
  PLEACH_DETAIL_TRY(ms);
  if (*ms <= 0) return t.problem(row, time, "a time must be positive");
  return *ms;
}

/// Every named column but the results, and a first one that only counts the rows.
inline std::vector<std::size_t> parameter_columns(const table& t) {
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < t.columns().size(); ++i) {
    const std::string name = plain_name(t.columns()[i]);
    const bool counts = i == 0 && (name == "index" || name == "id" || name == "row" || name == "#");
    if (!counts && !name.empty() && name != "status" && name != "time_ms" &&
        name != "time_std_ms" && name != "cost_ms") {
      columns.push_back(i);
    }
  }
  return columns;
}

inline result<recorded_space> recorded_space_of(const table& t,
                                                const std::vector<std::string>& ignored = {}) {
  std::vector<std::size_t> columns = parameter_columns(t);
  for (const std::string& name : ignored) {
    const auto column = t.column(plain_name(name));
    if (!column) return error{"it has no column " + quote(name) + " to ignore"};
    std::erase(columns, *column);
  }
  if (columns.empty()) return error{"it has no parameter columns"};
  if (t.rows().size() > 1'000'000) return error{"it has more than 1,000,000 rows"};
  const std::size_t status = t.column("status").value_or(0);
  const std::size_t time = t.column("time_ms").value_or(0);
  std::vector<recorded_space::entry> rows;
  for (const table_row& row : t.rows()) {
    const auto ms = recorded_time(t, row, status, time);
    PLEACH_DETAIL_TRY(ms);
    rows.push_back({.time_ms = *ms});
    for (const std::size_t column : columns) {
      auto v = parameter_cell(t, row, column);
      PLEACH_DETAIL_TRY(v);
      rows.back().configuration.set(t.columns()[column], std::move(*v));
    }
  }
  std::vector<std::string> warnings = result_column_warnings(rows);
  recorded_space whole(std::move(rows), std::move(warnings));
  for (std::size_t i = 0; i < t.rows().size(); ++i) {
    const std::size_t first = whole.row_of(whole.rows()[i].configuration).value_or(i);
    if (whole.rows()[first].time_ms != whole.rows()[i].time_ms) {
      return error{fmt::format("lines {} and {} give different results for one configuration",
                               t.rows()[first].line, t.rows()[i].line)};
    }
  }
  return whole;
}

}  // namespace pleach::detail
