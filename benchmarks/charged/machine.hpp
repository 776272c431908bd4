// A recorded space on a noisy machine that charges for every run. `machine.py` is its twin.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <pleach/core/random.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/io/tables/table.hpp>
#include <pleach/search/options.hpp>
#include <pleach/search/target.hpp>
#include <pleach/space/recorded_space.hpp>
#include <string>
#include <unordered_set>
#include <vector>

namespace bench {

/// Real series of repeated runs, end to end, as factors on a time. A factor of 0 is a failed run.
struct recorded_noise {
  std::vector<double> factors{};
  std::vector<std::size_t> starts{};  ///< Of each series.
};

inline recorded_noise read_noise(const std::filesystem::path& path) {
  const std::string text = pleach::detail::read_text(path, 64).value();
  const auto cells = pleach::detail::table::parse(text, {"series", "value"}).value();
  std::vector<std::string> names;
  std::map<std::string, std::vector<double>> series;
  for (const auto& row : cells.rows()) {
    const std::string name(row.cells[cells.column("series").value()]);
    if (!series.contains(name)) names.push_back(name);
    series[name].push_back(cells.number(row, cells.column("value").value()).value());
  }
  recorded_noise noise;
  for (const std::string& name : names) {
    const std::string test = name.substr(0, name.find('.'));
    const bool times =
        path.stem() == "mi300x_gemm" || test.ends_with("_ns") || test.ends_with("_us");
    std::vector<double> working = series[name];
    std::erase(working, 0.0);
    const double typical = working.empty() ? 1 : pleach::detail::median(working);
    noise.starts.push_back(noise.factors.size());
    for (const double x : series[name])
      noise.factors.push_back(x == 0 ? 0 : times ? x / typical : typical / x);
  }
  return noise;
}

/// The baseline of each charged benchmark.
inline const pleach::recorded_space::entry& median_row(const pleach::recorded_space& table) {
  std::vector<const pleach::recorded_space::entry*> working;
  for (const pleach::recorded_space::entry& row : table.rows()) {
    if (row.time_ms) working.push_back(&row);
  }
  std::sort(working.begin(), working.end(), [](const auto* a, const auto* b) {
    return a->time_ms != b->time_ms ? a->time_ms < b->time_ms : a < b;
  });
  return *working.at(working.size() / 2);
}

/// A clock that counts costs, on a rough machine: 5% of noise a run, a drift of 5% that fades over
/// a cost of 100, and a spike in 3% of runs.
class rough_clock {
 public:
  double now = 0;

  rough_clock(std::uint64_t seed, std::uint64_t stream) : random_(seed, stream) {
    drift_ = noise();
  }

  /// The defaults, with a budget on this clock.
  pleach::campaign_options options(double budget, std::uint64_t seed) {
    return {.max_trials = SIZE_MAX,
            .max_time_s = budget,
            .seed = seed,
            .host = {[this] { return now; }, [this](double seconds) { now += seconds; }}};
  }

 protected:
  void spend(double cost) {
    now += cost;
    const double kept = std::exp(-cost / 100);
    drift_ = kept * drift_ + std::sqrt(1 - kept * kept) * noise();
  }

  /// What the machine does to all of a run.
  double slowdown() {
    return (random_.chance(0.03) ? 1.2 + 0.8 * random_.uniform() : 1) * std::exp(drift_);
  }

  /// As a logarithm.
  double noise() { return 0.05 * random_.normal(); }

 private:
  pleach::random_source random_;
  double drift_ = 0;
};

/// A run costs 1, and a configuration's first build `build_cost`. With no recorded noise it is
/// rough.
class charging_machine : public rough_clock {
 public:
  charging_machine(const pleach::recorded_space& table, const recorded_noise* noise,
                   double build_cost, std::uint64_t seed, std::uint64_t stream)
      : rough_clock(seed, stream), table_(&table), noise_(noise), build_cost_(build_cost) {
    if (noise != nullptr) next_ = noise->starts[seed * 7919 % noise->starts.size()];
  }

  [[nodiscard]] std::optional<double> true_ms(const pleach::state& s) const {
    return table_->rows()[table_->row_of(s.settings()).value()].time_ms;
  }

  std::optional<pleach::failure> build(const pleach::state& s) {
    const bool is_new = built_.insert(s.hash()).second;
    if (is_new) spend(build_cost_);
    if (true_ms(s)) return std::nullopt;
    if (!is_new || build_cost_ == 0) spend(1);
    return pleach::failure{.message = "it failed, as recorded"};
  }

  pleach::sample measure(const pleach::state& s) {
    spend(1);
    return {true_ms(s).value() * factor(), pleach::origin::recorded};
  }

 private:
  double factor() {
    if (noise_ != nullptr) return noise_->factors[next_++ % noise_->factors.size()];
    const double common = slowdown();
    return common * std::exp(noise());
  }

  const pleach::recorded_space* table_;
  const recorded_noise* noise_;
  double build_cost_;
  std::size_t next_ = 0;
  std::unordered_set<std::uint64_t> built_;
};

}  // namespace bench
