#pragma once

#include <cmath>
#include <istream>
#include <map>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/read_sample.hpp>
#include <pleach/io/results/result_rows.hpp>
#include <pleach/io/text/file.hpp>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {
namespace detail {

inline result<const json*> field_of(const result_row& row, const std::string& name,
                                    std::span<const std::string> figures) {
  auto found = row.find(name, figures);
  if (found && *found == nullptr) return error{quote(name) + " is missing"};
  return found;
}

inline result<double> figure_of(const result_row& row, const std::string& name,
                                std::span<const std::string> figures) {
  const auto found = field_of(row, name, figures);
  PLEACH_DETAIL_TRY(found);
  if (const auto x = number_in(*found)) return *x;
  return error{name + ": expected a number, not " + clip(dump(**found), 60)};
}

/// The geometric mean.
inline result<double> figure_of(const std::vector<const result_row*>& rows, const std::string& name,
                                std::span<const std::string> figures) {
  double log_sum = 0;
  for (const result_row* row : rows) {
    const auto x = figure_of(*row, name, figures);
    if (!x) return row->name.empty() ? x.error() : x.error().at(row->name);
    if (rows.size() == 1 || !is_positive(*x)) return *x;
    log_sum += std::log(*x);
  }
  return std::exp(log_sum / static_cast<double>(rows.size()));
}

inline result<> add_parts(const result_row& row, const std::string& name,
                          std::span<const std::string> figures, metrics& parts) {
  const auto found = field_of(row, name, figures);
  PLEACH_DETAIL_TRY(found);
  if (!(*found)->is_object())
    return error{name + ": expected an object of names and times, not " + clip(dump(**found), 60)};
  for (const auto& item : (*found)->items()) {
    const auto time = number_in(&item.value());
    if (!time)
      return error{name + ": expected a number for " + quote(item.key()) + ", not " +
                   clip(dump(item.value()), 60)};
    parts[item.key()] += *time;
  }
  return {};
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<sample> read_sample(std::string_view text,
                                                const detail::sample_fields& wanted) {
  const auto table = detail::read_result_table(text, wanted.name);
  PLEACH_DETAIL_TRY(table);
  const auto rows = detail::select_rows(*table, wanted.row);
  PLEACH_DETAIL_TRY(rows);
  std::vector<std::string> figures = wanted.metrics;
  figures.push_back(wanted.name);
  const auto figure = detail::figure_of(*rows, wanted.name, figures);
  PLEACH_DETAIL_TRY(figure);

  std::vector<std::string> workload;
  for (const detail::result_row* row : *rows) {
    if (!row->name.empty()) workload.push_back(row->name);
    for (const std::string& name : wanted.workload) {
      const auto found = detail::field_of(*row, name, figures);
      PLEACH_DETAIL_TRY(found);
      workload.push_back(name + "=" + detail::dump(**found));
    }
  }
  sample s{.figure = *figure, .origin = wanted.origin, .workload = detail::join(workload, " ")};
  for (const std::string& name : wanted.metrics) {
    if (const auto x = detail::figure_of(*rows, name, figures)) s.metrics[name] = *x;
  }
  for (const detail::result_row* row :
       wanted.parts.empty() ? std::vector<const detail::result_row*>{} : *rows)
    PLEACH_DETAIL_TRY(detail::add_parts(*row, wanted.parts, figures, s.parts));
  return s;
}

PLEACH_DETAIL_INLINE result<detail::listed_figures> detail::list_figures(
    std::istream& in, const std::optional<std::string>& field) {
  const auto text = detail::read_text(in, 64);
  PLEACH_DETAIL_TRY(text);
  const auto table = detail::read_result_table(*text, field.value_or(""));
  PLEACH_DETAIL_TRY(table);
  detail::listed_figures listed{
      .format = table->format, .field = field.value_or(table->figure), .warnings = table->warnings};
  if (listed.field.empty()) return listed;
  std::set<std::string> names;
  for (const detail::result_row& row : table->rows) {
    names.insert(row.name);
    result<double> figure = detail::figure_of(row, listed.field, {&listed.field, 1});
    if (figure && !detail::is_finite(*figure)) figure = error{listed.field + " is not finite"};
    listed.rows.push_back({.name = row.name, .figure = figure});
  }
  if (names.size() < table->rows.size())
    listed.warnings.emplace_back("of rows with the same name, or with none, a spec takes the last");
  return listed;
}

}  // namespace pleach
