// What a timed run says that it computed, as named fields.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <pleach/io/read_sample.hpp>
#include <pleach/io/results/result_rows.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

struct output_field {
  json value{};
  bool is_words = false;  ///< `value` is text that holds numbers: a line, or a long list.
};

/// By name, in which dots lead into objects and short lists.
using output_fields = std::map<std::string, output_field>;

class output_reader {
 public:
  /// `free` names fields to leave out, each with all that is inside it.
  output_reader(const sample_fields& metric, std::vector<std::string> free)
      : metric_(metric), exempt_(std::move(free)) {
    exempt_.insert(exempt_.end(), {metric.name, metric.parts});
    exempt_.insert(exempt_.end(), metric.metrics.begin(), metric.metrics.end());
    exempt_.insert(exempt_.end(), metric.workload.begin(), metric.workload.end());
  }

  /// The result's fields or, if there is no result, the lines.
  output_fields read(std::string_view text) && {
    const auto table = read_result_table(text, metric_.name);
    const auto rows = table ? select_rows(*table, metric_.row) : table.error();
    if (!rows) {
      add_lines(text);
    } else if (table->format == "Google Benchmark") {
      exempt_.insert(exempt_.end(), google_benchmark_own.begin(), google_benchmark_own.end());
      for (const result_row* row : *rows) add_row(*row, rows->size() > 1 ? row->name + ": " : "");
    } else if (table->figure.empty()) {  // the other known formats have only fields of their own
      add_row(*rows->front(), "");
    }
    return std::move(out_);
  }

 private:
  static constexpr std::array google_benchmark_own{
      "name",           "family_index",     "per_family_instance_index",
      "run_name",       "run_type",         "repetitions",
      "threads",        "repetition_index", "iterations",
      "real_time",      "cpu_time",         "time_unit",
      "aggregate_name", "aggregate_unit",   "*_per_second"};
  /// More items are one array, with one scale.
  static constexpr std::size_t few_items = 16;
  /// Later lines are one field.
  static constexpr std::size_t few_lines = 100;

  [[nodiscard]] bool is_exempt(const std::string& name) const {
    return std::ranges::any_of(exempt_, [&](const std::string& e) { return matches(e, name); });
  }

  void add_row(const result_row& row, const std::string& label) {
    // In a list, the metric may be named without its item's number.
    for (const auto& item : row.fields().items()) {
      if (!row.fields().is_array() || !item.value().is_object()) {
        add(label, item.key(), item.value());
        continue;
      }
      for (const auto& member : item.value().items()) {
        if (!is_exempt(member.key())) add(label, item.key() + "." + member.key(), member.value());
      }
    }
  }

  void add(const std::string& label, const std::string& name, const json& value) {
    if (is_exempt(name)) return;
    const auto is_object = [](const json& item) { return item.is_object(); };
    if (!value.is_structured()) {
      out_[label + name] = {value};
    } else if (value.is_array() && value.size() > few_items &&
               std::none_of(value.begin(), value.end(), is_object)) {
      out_[label + name] = {dump(value), true};
    } else {
      for (const auto& item : value.items()) add(label, name + "." + item.key(), item.value());
    }
  }

  void add_lines(std::string_view text) {
    for (std::size_t number = 1; !text.empty(); ++number) {
      const bool is_rest = number > few_lines;
      const std::string_view line = text.substr(0, is_rest ? text.size() : text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      const std::string name = is_rest ? "later lines" : "line " + std::to_string(number);
      if (!trim(line).empty() && !is_exempt(name)) out_[name] = {std::string(line), true};
    }
  }

  const sample_fields& metric_;
  std::vector<std::string> exempt_;
  output_fields out_;
};

}  // namespace pleach::detail
