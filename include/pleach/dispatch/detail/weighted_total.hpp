// The speed-up of a weighted sum of times, from each shape's pairs.
#pragma once

#include <cmath>
#include <cstddef>
#include <pleach/measure/statistics/paired_statistics.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// A shape that has the same kernel on both sides gives each of its runs as a pair of equals.
struct weighted_pairs {
  double weight = 1;
  std::vector<sample_pair> pairs{};
};

/// The total's error is that of the shapes' speed-ups and of their shares of the time, to first
/// order, with Satterthwaite's degrees of freedom. With `goal::max`, the weights are those shares.
inline estimate total_speedup(std::span<const weighted_pairs> shapes, goal aim) {
  std::vector<double> before;
  std::vector<double> after;
  double all_before = 0;
  double all_after = 0;
  for (const weighted_pairs& s : shapes) {
    const double time = aim == goal::min ? median_of(s.pairs, &sample_pair::reference) : 1;
    all_before += before.emplace_back(s.weight * time);
    all_after += after.emplace_back(before.back() / std::exp(log_speedup(s.pairs, aim).centre));
  }
  double variance = 0;
  double unsureness = 0;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const double old_share = before[i] / all_before;
    const double new_share = after[i] / all_after;
    std::vector<double> effects;
    for (const sample_pair& p : shapes[i].pairs) {
      effects.push_back(aim == goal::min
                            ? old_share * std::log(p.reference) - new_share * std::log(p.candidate)
                            : new_share * std::log(p.candidate / p.reference));
    }
    const location at = trimmed_mean(effects);
    variance += at.error * at.error;
    if (at.freedom > 0) unsureness += std::pow(at.error, 4) / static_cast<double>(at.freedom);
  }
  const double freedom = unsureness > 0 ? variance * variance / unsureness : 1;
  return as_speedup({.centre = std::log(all_before / all_after),
                     .error = std::sqrt(variance),
                     .freedom = static_cast<std::size_t>(std::max(std::round(freedom), 1.0))});
}

}  // namespace pleach::detail
