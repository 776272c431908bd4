#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/detail/linkage.hpp>
#include <pleach/measure/detail/paired_statistics.hpp>
#include <pleach/measure/sequential_rule.hpp>
#include <span>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE verdict sequential_rule::operator()(std::span<const sample_pair> pairs,
                                                         const comparison_plan& plan) const {
  const std::size_t n = pairs.size();
  const bool last = n >= plan.max_pairs;
  if (n < 2 || (plan.fixed && !last)) return verdict::undecided;

  // On a machine with two speeds, the first pairs say too little to give up on.
  const bool may_give_up = last || n >= (plan.noise.has_two_speeds() ? 12 : 2);
  const std::vector<double> logs = detail::log_speedups(pairs, plan.goal);
  if (may_give_up && *std::max_element(logs.begin(), logs.end()) < -std::log(clear_loss)) {
    return verdict::not_better;
  }
  if (n < plan.min_pairs) return verdict::undecided;

  const detail::location at = detail::log_speedup(pairs, plan.goal, plan.noise);
  const double worthwhile = std::log1p(plan.min_gain);
  const double error = std::max(at.error, 1e-12);  // a target may have no noise at all
  const double t = at.centre / error;
  if (at.centre >= worthwhile && detail::student_tail(t, at.freedom) < plan.alpha) {
    return unless_slow_tailed(pairs, plan, at.centre);
  }
  if (!may_give_up) return verdict::undecided;
  if (at.centre < 0 && detail::tail_of(pairs, plan.goal).runs >= detail::slow_tail::convincing) {
    return verdict::not_better;
  }
  if (!last && plan.tail_suspected) return verdict::undecided;
  if (detail::student_tail((std::max(worthwhile, 1e-9) - at.centre) / error, at.freedom) < 0.025) {
    return verdict::not_better;
  }
  // The log likelihood ratio of no gain to a gain of `resolution`, for normal noise. The first
  // look is spared, because four pairs have no defence against an outlier.
  const double shift = resolution * std::sqrt(static_cast<double>(n));
  const bool futile = n >= 6 && shift * (shift / 2 - t) > std::log(futility_odds);
  return last || futile ? verdict::inconclusive : verdict::undecided;
}

PLEACH_DETAIL_INLINE verdict sequential_rule::unless_slow_tailed(std::span<const sample_pair> pairs,
                                                                 const comparison_plan& plan,
                                                                 double gain) {
  constexpr double pairs_per_gain = 1.2;
  constexpr double serious_cost = 0.1;
  const std::size_t n = pairs.size();
  const bool last = n >= plan.max_pairs;
  const detail::slow_tail tail = detail::tail_of(pairs, plan.goal);
  if (tail.runs >= detail::slow_tail::convincing) return verdict::better;  // `gain` has its cost
  if (!last) {
    // A pair that points the other way may be the first sign of a second speed.
    const std::vector<double> logs = detail::log_speedups(pairs, plan.goal);
    const bool mixed = n < 8 && *std::min_element(logs.begin(), logs.end()) < gain / 4;
    const bool too_few =
        n < plan.tail_pairs && (mixed || static_cast<double>(n) * gain < pairs_per_gain);
    const bool in_doubt = plan.tail_suspected || tail.cost > std::min(gain, serious_cost);
    return too_few || in_doubt ? verdict::undecided : verdict::better;
  }
  // One slow run may well be the machine's, and even two, unless they outweigh the gain by far.
  const double allowed = gain + (tail.runs == 1 ? 2 * serious_cost : serious_cost / 2);
  return tail.cost > allowed ? verdict::inconclusive : verdict::better;
}

}  // namespace pleach
