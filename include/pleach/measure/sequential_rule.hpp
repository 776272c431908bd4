#pragma once

#include <pleach/measure/comparison.hpp>
#include <span>

namespace pleach {

/// The default stopping rule: a sequential test on the trimmed mean of the log speed-ups.
struct sequential_rule {
  /// Two pairs that are both worse by this factor end the comparison. One could be an outlier.
  double clear_loss = 1.15;
  /// The smallest gain worth waiting for, in standard deviations of one pair. Lower it, and raise
  /// `max_pairs`, to find gains that are small beside the noise.
  double resolution = 0.95;
  /// The rule gives up when "no gain" is this many times likelier than a gain of `resolution`.
  double futility_odds = 25;

  verdict operator()(std::span<const sample_pair> pairs, const comparison_plan& plan) const;

  friend bool operator==(const sequential_rule&, const sequential_rule&) = default;

 private:
  /// The typical run is better by `gain`, a logarithm. Rare slow runs could still undo that.
  static verdict unless_slow_tailed(std::span<const sample_pair> pairs, const comparison_plan& plan,
                                    double gain);
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/measure/detail/sequential_rule.ipp>
#endif
