// The rows of a benchmark's result, whichever benchmark wrote it.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <pleach/core/result.hpp>
#include <pleach/detail/finite.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/io/results/documents.hpp>
#include <pleach/io/results/failure_signs.hpp>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Its fields can be had only through the check for a failure.
class result_row {
 public:
  result_row(std::string row_name, json fields)
      : name(std::move(row_name)), fields_(std::move(fields)) {}

  /// Null if the field is missing. An error if the row, or any part of it on the way to the field,
  /// tells of a failure. `figures` are all the fields that the user asks for.
  result<const json*> find(const std::string& wanted, std::span<const std::string> figures) const {
    PLEACH_DETAIL_TRY(check_success(fields_, figures));
    std::vector<const json*> path = path_to(fields_, wanted);
    for (std::size_t i = 0; fields_.is_array() && i < fields_.size(); ++i) {
      std::vector<const json*> inside = path_to(fields_[i], wanted);
      if (inside.empty()) continue;
      if (!path.empty()) {
        return error{fmt::format("several items of its list have {}; name one, as in {}",
                                 quote(wanted), quote(fmt::format("{}.{}", i, wanted)))};
      }
      path = std::move(inside);
    }
    for (const json* part : path) PLEACH_DETAIL_TRY(check_success(*part, figures));
    return path.empty() ? nullptr : path.back();
  }

  /// For a row whose figure has been found.
  [[nodiscard]] const json& fields() const noexcept { return fields_; }

  std::string name;  ///< Empty where the format names no rows.

 private:
  json fields_;
};

struct result_table {
  std::string format{};
  std::string figure{};  ///< The field that users of the format usually mean.
  std::vector<result_row> rows{};
  std::vector<std::string> warnings{};
};

using named_record = std::pair<std::string, json>;

/// Rows of one name get the settings in which they differ added to it: "pp512 n_threads=8".
template <class IsSetting>
std::vector<result_row> tell_apart(std::vector<named_record> records, IsSetting is_setting) {
  std::map<std::string, std::vector<named_record*>> namesakes;
  for (named_record& r : records) namesakes[r.first].push_back(&r);
  for (const auto& [unused, group] : namesakes) {
    std::size_t distinct = 1;
    for (const auto& item : group.front()->second.items()) {
      if (distinct == group.size() || !is_setting(item.key())) continue;
      std::vector<std::string> longer;
      for (const named_record* r : group) {
        const json own = r->second.value(item.key(), json());
        longer.push_back(fmt::format("{} {}={}", r->first, item.key(),
                                     own.is_string() ? own.get<std::string>() : dump(own)));
      }
      const std::size_t now = std::set(longer.begin(), longer.end()).size();
      if (now == std::exchange(distinct, now)) continue;
      for (std::size_t i = 0; i < group.size(); ++i) group[i]->first = longer[i];
    }
  }
  std::vector<result_row> rows;
  rows.reserve(records.size());
  for (auto& [name, fields] : records) rows.emplace_back(std::move(name), std::move(fields));
  return rows;
}

/// One record for each benchmark, with the medians of its repetitions and its times in nanoseconds.
class google_benchmark_reader {
 public:
  static bool knows(const json& j) { return j.contains("context") && j.contains("benchmarks"); }

  static void read(const json& document, std::vector<named_record>& out) {
    google_benchmark_reader reader;
    for (const field& run : field(document)["benchmarks"].items()) reader.take(run);
    for (benchmark& b : reader.all_) {
      for (const auto& [key, values] : b.repeats.empty() ? b.aggregate : b.repeats)
        b.record.second.emplace(key, json(median(values)));
      out.push_back(std::move(b.record));
    }
  }

 private:
  using columns = std::map<std::string, std::vector<double>>;

  struct benchmark {
    named_record record;
    columns repeats{};
    columns aggregate{};  ///< For a file that has nothing else.
  };

