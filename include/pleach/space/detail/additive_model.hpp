// A figure as a sum of effects, with the doubt about each: Bayesian linear regression.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/core/random.hpp>
#include <pleach/space/detail/effect_map.hpp>
#include <pleach/space/models/dense.hpp>
#include <span>
#include <utility>
#include <vector>

namespace pleach::detail {

struct effect_sample {
  effect_row row{};
  double value = 0;
  double error = 0;          ///< Of its measurement, where that is known.
  double scale = 1;          ///< Multiplies the model's `misfit` at this sample.
  bool may_be_slow = false;  ///< A disturbed machine may have made `value` far too low.
};

/// The weight of a sample that may be slow, and lies `z` deviations above what others predict.
/// Disturbances never speed a run up, so only the lower tail is heavy.
inline double trust_at(double z) { return z < 0 ? 1 / (1 + z * z / 2) : 1; }

inline double sum_of(const effect_row& row, std::span<const double> effects) {
  double sum = 0;
  for (const effect_term& term : row) sum += term.weight * effects[term.effect];
  return sum;
}

/// A few effects are often far larger than the rest, so their prior has heavy tails: Student's,
/// with two degrees of freedom. Its width, and how badly a sum fits at all, are learned by MacKay's
/// fixed-point rule.
class additive_model {
 public:
  /// `usual_effect` and `usual_misfit` are what is believed before any sample.
  additive_model(std::size_t effects, std::span<const effect_sample> samples, double usual_effect,
                 double usual_misfit)
      : trust_(samples.size(), 1),
        priors_(effects, usual_effect * usual_effect),
        width_(usual_effect * usual_effect),
        misfit_(usual_misfit) {
    constexpr int rounds = 5;
    constexpr double any_constant = 100;
    priors_[effect_map::constant] = any_constant;
    solve(samples);
    for (int round = 0; round < rounds; ++round) {
      const double fitted = revise_priors(usual_effect);
      revise_trust(samples);
      revise_misfit(samples, fitted, usual_misfit);
      solve(samples);
    }
    covariance_ = matrix<double>(effects, effects);
    for (const std::vector<double>& row : inverse_) {
      for (std::size_t j = 0; j < row.size(); ++j)
        add_scaled(covariance_.column(j).first(j + 1), row[j], row);
    }
    inverse_.clear();
  }

  [[nodiscard]] double mean(const effect_row& row) const { return sum_of(row, effects_); }

  /// Of the sum, for a row in the order of its effects.
  [[nodiscard]] double variance(const effect_row& row) const {
    double sum = 0;
    for (const effect_term& a : row) {
      for (const effect_term& b : row) {
        if (b.effect > a.effect) break;
        sum +=
            (b.effect == a.effect ? 1 : 2) * a.weight * b.weight * covariance_(b.effect, a.effect);
      }
    }
    return std::max(sum, 0.0);
  }

  /// The standard deviation of what no sum explains, apart from errors of measurement.
  [[nodiscard]] double misfit() const noexcept { return misfit_; }

  /// Effects that could be the true ones, if the model's doubt were `boldness` times as large.
  [[nodiscard]] std::vector<double> draw(random_source& random, double boldness) const {
    std::vector<double> drawn(effects_.size());
    for (double& z : drawn) z = boldness * random.normal();
    drawn = precision_.unwhiten(std::move(drawn));
    add_scaled(drawn, 1.0, effects_);
    return drawn;
  }

 private:
  /// What was believed before counts as this many samples.
  static constexpr double prior_weight = 2;

  [[nodiscard]] double noise_of(const effect_sample& s) const {
    return s.error * s.error + std::pow(s.scale * misfit_, 2);
  }

  void solve(std::span<const effect_sample> samples) {
    const std::size_t size = priors_.size();
    matrix<double> gram(size, size);
    std::vector<double> pull(size);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const effect_sample& s = samples[i];
      const double trust = trust_[i] / noise_of(s);
      for (const effect_term& a : s.row) {
        pull[a.effect] += trust * a.weight * s.value;
        for (const effect_term& b : s.row) gram(b.effect, a.effect) += trust * a.weight * b.weight;
      }
    }
    precision_ = {};
    inverse_.clear();
    for (std::size_t j = 0; j < size; ++j) {
      const auto earlier = gram.column(j).first(j);
      precision_.append({earlier.begin(), earlier.end()}, gram(j, j), 1 / priors_[j]);
      inverse_.push_back(precision_.inverse_row(j));
    }
    effects_ = precision_.unwhiten(precision_.whiten(std::move(pull)));
  }

  /// Returns how many effects the samples, and not the prior, have decided.
  double revise_priors(double usual_effect) {
    constexpr double freedom = 2;
    std::vector<double> decided(priors_.size(), 1);
    for (const std::vector<double>& row : inverse_) {
      for (std::size_t j = 0; j < row.size(); ++j) decided[j] -= row[j] * row[j] / priors_[j];
    }
    double squares = 0;
    double count = 0;
    for (std::size_t j = effect_map::constant + 1; j < priors_.size(); ++j) {
      decided[j] = std::clamp(decided[j], 0.0, 1.0);
      squares += effects_[j] * effects_[j] * width_ / priors_[j];
      count += decided[j];
    }
    width_ = (squares + prior_weight * usual_effect * usual_effect) / (count + prior_weight);
    for (std::size_t j = effect_map::constant + 1; j < priors_.size(); ++j)
      priors_[j] = (freedom * width_ + effects_[j] * effects_[j]) / (freedom + decided[j]);
    return count + 1;
  }

  void revise_trust(std::span<const effect_sample> samples) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const effect_sample& s = samples[i];
      if (s.may_be_slow) trust_[i] = trust_at((s.value - mean(s.row)) / std::sqrt(noise_of(s)));
    }
  }

  /// Each sample counts by how much of its noise the misfit makes up.
  void revise_misfit(std::span<const effect_sample> samples, double fitted, double usual_misfit) {
    const auto count = static_cast<double>(samples.size());
    const double free_part = std::max(0.0, 1 - fitted / std::max(count, 1.0));
    double squares = prior_weight * usual_misfit * usual_misfit;
    double weights = prior_weight;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const effect_sample& s = samples[i];
      const double own_part = std::pow(s.scale * misfit_, 2) / noise_of(s);
      squares += trust_[i] * std::pow(own_part * (s.value - mean(s.row)) / s.scale, 2);
      weights += trust_[i] * own_part * free_part;
    }
    misfit_ = std::sqrt(squares / weights);
  }

  std::vector<double> trust_;   ///< Each sample's weight.
  std::vector<double> priors_;  ///< Each effect's variance before the samples.
  double width_;                ///< The same for a typical one.
  double misfit_;
  std::vector<double> effects_;
  cholesky precision_;
  std::vector<std::vector<double>> inverse_;  ///< The rows of its inverse, while fitting.
  matrix<double> covariance_;                 ///< On and above the diagonal.
};

}  // namespace pleach::detail
