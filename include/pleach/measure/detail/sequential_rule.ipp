#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/detail/linkage.hpp>
#include <pleach/measure/sequential_rule.hpp>
#include <pleach/measure/statistics/paired_statistics.hpp>
#include <span>
#include <vector>

namespace pleach {
namespace detail {

/// The one-sided level of one look at the pairs.
inline double level_of_look(const comparison_plan& plan, std::size_t pairs) {
  const std::size_t between = plan.max_pairs - std::min(plan.min_pairs, plan.max_pairs);
  const double looks = plan.fixed ? 1 : 1 + std::ceil(static_cast<double>(between) / 2);
  const bool is_main = plan.main_look > 0 ? pairs == plan.main_look : pairs >= plan.max_pairs;
  return plan.alpha * std::lerp(1 / looks, is_main ? 1.0 : 0.0, tuned::main_share);
}

/// The typical run is better by `gain`, a logarithm. Rare slow runs could still undo that.
inline verdict unless_slow_tailed(std::span<const sample_pair> pairs, const comparison_plan& plan,
                                  double gain) {
  const std::size_t n = pairs.size();
  const slow_tail tail = tail_of(pairs, plan.goal);
  if (tail.is_convincing()) return verdict::better;  // `gain` has its cost
  if (n < plan.max_pairs) {
    const bool too_few =
        n < plan.tail_pairs && static_cast<double>(n) * gain < tuned::pairs_per_gain;
    return too_few || tail.cost > gain ? verdict::undecided : verdict::better;
  }
  // One slow run may well be the machine's, and even two, unless they outweigh the gain by far.
  return tail.runs > 1 && tail.cost > 2 * gain + tuned::least_shift ? verdict::inconclusive
                                                                    : verdict::better;
}

}  // namespace detail

PLEACH_DETAIL_INLINE verdict sequential_rule::operator()(std::span<const sample_pair> pairs,
                                                         const comparison_plan& plan) const {
  namespace tuned = detail::tuned;
  const std::size_t n = pairs.size();
  const bool last = n >= plan.max_pairs;
  if (n < 2 || (plan.fixed && !last)) return verdict::undecided;

  const detail::location at = detail::log_speedup(pairs, plan.goal, plan.noise);
  const double worthwhile = std::max(std::log1p(plan.min_gain), 1e-9);
  const double error = std::max(at.error, 1e-12);  // a target may have no noise at all
  const auto chance_of = [&](double lead) {
    return detail::student_tail(lead / error, at.freedom);
  };
  if (n >= plan.min_pairs && at.centre >= worthwhile &&
      chance_of(at.centre) < detail::level_of_look(plan, n))
    return detail::unless_slow_tailed(pairs, plan, at.centre);

  if (!last && plan.noise.has_two_speeds() && static_cast<double>(n) < tuned::two_speeds_pairs)
    return verdict::undecided;
  if (chance_of(worthwhile - at.centre) < tuned::futility / 2) return verdict::not_better;
  const double last_error =
      error * std::sqrt(static_cast<double>(n) / static_cast<double>(plan.max_pairs));
  const bool futile =
      n >= plan.min_pairs && chance_of(tuned::clear * last_error - at.centre) < tuned::futility;
  return last || futile ? verdict::inconclusive : verdict::undecided;
}

}  // namespace pleach
