// The referee's stopping rule. A campaign asks only whether a candidate is better; a verdict must
// also tell a loss from no difference, and give its size.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/detail/tuned.hpp>
#include <pleach/measure/sequential_rule.hpp>
#include <pleach/measure/statistics/paired_statistics.hpp>
#include <pleach/referee/verdict.hpp>
#include <pleach/search/options.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// The pairs or, if that at least halves the error, each side's best run in each block of them. On
/// a crowded machine most runs are held up, by any amount, and the few that are not are alike.
inline std::vector<sample_pair> steadiest(std::span<const sample_pair> pairs, goal aim) {
  constexpr std::size_t block = 16, least_blocks = 12;
  std::vector<sample_pair> all(pairs.begin(), pairs.end());
  if (pairs.size() < block * least_blocks || tail_of(pairs, aim).is_convincing()) return all;
  const auto better = [&](double a, double b) {
    return aim == goal::min ? std::min(a, b) : std::max(a, b);
  };
  std::vector<sample_pair> bests;
  for (std::size_t i = 0; i < pairs.size() - pairs.size() % block; ++i) {
    if (i % block == 0) bests.push_back(pairs[i]);
    bests.back().reference = better(bests.back().reference, pairs[i].reference);
    bests.back().candidate = better(bests.back().candidate, pairs[i].candidate);
  }
  return 2 * log_speedup(bests, aim).error < log_speedup(all, aim).error ? bests : all;
}

/// A group-sequential Student's test against `min_gain` on either side, and a test of equivalence.
/// It looks each time that the pairs have doubled. The last look has half of `alpha`, and the
/// others share the rest, so a program that is unchanged is called faster or slower with a chance
/// of at most `alpha`.
class two_sided_rule {
 public:
  explicit two_sided_rule(const campaign_options& asked)
      : alpha_(asked.measurement.alpha),
        first_look_(asked.measurement.final_pairs),
        least_pairs_(asked.max_time_s ? asked.measurement.min_pairs : asked.measurement.max_pairs),
        time_s_(asked.max_time_s.value_or(tuned::verdict_s)) {}

  /// The options of the jobs that this rule stops, in which only a limit that was given holds.
  static campaign_options lengthened(campaign_options asked) {
    measurement_options& m = asked.measurement;
    if (m.max_pairs == measurement_options{}.max_pairs) m.max_pairs = m.final_pairs << doublings;
    asked.max_time_s.reset();
    return asked;
  }

  /// None while more pairs are due.
  [[nodiscard]] std::optional<change_verdict::kind> verdict_on(std::span<const sample_pair> pairs,
                                                               const comparison_plan& plan) const {
    const std::size_t n = pairs.size();
    double spent_s = 0;
    for (const sample_pair& p : pairs) spent_s += p.reference_wall_s + p.candidate_wall_s;
    const bool last = n >= plan.max_pairs || (spent_s >= time_s_ && n >= least_pairs_);
    if (!last && (n % first_look_ != 0 || !std::has_single_bit(n / first_look_))) return {};

    const location at = log_speedup(steadiest(pairs, plan.goal), plan.goal);
    const double least = std::max(std::log1p(plan.min_gain), 1e-9);
    const double error = std::max(at.error, 1e-12);  // a target may have no noise at all
    // A campaign marks its second test by a stricter level. But here the first was a whole test
    // too.
    const double alpha = plan.alpha < alpha_ ? tuned::agreeing_alpha : alpha_;
    const double level = alpha / 4 / (last ? 1 : static_cast<double>(doublings + 1));
    if (student_tail((std::abs(at.centre) - least) / error, at.freedom) < level) {
      // Rare slow runs could undo a small gain, and a few pairs may have met none.
      const bool too_few =
          !last && n < least_pairs_ && static_cast<double>(n) * at.centre < tuned::pairs_per_gain;
      if (at.centre > 0 && too_few) return {};
      return at.centre > 0 ? change_verdict::kind::faster : change_verdict::kind::slower;
    }
    const double margin = std::exp(std::max(least, tuned::least_shift));
    if (const estimate e = as_speedup(at); e.above(1 / margin) && e.below(margin))
      return change_verdict::kind::same;
    return last ? std::optional(change_verdict::kind::inconclusive) : std::nullopt;
  }

  verdict operator()(std::span<const sample_pair> pairs, const comparison_plan& plan) const {
    if (plan.fixed) return sequential_rule{}(pairs, plan);
    const auto found = verdict_on(pairs, plan);
    if (!found) return verdict::undecided;
    if (found == change_verdict::kind::inconclusive) return verdict::inconclusive;
    return found == change_verdict::kind::faster ? verdict::better : verdict::not_better;
  }

 private:
  static constexpr std::size_t doublings = 6;

  double alpha_;
  std::size_t first_look_;
  std::size_t least_pairs_;  ///< Before time can run out.
  double time_s_;
};

}  // namespace pleach::detail
