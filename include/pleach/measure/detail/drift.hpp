// A machine's slow changes of speed, as a random walk seen through noise: Kalman's filter, and
// Rauch, Tung and Striebel's smoother. Variances are in units of the noise's own.
#pragma once

#include <cstddef>
#include <pleach/detail/tuned.hpp>
#include <span>

namespace pleach::detail {

struct drift_point {
  double at = 0;          ///< In runs.
  double residual = 0;    ///< The run's level less its state's.
  bool observed = false;  ///< False where the residual says nothing, as for a state's only run.

  bool known = false;  ///< Whether the two results below were found.
  double drift = 0;
  double variance = 0;
};

inline void smooth_drift(std::span<drift_point> points) {
  const drift_point* before = nullptr;
  for (drift_point& p : points) {
    p.known = before != nullptr || p.observed;
    if (!p.known) continue;
    p.drift = before != nullptr ? before->drift : p.residual;
    p.variance = before != nullptr ? before->variance + tuned::drift_rate * (p.at - before->at) : 1;
    if (p.observed && before != nullptr) {
      p.variance /= p.variance + 1;
      p.drift += p.variance * (p.residual - p.drift);
    }
    before = &p;
  }
  for (std::size_t i = points.size(); i-- > 1;) {
    const drift_point& next = points[i];
    drift_point& p = points[i - 1];
    const double growth = tuned::drift_rate * (next.at - p.at);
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

}  // namespace pleach::detail
