// The surrogate's covariance function, and the fit of its parameters.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/space/models/dense.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// The features of one point.
using feature_row = std::vector<float>;

/// Capped at 1, so that two labels are either equal or not.
inline float feature_gap(float a, float b) { return std::min(std::abs(a - b), 1.0F); }

/// Unknown levels, which are not fitted: one of all points, and one of each group of points whose
/// last features are equal.
struct level_variances {
  double common = 0;
  double of_group = 0;

  [[nodiscard]] double total() const { return common + of_group; }
  [[nodiscard]] double between(const feature_row& a, const feature_row& b) const {
    return common + (of_group > 0 && a.back() == b.back() ? of_group : 0);
  }
};

/// Matérn 3/2 with a length scale per feature, plus a part in which the features' effects simply
/// add, for outputs of about unit variance. The second lets many small effects be learned together.
struct matern {
  std::vector<double> weights{};  ///< 3 / length², for each feature.
  double signal = 1;
  double additive = 0;
  double noise = 0;  ///< What is a configuration's own, and no neighbour shares.
  level_variances levels{};

  /// Added to the noise, it keeps the covariance matrix well conditioned in single precision.
  static constexpr double least_noise = 1e-4;

  /// At any one point, without the noise.
  [[nodiscard]] double variance() const { return signal + additive + levels.total(); }

  /// The covariance of two points, without the noise.
  [[nodiscard]] double between(const feature_row& a, const feature_row& b) const {
    double squares = 0;
    double gaps = 0;
    for (std::size_t f = 0; f < a.size(); ++f) {
      const double gap = feature_gap(a[f], b[f]);
      squares += weights[f] * gap * gap;
      gaps += gap;
    }
    const double r = std::sqrt(squares);
    return signal * (1 + r) * std::exp(-r) + additive - additive_per_feature() * gaps +
           levels.between(a, b);
  }

  /// The same for each row of `points` with `b`, into `out`.
  void between(const matrix<float>& points, const feature_row& b, std::span<float> out) const {
    std::vector<float> scratch(3 * out.size());
    auto gap = as_array(std::span(scratch).first(out.size()));
    auto gaps = as_array(std::span(scratch).subspan(out.size(), out.size()));
    auto r = as_array(std::span(scratch).last(out.size()));
    for (std::size_t f = 0; f < b.size(); ++f) {
      gap = (as_const_array(points.column(f)) - b[f]).abs().min(1.0F);
      r += static_cast<float>(weights[f]) * gap.square();
      gaps += gap;
    }
    r = r.sqrt();
    as_array(out) =
        static_cast<float>(signal) * (1 + r) * (-r).exp() +
        (static_cast<float>(additive) - static_cast<float>(additive_per_feature()) * gaps);
    if (levels.total() == 0) return;
    // The last feature is a label, so its gap is 0 or 1.
    as_array(out) += static_cast<float>(levels.total()) - static_cast<float>(levels.of_group) * gap;
  }

  [[nodiscard]] double additive_per_feature() const {
    return additive / static_cast<double>(std::max<std::size_t>(weights.size(), 1));
  }
};

/// The logarithms of a `matern`'s lengths, then of its signal, noise and additive part.
using matern_logs = std::vector<double>;

inline matern matern_of(const matern_logs& logs) {
  const std::size_t d = logs.size() - 3;
  matern m{.signal = std::exp(logs[d]),
           .additive = std::exp(logs[d + 2]),
           .noise = std::exp(logs[d + 1]) + matern::least_noise};
  for (std::size_t f = 0; f < d; ++f) m.weights.push_back(3 * std::exp(-2 * logs[f]));
  return m;
}

