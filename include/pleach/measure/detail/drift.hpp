// A machine's slow changes of speed, as a random walk seen through noise.
//
// All variances here are in units of the noise's own, which therefore need not be known.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace pleach::detail {

struct drift_point {
  double at = 0;          ///< In runs.
  double residual = 0;    ///< The run's level less its state's.
  bool observed = false;  ///< False where the residual says nothing, as for a state's only run.

  bool known = false;  ///< Whether the two results below were found.
  double drift = 0;
  double variance = 0;
};

/// How well a rate predicted each residual from those before it.
struct drift_fit {
  double squares = 0;
  double log_variances = 0;
  double count = 0;
};

/// Kalman's filter. `rate` is the variance that the walk gains in a run's time.
inline void filter_drift(std::span<drift_point> points, double rate, drift_fit* fit = nullptr) {
  const drift_point* before = nullptr;
  double product = 1;
  for (drift_point& p : points) {
    p.known = before != nullptr || p.observed;
    if (!p.known) continue;
    p.drift = before != nullptr ? before->drift : p.residual;
    p.variance = before != nullptr ? before->variance + rate * (p.at - before->at) : 1;
    if (p.observed && before != nullptr) {
      const double surprise = p.residual - p.drift;
      const double spread = p.variance + 1;
      p.variance /= spread;
      p.drift += p.variance * surprise;
      if (fit != nullptr) {
        fit->squares += surprise * surprise / spread;
        fit->count += 1;
        product *= spread;
        if (product > 1e100) fit->log_variances += std::log(std::exchange(product, 1));
      }
    }
    before = &p;
  }
  if (fit != nullptr) fit->log_variances += std::log(product);
}

/// The filter, then Rauch, Tung and Striebel's pass back, so that each point draws on all others.
inline void smooth_drift(std::span<drift_point> points, double rate) {
  filter_drift(points, rate);
  for (std::size_t i = points.size(); i-- > 1;) {
    const drift_point& next = points[i];
    drift_point& p = points[i - 1];
    const double growth = rate * (next.at - p.at);
    if (!p.known) {
      p.known = next.known;
      p.drift = next.drift;
      p.variance = next.variance + growth;
      continue;
    }
    const double gain = p.variance / (p.variance + growth);
    p.drift += gain * (next.drift - p.drift);
    p.variance += gain * gain * (next.variance - p.variance - growth);
  }
}

/// One rate for all places, from steady to a drift that outruns the noise at every step.
inline double likeliest_drift_rate(std::span<std::vector<drift_point>> places) {
  struct choice {
    double rate;
    double log_prior;  ///< Until the data say otherwise, a machine drifts a little.
  };
  constexpr std::array<choice, 5> choices{{{.rate = 0, .log_prior = -0.5},
                                           {.rate = 0.004, .log_prior = 0},
                                           {.rate = 0.02, .log_prior = 0},
                                           {.rate = 0.15, .log_prior = -2},
                                           {.rate = 2, .log_prior = -4}}};
  double best_rate = 0;
  double best_merit = 0;
  for (const choice& c : choices) {
    drift_fit fit;
    for (std::vector<drift_point>& points : places) filter_drift(points, c.rate, &fit);
    if (fit.squares <= 0) return 0;
    const double merit = c.log_prior - (fit.log_variances + fit.count * std::log(fit.squares)) / 2;
    if (c.rate == 0 || merit > best_merit) {
      best_rate = c.rate;
      best_merit = merit;
    }
  }
  return best_rate;
}

}  // namespace pleach::detail
