// The fastest points that are likely to stay within their limits, where gains and losses add up.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/detail/statistics.hpp>
#include <pleach/space/detail/additive_model.hpp>
#include <pleach/space/detail/allowance_book.hpp>
#include <pleach/space/detail/gaussian_model.hpp>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace pleach::detail {

/// An additive model of the speed, one of each allowance, and one of failures. Choosing a point is
/// then a knapsack problem. It is fitted afresh from the results, and has no other memory.
class budget_model {
 public:
  /// A fit is cubic in the effects. A space with more has no such model.
  static constexpr std::size_t most_effects = 512;
  /// Of the latest results, and of the latest usages.
  static constexpr std::size_t most_samples = 512;
  /// What is believed before any result: of one value's effect on the speed and on an allowance,
  /// and of what no sum explains.
  static constexpr double usual_gain = 0.03;
  static constexpr double usual_usage = 0.1;
  static constexpr double usual_misfit = 0.02;

  /// `results` have the levels that were measured, whether or not a limit was met.
  budget_model(effect_map effects, std::span<const result_at> results,
               std::span<const spent_at> spent, const allowance_parts& bounds)
      : effects_(std::move(effects)), speed_(fit_speed(results)) {
    for (const auto& [name, bound] : bounds) add_allowance(name, bound, spent);
    std::unordered_map<std::uint64_t, bool> within;
    for (const spent_at& each : spent) within[hash_of(each.at)] = each.is_within(bounds);
    add_failures(results, within);
    std::optional<double> best;
    for (const result_at& r : results) {
      if (!r.level) continue;
      const double level = believed(r).level.value_or(0);
      to_beat_ = std::min(to_beat_, level);
      if (within[hash_of(r.at)]) best = std::max(level, best.value_or(level));
    }
    to_beat_ = best.value_or(to_beat_);
  }

  /// Whether the speed has so far been a sum of effects, to within a few percent. Among many
  /// parameters no other model could learn more from so few results, so a sum must do.
  static bool adds_up(const additive_model& speed, const effect_map& effects) {
    constexpr std::size_t many = 16;
    return speed.misfit() < 2.5 * usual_misfit || effects.parameters() >= many;
  }
  [[nodiscard]] bool adds_up() const { return adds_up(speed_, effects_); }

  /// A result's level in the light of all others.
  [[nodiscard]] measured_level believed(const result_at& r) const {
    if (!r.level || r.error == 0) return r;
    const effect_row row = effects_(r.at);
    const double sum = speed_.mean(row);
    const double misfit = speed_.misfit() * speed_.misfit();
    const double noise = misfit + r.error * r.error;
    const double own = trust_at((*r.level - sum) / std::sqrt(noise)) * misfit / noise;
    return {
        .level = sum + own * (*r.level - sum),
        .error = std::sqrt(std::pow(1 - own, 2) * speed_.variance(row) + own * r.error * r.error)};
  }

  /// The logarithm of each point's chance to run and to meet every limit.
  [[nodiscard]] std::vector<float> log_chances(std::span<const point> points) const {
    std::vector<float> chances;
    chances.reserve(points.size());
    for (const point& p : points) chances.push_back(log_chance(effects_(p)));
    return chances;
  }

  /// The logarithm of each point's expected improvement on the best one within the limits.
  [[nodiscard]] std::vector<float> merit(std::span<const point> points) const {
    std::vector<float> lead;
    std::vector<float> deviation;
    std::vector<float> chances;
    for (const point& p : points) {
      const effect_row row = effects_(p);
      lead.push_back(static_cast<float>(speed_.mean(row) - to_beat_));
      deviation.push_back(
          static_cast<float>(std::hypot(std::sqrt(speed_.variance(row)), speed_.misfit())));
      chances.push_back(log_chance(row));
    }
    std::vector<float> scores = log_expected_improvement(std::move(lead), std::move(deviation));
    add_scaled(scores, 1.0F, chances);
    return scores;
  }

  /// The answer to a knapsack problem that could be the true one, if the doubt were `boldness`
  /// times as large; none if it breaks a constraint.
  ///
  /// Each allowance has a price, and each parameter takes the value whose gain most exceeds the
  /// price of what it uses. The prices are the lowest at which the whole fits.
  [[nodiscard]] std::optional<point> plan(const space& s, random_source& random,
                                          double boldness) const {
    const std::vector<std::vector<offer>> offers = draw_offers(s, random, boldness);
    const double margin = 0.3 * random.uniform() - 0.05;
    double cheap = -12;  // logarithms of the price, in gain for a whole allowance
    double dear = 8;
    for (int step = 0; step < 16; ++step) {
      const double middle = (cheap + dear) / 2;
      (fits(bought(offers, std::exp(middle)), margin) ? dear : cheap) = middle;
    }
    point p = bought(offers, std::exp(dear));
    return s.admit(p) ? std::optional(std::move(p)) : std::nullopt;
  }