  static double nanoseconds_in(const field& run) {
    const std::map<std::string, double> units{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    std::string unit = "ns";
    run.read("time_unit", unit);
    if (!units.contains(unit)) run["time_unit"].expect(false, "ns, us, ms or s");
    return units.at(unit);
  }

  /// Takes an aggregate's ending off `name`, and returns it. Old files mark one by nothing else.
  static std::string aggregate_of(const field& run, std::string& name) {
    std::string kind;
    run.read("aggregate_name", kind);
    for (const std::string known : {"mean", "median", "stddev", "cv", "BigO", "RMS"}) {
      if (!run.find("run_type") && name.ends_with("_" + known)) kind = known;
    }
    if (!kind.empty() && name.ends_with("_" + kind)) name.resize(name.size() - kind.size() - 1);
    return kind;
  }

  void take(const field& run) {
    auto name = run["name"].as<std::string>();
    const std::string kind = aggregate_of(run, name);
    if (!kind.empty() && kind != "mean" && kind != "median") return;
    // Two benchmarks may be registered under one name.
    const json family = run->value("family_index", json());
    const auto [at, added] = index_.try_emplace(dump(family) + name, all_.size());
    if (added) all_.push_back({.record = {name, json{{"family_index", family}}}});
    benchmark& b = all_[at->second];
    if (kind == "median") b.aggregate.clear();
    if (kind == "mean" && !b.aggregate.empty()) return;
    const double unit = nanoseconds_in(run);
    for (const auto& [key, f] : run.members()) {
      if (const auto x = number_in(&*f); x && is_finite(*x)) {
        const double scale = key == "real_time" || key == "cpu_time" ? unit : 1;
        (kind.empty() ? b.repeats : b.aggregate)[key].push_back(*x * scale);
      } else if (*f != false) {
        b.record.second.emplace(key, json(*f));  // so one repetition's error marks the whole row
      }
    }
  }

  std::vector<benchmark> all_;
  std::map<std::string, std::size_t> index_;
};

struct llama_bench_reader {
  static bool knows(const json& j) {
    const json& first = j.is_array() ? j.front() : j;
    return first.contains("avg_ts") && first.contains("n_gen");
  }

  static bool is_setting(const std::string& key) {
    return key != "test_time" && !key.ends_with("_ns") && !key.ends_with("_ts");
  }

  static void read(const json& document, std::vector<named_record>& out) {
    const field whole(document);
    for (const field& run : document.is_array() ? whole.items() : std::vector{whole})
      out.emplace_back(name_of(run), *run);
  }

  /// As in llama-bench's own table: "pp512", "tg128 @ d4096".
  static std::string name_of(const field& run) {
    std::vector<std::string> parts;
    for (const auto& [key, mark] : {std::pair{"n_prompt", "pp"}, {"n_gen", "tg"}}) {
      if (const auto n = run[key].as<std::uint64_t>(); n > 0)
        parts.push_back(mark + std::to_string(n));
    }
    std::uint64_t depth = 0;
    run.read("n_depth", depth);
    return join(parts, "+") + (depth > 0 ? " @ d" + std::to_string(depth) : "");
  }
};

/// cargo-criterion's --message-format=json, where a line for each group follows its benchmarks.
struct criterion_reader {
  static bool knows(const json& j) {
    return j.contains("id") && j.contains("reason") && j["reason"] == "benchmark-complete";
  }

