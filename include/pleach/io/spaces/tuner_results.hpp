// Kernel Tuner's cache files and T4 result files. Records are parsed one at a time.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <pleach/io/profiles/json_slices.hpp>
#include <pleach/io/results/failure_signs.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/space/recorded_space.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

class tuner_results {
 public:
  static result<recorded_space> read(std::string_view text) {
    tuner_results reader;
    for (const json_slice& s : slices_of(trim(text))) reader.top_[s.key] = s;
    if (reader.top_.contains("ConfigurationSpace"))
      return error{"it is a T1 space, which has no timings; name it as a spec's 'parameters'"};
    const bool cache = reader.top_.contains("cache");
    if (!cache && !reader.top_.contains("results"))
      return error{"it is JSON, but neither a Kernel Tuner cache nor a T4 file"};
    PLEACH_DETAIL_TRY(guarded([&] { cache ? reader.read_cache() : reader.read_t4(); }));
    if (reader.rows_.empty()) return error{"it has no results"};
    std::vector<std::string> warnings;
    if (reader.unfinished_) warnings.emplace_back("skipped its last record, which is half written");
    if (reader.outside_ > 0)
      warnings.push_back("skipped " + counted(reader.outside_, "record") +
                         " outside the space's constraints");
    return recorded_space(std::move(reader.rows_), std::move(warnings));
  }

 private:
  static json parse(const json_slice& s, const std::string& place) {
    auto parsed = parse_json(quote_non_finite(s.text));
    if (!parsed) throw bad_input(parsed.error().at(place).message);
    return std::move(*parsed);
  }

  [[nodiscard]] json member(const std::string& key) const {
    return top_.contains(key) ? parse(top_.at(key), key) : json();
  }

  /// A run that was interrupted leaves its last record half written.
  template <class Take>
  void each_record(const std::string& key, Take take) {
    const std::vector<json_slice> records = slices_of(top_.at(key).text);
    if (records.size() > 1'000'000) throw bad_input("it has more than 1,000,000 records");
    unfinished_ = !records.empty() && !records.back().whole;
    for (std::size_t i = 0; i < records.size() && records[i].whole; ++i) {
      const std::string place = fmt::format("{}[{}]", key, i);
      const json record = parse(records[i], place);
      take(field(record, place));
    }
  }

  void add(const field& record, std::optional<double> time_ms) {
    if (time_ms && !is_positive(*time_ms)) record.fail("a time must be positive");
    recorded_space::entry& row = rows_.emplace_back(recorded_space::entry{.time_ms = time_ms});
    for (const std::string& name : names_) {
      const field given = record[name];
      row.configuration.set(name, given->is_structured() ? value(dump(*given)) : given.as<value>());
    }
  }

  void name_parameters(std::vector<std::string> names) {
    if (names.empty() || names.size() > 256) throw bad_input("it must have 1 to 256 parameters");
    names_ = std::move(names);
  }

  void read_cache() {
    const json keys = member("tune_params_keys");
    name_parameters(field(keys, "tune_params_keys").as<std::vector<std::string>>());
    json objectives = member("objective");
    if (!objectives.is_array())
      objectives = json::array({objectives.is_null() ? json("time") : objectives});
    const auto names = field(objectives, "objective").as<std::vector<std::string>>();
    each_record("cache", [&](const field& record) {
      // Over the versions, a failure has been a time of 1e20, a word in the objective's field,
      // and a word under "__error__".
      const auto is_word = [&](const std::string& key) {
        return record.find(key) && record[key]->is_string();
      };
      const bool failed = !check_success(*record, names_) || is_word("time") ||
                          std::any_of(names.begin(), names.end(), is_word);
      constexpr double failure_time = 1e20;
      const double time = failed ? failure_time : record["time"].as<double>();
      add(record, time < failure_time ? std::optional(time) : std::nullopt);
    });
  }

  static double milliseconds_in(const field& f) {
    const std::string unit = lower(f.as<std::string>());
    if (unit == "ms" || unit.starts_with("mil")) return 1;  // one writer spells it with one l
    if (unit == "us" || unit.starts_with("micro")) return 1e-3;
    if (unit == "ns" || unit.starts_with("nano")) return 1e-6;
    f.expect(unit == "s" || unit.starts_with("sec"), "a unit of time");
    return 1e3;
  }

  static double t4_time(const field& record, double unit) {
    if (const auto measurements = record.find("measurements")) {
      for (const field& m : measurements->items()) {
        const std::string name = lower(m["name"].as<std::string>());
        if (name != "time" && name != "totalduration") continue;
        const auto own = m.find("unit");
        return m["value"].as<double>() *
               (own && !own->as<std::string>().empty() ? milliseconds_in(*own) : unit);
      }
    }
    moments runs;
    for (const double x : record["times"]["runtimes"].as<std::vector<double>>()) runs.add(x);
    return runs.mean * unit;
  }

  void read_t4() {
    const json metadata = member("metadata");
    const auto stated =
        metadata.is_null() ? std::nullopt : field(metadata, "metadata").find("timeunit");
    const double unit = stated ? milliseconds_in(*stated) : 1;
    each_record("results", [&](const field& record) {
      if (names_.empty()) {
        std::vector<std::string> names;
        for (const auto& [name, unused] : record["configuration"].members()) names.push_back(name);
        name_parameters(std::move(names));
      }
      const auto invalidity = record["invalidity"].as<std::string>();
      if (invalidity == "constraints") {
        ++outside_;
        return;
      }
      add(record["configuration"],
          invalidity == "correct" ? std::optional(t4_time(record, unit)) : std::nullopt);
    });
  }

  std::map<std::string_view, json_slice> top_;
  std::vector<std::string> names_;
  std::vector<recorded_space::entry> rows_;
  std::size_t outside_ = 0;
  bool unfinished_ = false;
};

}  // namespace pleach::detail