 private:
  /// In its model's unit, the baseline's headroom is 1.
  struct allowance {
    additive_model model;
    double bound = 1;
  };

  struct offer {
    double coordinate = 0;
    double gain = 0;
    double cost = 0;
  };

  [[nodiscard]] additive_model fit_speed(std::span<const result_at> results) const {
    std::vector<effect_sample> samples;
    for (const result_at& r : results) {
      if (r.level)
        samples.push_back({.row = effects_(r.at),
                           .value = *r.level,
                           .error = r.error,
                           .may_be_slow = r.error > 0});
    }
    return {effects_.size(), samples, usual_gain, usual_misfit};
  }

  void add_allowance(const std::string& name, double bound, std::span<const spent_at> spent) {
    constexpr double far_out = 1e3;  // how much further out says nothing more
    std::vector<effect_sample> samples;
    std::vector<double> gaps;
    const auto add = [&](const spent_at& each) {
      if (!each.used.contains(name)) return;
      samples.push_back({.row = effects_(each.at), .value = each.used.at(name)});
      gaps.push_back(std::abs(samples.back().value - 1));
    };
    add(spent.front());
    for (const spent_at& each : spent.last(std::min(spent.size() - 1, most_samples))) add(each);
    if (gaps.empty()) return;
    // A baseline that sits on its limit has no headroom to measure by.
    const double headroom = std::max({gaps.front(), median(gaps) / 20, 1e-12});
    for (effect_sample& s : samples) {
      s.value = std::clamp(1 + (s.value - 1) / headroom, -far_out, far_out);
      s.scale = std::max(1.0, std::abs(s.value));
    }
    allowances_.push_back({.model = {effects_.size(), samples, usual_usage, usual_misfit},
                           .bound = 1 + (bound - 1) / headroom});
  }

  /// A failure counts as twice an allowance. Without this, a value that always crashes would stay
  /// unknown, and so tempting.
  void add_failures(std::span<const result_at> results,
                    const std::unordered_map<std::uint64_t, bool>& checked) {
    constexpr double usual = 0.3;
    std::vector<effect_sample> samples;
    bool any = false;
    for (const result_at& r : results) {
      const bool failed = !r.level && !checked.contains(hash_of(r.at));
      samples.push_back({.row = effects_(r.at), .value = failed ? 2.0 : 0.0});
      any = any || failed;
    }
    if (any) allowances_.push_back({.model = {effects_.size(), samples, usual, usual}});
  }

  [[nodiscard]] float log_chance(const effect_row& row) const {
    constexpr double far_tail = -8;  // beyond it, only the order matters
    double sum = 0;
    for (const allowance& a : allowances_) {
      const double deviation = std::hypot(std::sqrt(a.model.variance(row)), a.model.misfit());
      const double z = (a.bound - a.model.mean(row)) / deviation;
      sum += std::log(normal_cdf(std::max(z, far_tail))) + far_tail * std::max(0.0, far_tail - z);
    }
    return static_cast<float>(sum);
  }

  [[nodiscard]] std::vector<std::vector<offer>> draw_offers(const space& s, random_source& random,
                                                            double boldness) const {
    const std::vector<double> gains = speed_.draw(random, boldness);
    std::vector<double> costs(gains.size());
    for (const allowance& a : allowances_)
      add_scaled(costs, std::exp(random.normal()), a.model.draw(random, boldness));
    std::vector<std::vector<offer>> offers(s.parameters().size());
    for (std::size_t i = 0; i < offers.size(); ++i) {
      for (const auto& [coordinate, row] : effects_.choices(i))
        offers[i].push_back(
            {.coordinate = coordinate, .gain = sum_of(row, gains), .cost = sum_of(row, costs)});
    }
    return offers;
  }

  static point bought(const std::vector<std::vector<offer>>& offers, double price) {
    const auto pays_less = [&](const offer& a, const offer& b) {
      return a.gain - price * a.cost < b.gain - price * b.cost;
    };
    point p;
    for (const std::vector<offer>& choices : offers)
      p.push_back(std::max_element(choices.begin(), choices.end(), pays_less)->coordinate);
    return p;
  }

  [[nodiscard]] bool fits(const point& p, double margin) const {
    const effect_row row = effects_(p);
    return std::all_of(allowances_.begin(), allowances_.end(),
                       [&](const allowance& a) { return a.model.mean(row) <= a.bound - margin; });
  }

  effect_map effects_;
  additive_model speed_;
  std::vector<allowance> allowances_;
  double to_beat_ = 0;  ///< If no result is within the limits, the slowest one.
};

}  // namespace pleach::detail