  static void read(const json& document, std::vector<named_record>& out) {
    out.emplace_back(field(document)["id"].as<std::string>(), document);
  }
};

/// The records of all documents of one format. Any other document may still tell of a failure.
template <class Reader>
std::vector<named_record> records_of(const found_documents& found) {
  std::vector<named_record> records;
  for (const json& document : found.documents) {
    if (Reader::knows(document)) {
      Reader::read(document, records);
    } else if (const result<> success = check_success(document); !success) {
      throw bad_input(success.error().message);
    }
  }
  return records;
}

inline result_table table_of(found_documents& found, const std::string& wanted) {
  // A field that the last document has is meant, as when a wrapper sums its benchmark's rows up.
  const json& last = found.documents.back();
  const auto is_from = [&](const auto& knows) {
    return knows(last) || (find_field(last, wanted) == nullptr &&
                           std::any_of(found.documents.begin(), found.documents.end(), knows));
  };
  if (is_from(google_benchmark_reader::knows)) {
    return {.format = "Google Benchmark",
            .figure = "real_time",
            .rows = tell_apart(records_of<google_benchmark_reader>(found),
                               [](const std::string& key) { return key == "family_index"; })};
  }
  if (is_from(llama_bench_reader::knows)) {
    return {
        .format = "llama-bench",
        .figure = "avg_ts",
        .rows = tell_apart(records_of<llama_bench_reader>(found), llama_bench_reader::is_setting)};
  }
  if (is_from(criterion_reader::knows)) {
    return {.format = "cargo-criterion",
            .figure = "typical.estimate",
            .rows = tell_apart(records_of<criterion_reader>(found),
                               [](const std::string& /*key*/) { return false; })};
  }
  result_table table{.format = "JSON"};
  if ((last.is_array() ? last.back() : last).contains("output_throughput"))
    table = {.format = "a serving benchmark", .figure = "output_throughput"};
  for (json& document : found.documents) table.rows.emplace_back("", std::move(document));
  return table;
}

/// A structured logger's line, which is no result and tells of no error.
inline bool is_log_record(const json& document) {
  return std::ranges::any_of(std::array{"level", "levelname", "severity"}, [&](const char* key) {
    const json* level = find_field(document, key);
    return level != nullptr && level->is_string() &&
           is_one_of(lower(level->get<std::string>()), {"debug", "info", "warn", "warning"});
  });
}

/// Leaves the document with `wanted` last, if only log records or a launcher's prefix, such as
/// "0: " or "[rank0] ", stand in the way.
inline result<> uncover_result(found_documents& found, const std::string& wanted) {
  std::deque<json>& all = found.documents;
  while (all.size() > 1 && is_log_record(all.back()) && find_field(all.back(), wanted) == nullptr) {
    all.pop_back();
    ++found.stray_lines;
  }
  const std::string key = fmt::format("\"{}\"", split(wanted, '.').back());
  const auto line =
      std::find_if(found.prefixed.rbegin(), found.prefixed.rend(),
                   [&](std::string_view text) { return text.find(key) < text.size(); });
  if (line == found.prefixed.rend()) return {};
  found_documents inner = document_finder::search(line->substr(0, line->rfind('}') + 1));
  if (inner.documents.empty()) {
    found.damaged = *line;
    return {};
  }
  const json* later = find_field(inner.documents.back(), wanted);
  const json* earlier = all.empty() ? nullptr : find_field(all.back(), wanted);
  if (later == nullptr) return {};
  if (earlier != nullptr && *earlier != *later) {
    return error{fmt::format("it gives {} as {}, and then after other text as {}; print only one",
                             quote(wanted), clip(dump(*earlier), 60), clip(dump(*later), 60))};
  }
  if (!all.empty()) PLEACH_DETAIL_TRY(check_success(all.back(), {&wanted, 1}));
  if (earlier == nullptr) all.push_back(std::move(inner.documents.back()));
  --found.stray_lines;
  return {};
}

/// `wanted` is the field that will be read; empty for the format's usual one.
inline result<result_table> read_result_table(std::string_view text, const std::string& wanted) {
  found_documents found = document_finder::search(text);
  if (!wanted.empty()) PLEACH_DETAIL_TRY(uncover_result(found, wanted));
  if (found.documents.empty() && found.damaged.empty()) return error{"it gave no JSON object"};
  if (found.documents.empty())
    return error{"it gave no JSON object that is whole, only " + quote(trim(found.damaged))};
  auto table = guarded([&] { return table_of(found, wanted); });
  PLEACH_DETAIL_TRY(table);
  // An earlier result must not stand in for the last.
  const std::string_view key = split(wanted.empty() ? table->figure : wanted, '.').back();
  if (!key.empty() && found.damaged.find(fmt::format("\"{}\"", key)) != std::string_view::npos)
    return error{"its last result is damaged or cut short: " + quote(trim(found.damaged))};
  if (found.stray_lines > 0)
    table->warnings.push_back("skipped " + counted(found.stray_lines, "line") + " with no JSON");
  if (found.dropped > 0)
    table->warnings.push_back("it is long, so its first " + counted(found.dropped, "result") +
                              " went unread");
  return table;
}

/// Of rows with one name, or with none, the last counts: such files are appended to.
inline result<std::vector<const result_row*>> select_rows(const result_table& table,
                                                          const std::string& pattern) {
  std::map<std::string, const result_row*> by_name;
  for (const result_row& row : table.rows) by_name[row.name] = &row;
  if (by_name.empty()) return error{"it has no results"};
  std::vector<const result_row*> chosen;
  std::vector<std::string> names;
  for (const auto& [name, row] : by_name) {
    if (pattern.empty() ? by_name.size() == 1 : matches(pattern, name)) chosen.push_back(row);
    names.push_back(quote(name));
  }
  if (!chosen.empty()) return chosen;
  if (by_name.contains("")) return error{"its rows have no names, so none is " + quote(pattern)};
  return error{(pattern.empty() ? "'row' must name one of "
                                : "no row is " + quote(pattern) + "; there are ") +
               clip(join(names, ", "), 400)};
}

}  // namespace pleach::detail
