// A model with sites that can each be quantised, for a gain in time and a loss of accuracy.
#pragma once

#include <algorithm>
#include <cmath>
#include <pleach/gate/accuracy_gate.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/space/tuner.hpp>
#include <string>
#include <utility>
#include <vector>

namespace test {

/// Each site saves 0.5 to 2.5% of the time. The losses are log-uniform over a hundredfold range,
/// and a quarter of their sum is allowed. A run takes one second of its own clock.
struct knapsack {
  std::vector<double> savings{};
  std::vector<double> losses{};  ///< In parts of the allowance.
  double noise = 0.03;
  bool as_limit = false;  ///< The accuracy comes with each run, and not from the check.
  bool first_site_crashes = false;
  bool has_spells = false;  ///< In 10 seconds of every 37, runs report 40% more time.
  double now = 0;
  pleach::random_source luck;

  explicit knapsack(std::uint64_t seed, std::size_t sites = 40) : luck(seed, 1) {
    pleach::random_source random(seed);
    double sum = 0;
    for (std::size_t i = 0; i < sites; ++i) {
      savings.push_back(0.005 + 0.02 * random.uniform());
      sum += losses.emplace_back(std::pow(100, random.uniform()));
    }
    for (double& loss : losses) loss /= sum / 4;
  }

  static std::string site(std::size_t i) { return "site" + std::to_string(i); }

  [[nodiscard]] pleach::tuner tuner(std::size_t from = 0, std::size_t to = SIZE_MAX) const {
    std::vector<pleach::parameter> sites;
    for (std::size_t i = from; i < std::min(to, savings.size()); ++i)
      sites.push_back({site(i), {"fp32", "int8"}});
    return {"from " + site(from), pleach::space(sites)};
  }

  static double sum_in(const pleach::state& s, const std::vector<double>& each) {
    double sum = 0;
    for (std::size_t i = 0; i < each.size(); ++i) sum += s[site(i)] == "int8" ? each[i] : 0;
    return sum;
  }
  [[nodiscard]] double time(const pleach::state& s) const { return 1 - sum_in(s, savings); }
  [[nodiscard]] double used(const pleach::state& s) const { return sum_in(s, losses); }
  [[nodiscard]] double cosine(const pleach::state& s) const { return 1 - 0.002 * used(s); }

  pleach::sample measure(const pleach::state& s) {
    now += 1;
    if (first_site_crashes && s[site(0)] == "int8")
      return {.failure = pleach::failure{.message = "segmentation fault"}};
    const double slowdown = has_spells && std::fmod(now, 37) >= 27 ? 1.4 : 1;
    return {.figure = time(s) * slowdown * std::exp(noise * luck.normal()),
            .origin = pleach::origin::modelled,
            .metrics = {{"cosine", cosine(s)}}};
  }

  [[nodiscard]] pleach::gate_report check(const pleach::state& s) const {
    if (as_limit) return {.pass = true};
    return pleach::accuracy_gate{.tolerance = 0.002}(cosine(s), 1);
  }

  /// A trial that fails its check takes no run, so trials are bounded too.
  pleach::campaign_options options(std::size_t runs, std::uint64_t seed) {
    pleach::campaign_options o{.max_trials = runs, .max_time_s = runs, .seed = seed};
    o.host = {.now = [this] { return now; }, .sleep = [this](double s) { now += s; }};
    if (as_limit) o.limits = {{.name = "cosine", .min = 0.998}};
    return o;
  }

  /// Exact: it keeps every subset that no other beats in both loss and saving.
  [[nodiscard]] double least_time(double allowance = 1) const {
    std::vector<std::pair<double, double>> front{{0, 1}};  // loss and time
    for (std::size_t i = 0; i < losses.size(); ++i) {
      auto all = front;
      for (const auto& [loss, left] : front) {
        if (loss + losses[i] <= allowance) all.emplace_back(loss + losses[i], left - savings[i]);
      }
      std::sort(all.begin(), all.end());
      front.clear();
      for (const auto& subset : all) {
        if (front.empty() || subset.second < front.back().second) front.push_back(subset);
      }
    }
    return front.back().second;
  }
};

}  // namespace test
