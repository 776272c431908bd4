// The rows of a benchmark's result, whichever benchmark wrote it.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <pleach/detail/statistics.hpp>
#include <pleach/io/detail/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

struct result_row {
  std::string name{};     ///< Empty where the format names no rows.
  json fields{};          ///< An object.
  std::string failure{};  ///< Why its figures mean nothing, if they do.
};

struct result_table {
  std::string format{};
  std::string figure{};  ///< The field that users of the format usually mean.
  std::vector<result_row> rows{};
};

/// A field by its name or, failing that, by a path with dots. Null if there is none.
inline const json* find_field(const json& object, std::string_view name) {
  if (!object.is_object()) return nullptr;
  for (const auto& item : object.items()) {
    const std::string& key = item.key();
    if (name == key) return &item.value();
    if (!name.starts_with(key) || name[key.size()] != '.') continue;
    if (const json* inner = find_field(item.value(), name.substr(key.size() + 1))) return inner;
  }
  return nullptr;
}

/// Python's writers put "inf" and "NaN" in quotes.
inline std::optional<double> number_in(const json* j) {
  if (j != nullptr && j->is_number()) return j->get<double>();
  if (j == nullptr || !j->is_string()) return std::nullopt;
  return parse_number<double>(j->get_ref<const std::string&>());
}

/// One row for each benchmark, with the medians of its repetitions and its times in nanoseconds.
class google_benchmark_reader {
 public:
  static result_table read(const field& benchmarks) {
    google_benchmark_reader reader;
    for (const field& run : benchmarks.items()) reader.take(run);
    result_table table{.format = "Google Benchmark", .figure = "real_time"};
    for (benchmark& b : reader.all_) {
      for (const auto& [key, values] : b.repeats.empty() ? b.aggregate : b.repeats)
        b.row.fields[key] = median(values);
      table.rows.push_back(std::move(b.row));
    }
    return table;
  }

 private:
  using columns = std::map<std::string, std::vector<double>>;
  struct benchmark {
    result_row row;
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
    const auto [at, added] = index_.try_emplace(name, all_.size());
    if (added) all_.push_back({.row = {.name = name, .fields = json::object()}});
    benchmark& b = all_[at->second];
    for (const auto& [flag, message] :
         {std::pair{"error_occurred", "error_message"}, {"skipped", "skip_message"}}) {
      if (const auto set = run.find(flag); set && **set == true)
        b.row.failure = "it did not run: " + run->value(message, "");
    }
    if (kind == "median") b.aggregate.clear();
    if (kind == "mean" && !b.aggregate.empty()) return;
    const double unit = nanoseconds_in(run);
    for (const auto& [key, f] : run.members()) {
      if (!f->is_number()) continue;
      const double scale = key == "real_time" || key == "cpu_time" ? unit : 1;
      (kind.empty() ? b.repeats : b.aggregate)[key].push_back(f.as<double>() * scale);
    }
  }

  std::vector<benchmark> all_;
  std::map<std::string, std::size_t> index_;
};

/// Named as in llama-bench's own table: "pp512", "tg128 @ d4096".
inline result_row llama_bench_row(const field& run) {
  std::vector<std::string> parts;
  for (const auto& [key, mark] : {std::pair{"n_prompt", "pp"}, {"n_gen", "tg"}}) {
    if (const auto n = run[key].as<std::uint64_t>(); n > 0)
      parts.push_back(mark + std::to_string(n));
  }
  std::uint64_t depth = 0;
  run.read("n_depth", depth);
  return {.name = join(parts, "+") + (depth > 0 ? " @ d" + std::to_string(depth) : ""),
          .fields = *run};
}

/// A serving benchmark exits 0 whatever happens, and the requests that fail are the slow ones.
inline std::string serving_failure(const json& run) {
  const auto count = [&](const char* key) { return number_in(find_field(run, key)); };
  const auto completed = count("completed");
  if (!completed) return {};
  if (!(*completed > 0)) return "it completed no request";
  const double sent =
      std::max(count("num_prompts").value_or(0), *completed + count("failed").value_or(0));
  return *completed < sent ? fmt::format("it completed {} of {} requests", *completed, sent) : "";
}

/// The whole of `text` if that is JSON; else its lines that are objects; else what follows its
/// last line that is a lone bracket.
inline std::vector<json> documents_in(std::string_view text) {
  std::vector<json> found;
  const auto take = [&](std::string_view part, std::string_view openers) {
    part = trim(part);
    if (part.empty() || openers.find(part[0]) == std::string_view::npos) return false;
    auto parsed = parse_json(quote_non_finite(part));
    if (!parsed) return false;
    for (json& each : parsed->is_array() ? std::move(*parsed) : json::array({std::move(*parsed)})) {
      if (each.is_object()) found.push_back(std::move(each));
    }
    return !found.empty();
  };
  if (take(text, "{[")) return found;
  std::size_t opened = text.size();
  for (const std::string_view line : split(text, '\n')) {
    take(line, "{");
    if (trim(line).size() == 1 && (line[0] == '{' || line[0] == '['))
      opened = static_cast<std::size_t>(line.data() - text.data());
  }
  if (found.empty()) take(text.substr(opened), "{[");
  return found;
}

inline result<result_table> read_result_table(std::string_view text) {
  std::vector<json> documents = documents_in(text);
  if (documents.empty()) return error{"it gave no JSON object"};
  return guarded([&] {
    const json& last = documents.back();
    if (last.contains("context") && last.contains("benchmarks"))
      return google_benchmark_reader::read(field(last)["benchmarks"]);
    const auto is_llama = [](const json& j) { return j.contains("avg_ts") && j.contains("n_gen"); };
    result_table table =
        is_llama(last) ? result_table{.format = "llama-bench", .figure = "avg_ts"}
        : last.contains("output_throughput")
            ? result_table{.format = "a serving benchmark", .figure = "output_throughput"}
            : result_table{.format = "JSON"};
    const bool named = is_llama(last);
    for (json& each : documents) {
      if (named && is_llama(each)) table.rows.push_back(llama_bench_row(field(each)));
      if (named) continue;
      std::string failure = serving_failure(each);
      table.rows.push_back({.name = "", .fields = std::move(each), .failure = std::move(failure)});
    }
    return table;
  });
}

}  // namespace pleach::detail
