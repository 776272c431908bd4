// Fitting a campaign's credit into its time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/credit/credit_options.hpp>
#include <pleach/search/summary.hpp>

namespace pleach::detail {

inline std::size_t default_subsets(std::size_t changes) {
  return std::max<std::size_t>(64, 6 * changes);
}

/// The pairs of a comparison that decides whether a change can go.
inline std::size_t deciding_pairs(const credit_options& o, bool hurried) {
  return hurried ? 2 * o.pairs : std::max<std::size_t>(12, 3 * o.pairs);
}

/// What is left of the options when time is short. A value that the user set stays.
inline credit_options hurried(credit_options o) {
  if (o.pairs == credit_options{}.pairs) o.pairs = 2;
  if (o.warmup == credit_options{}.warmup) o.warmup = 0;
  return o;
}

/// Modelled from a campaign's costs, in seconds.
struct credit_time {
  double least_s = 0;  ///< In a hurry: the baseline, and the best state less each change.
  double whole_s = 0;

  credit_time(const state& best, const credit_options& o, const work_costs& costs) {
    std::size_t changes = 0;
    for (const action& a : best.actions())
      changes += best.has_parameters(a.key) ? a.payload.size() : 1;
    if (changes == 0) return;
    // A subset is taken to lie half way between the best state and the baseline, by ratio.
    const double pair_s = costs.run_s + std::sqrt(costs.run_s * costs.baseline_run_s);
    const auto subset_s = [&](std::size_t pairs) {
      return costs.prepare_s + static_cast<double>(pairs) * pair_s;
    };
    const auto n = static_cast<double>(changes);
    const credit_options quick = hurried(o);
    const double subsets =
        std::min(std::exp2(n), static_cast<double>(o.budget.value_or(default_subsets(changes))));
    least_s = std::min(n + 1, subsets - 1) * subset_s(deciding_pairs(quick, true) + quick.warmup);
    whole_s = (n + 1) * subset_s(deciding_pairs(o, false) + o.warmup) +
              std::max(subsets - n - 2, 0.0) * subset_s(o.pairs + o.warmup);
  }
};

}  // namespace pleach::detail