/// The log likelihood of some results, as a function of a `matern`.
class matern_likelihood {
 public:
  /// `errors` are the variances with which `y` was measured at `x`.
  matern_likelihood(std::span<const feature_row> x, std::span<const double> y,
                    std::span<const double> errors, level_variances levels = {})
      : y_(y.begin(), y.end()),
        errors_(errors),
        level_(levels.total()),
        squared_gaps_(x.front().size(), x.size() * (x.size() - 1) / 2) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        double sum = 0;
        for (std::size_t f = 0; f < x[i].size(); ++f) {
          const double gap = feature_gap(x[i][f], x[j][f]);
          squared_gaps_(f, alike_.size()) = gap * gap;
          sum += gap;
        }
        shared_level_.push_back(levels.between(x[i], x[j]));
        alike_.push_back(1 - sum / static_cast<double>(std::max<std::size_t>(x[i].size(), 1)));
      }
    }
  }

  /// Its derivative by each of the logarithms.
  [[nodiscard]] matern_logs slope(const matern& m) const {
    const std::size_t n = y_.size();
    const std::size_t d = m.weights.size();
    std::vector<double> r;  // for each pair, as is `decay`
    std::vector<double> decay;
    cholesky factor;
    for (std::size_t i = 0; i < n; ++i) {
      std::vector<double> covariances(i);
      for (double& k : covariances) {
        const std::size_t pair = r.size();
        r.push_back(std::sqrt(dot(m.weights, squared_gaps_.column(pair))));
        decay.push_back(m.signal * std::exp(-r[pair]));
        k = (1 + r[pair]) * decay[pair] + m.additive * alike_[pair] + shared_level_[pair];
      }
      factor.append(std::move(covariances), m.variance() + level_, m.noise + errors_[i]);
    }
    const std::vector<double> alpha = factor.unwhiten(factor.whiten(y_));
    matrix<double> inverse(n, n);  // of the covariances; only the upper half
    for (std::size_t k = 0; k < n; ++k) {
      const std::vector<double> row = factor.inverse_row(k);
      for (std::size_t i = 0; i <= k; ++i) add_scaled(inverse.column(i).first(i + 1), row[i], row);
    }

    // The derivative is the sum over all elements of (alpha alpha^T - K^-1) / 2 times that of K.
    matern_logs sum(d + 3);
    for (std::size_t i = 0, pair = 0; i < n; ++i) {
      const double own = (alpha[i] * alpha[i] - inverse(i, i)) / 2;
      sum[d] += own * m.signal;
      sum[d + 1] += own * (m.noise - matern::least_noise);
      sum[d + 2] += own * m.additive;
      for (std::size_t j = 0; j < i; ++j, ++pair) {
        const double both = alpha[i] * alpha[j] - inverse(j, i);
        add_scaled(std::span(sum).first(d), both * decay[pair], squared_gaps_.column(pair));
        sum[d] += both * decay[pair] * (1 + r[pair]);
        sum[d + 2] += both * m.additive * alike_[pair];
      }
    }
    for (std::size_t f = 0; f < d; ++f) sum[f] *= m.weights[f];
    return sum;
  }

 private:
  std::vector<double> y_;
  std::span<const double> errors_;
  double level_;
  std::vector<double> shared_level_;  ///< For each pair of points.
  matrix<double> squared_gaps_;       ///< A column for each pair of points.
  std::vector<double> alike_;         ///< For each pair: 1 less the mean gap of its features.
};

/// The most probable parameters under log-normal priors, found by resilient gradient ascent from
/// the priors' centres. With no warm start, the result depends on the data alone. `freedom` is
/// the priors' standard deviation for the logarithm of each length. If a hint has `detrended` the
/// results, the features' plain effects are gone already, and more of what is left is each point's
/// own.
inline matern fit_matern(const matern_likelihood& likelihood, std::size_t features, double freedom,
                         bool detrended = false) {
  constexpr int steps = 15;
  // Distances grow with the number of features, so the expected length does too.
  matern_logs centre(features, std::log(0.45 * std::sqrt(static_cast<double>(features) + 1)));
  centre.insert(centre.end(), {0, detrended ? -4 : -4.5, detrended ? -12.0 : -2});
  matern_logs spread(features, freedom);
  spread.insert(spread.end(), {1, 1.5, 1.5});

  // Each parameter has a stride of its own, which grows until its slope changes sign.
  constexpr double first_stride = 0.25;
  constexpr double longest_stride = 0.5;
  constexpr double growth = 1.2;
  matern_logs at = centre;
  matern_logs stride(at.size(), first_stride);
  matern_logs previous(at.size());
  for (int step = 0; step < steps; ++step) {
    matern_logs slope = likelihood.slope(matern_of(at));
    for (std::size_t k = 0; k < at.size(); ++k) {
      slope[k] -= (at[k] - centre[k]) / (spread[k] * spread[k]);
      stride[k] =
          slope[k] * previous[k] < 0 ? stride[k] / 2 : std::min(stride[k] * growth, longest_stride);
      if (slope[k] != 0) at[k] += std::copysign(stride[k], slope[k]);
    }
    previous = std::move(slope);
  }
  return matern_of(at);
}

}  // namespace pleach::detail
