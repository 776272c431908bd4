#pragma once

#include <pleach/detail/linkage.hpp>
#include <pleach/measure/compare.hpp>
#include <pleach/measure/detail/carry_over.hpp>
#include <pleach/measure/sampling/take_sample.hpp>
#include <pleach/measure/statistics/limits.hpp>
#include <pleach/measure/statistics/slow_runs.hpp>
#include <utility>

namespace pleach::detail {

struct pair_taker {
  static constexpr std::size_t most_settle = 7;

  const any_run& reference;
  const any_run& candidate;
  const comparison_plan& plan;
  const clock_function& now;
  const run_watch& watch;
  random_source random;
  std::size_t retries = plan.retries;
  paired_samples out{.settle = plan.settle};
  metric_medians others{};
  carry_over carried{};
  carry_over settled{};  ///< Of the first run after each switch, though it is thrown away.
  std::optional<bool> last_side{};
  verdict found = verdict::undecided;

  paired_samples take(const any_rule& rule) && {
    for (std::size_t i = 0; i < plan.warmup; ++i) {
      if (!run_pair(true, false)) return std::move(out);  // the candidate is the likelier to fail
    }
    while (take_pairs(rule) && out.settle < most_settle && needs_more_settling()) {
      out.pairs.clear();
      others = {};
      carried = {};
    }
    // What the second round did not show again was chance, and later comparisons need not pay for
    // it.
    if (!settled.is_seen(false, 0, plan.noise) && !settled.is_seen(true, 0, plan.noise))
      out.settle = plan.settle;
    out.metrics = others.get();
    return std::move(out);
  }

  bool take_pairs(const any_rule& rule) {
    while (out.pairs.size() < plan.max_pairs) {
      // Even the shortest comparison must have a run of the reference that follows another.
      const bool order = random.chance(0.5) || !last_side;
      if (!run_pair(order, true) || !run_pair(!order, true)) return false;
      found = rule(out.pairs, plan);
      if (found != verdict::undecided) break;
    }
    return true;
  }

  /// A test cares only for a lag that could change its verdict, and a figure for any that would
  /// show.
  bool needs_more_settling() {
    const double gain = std::abs(carried.gain());
    const auto lags = [&](bool of_candidate, double least) {
      return carried.is_seen(of_candidate, least, plan.noise);
    };
    const bool won = found == verdict::better;
    if (plan.fixed ? lags(false, gain * tuned::carry_over_share) ||
                         lags(true, gain * tuned::carry_over_share)
                   : lags(!won, won ? gain / 2 : -carried.gain())) {
      out.settle = 2 * out.settle + 1;
      return true;
    }
    if (out.settle >= plan.trailing || carried.gain() <= 0) return false;
    moments recovered;
    for (std::size_t i = 0; i < plan.trailing; ++i) {
      const sample s = take_sample(reference, random.bits(), now);
      if (!s.failure && 2 * i >= plan.trailing) recovered.add(level_of(s.figure, plan.goal));
    }
    last_side = false;
    if (!carried.is_seen_in(recovered, plan.noise)) return false;
    out.settle = plan.trailing;
    return true;
  }

  std::optional<sample> run(bool is_candidate, std::uint64_t inputs) {
    sample s = take_sample(is_candidate ? candidate : reference, inputs, now);
    const bool is_first = !std::exchange(last_side, is_candidate);
    if (!s.failure && !is_first && s.origin != out.origin) {
      s.failure = failure{.message = "a " + std::string(name(s.origin)) + " figure came after a " +
                                     std::string(name(out.origin)) + " one"};
      is_candidate = true;
    }
    out.failure = s.failure;
    if (!s.failure) {
      out.origin = s.origin;
      return s;
    }
    if (!s.failure->machine_fault)
      ++(is_candidate ? out.failed_candidate_runs : out.failed_reference_runs);
    out.reference_failed = !is_candidate;
    if (is_first) last_side.reset();
    return std::nullopt;
  }

  std::optional<sample> run_settled(bool is_candidate, std::uint64_t inputs, bool timed) {
    const bool switches = last_side != is_candidate;
    for (std::size_t i = 0; timed && switches && i < out.settle; ++i) {
      const std::uint64_t other_inputs = random.bits();
      const auto spare = run(is_candidate, other_inputs);
      if (!spare) return std::nullopt;
      if (i == 0) settled.add(is_candidate, true, level_of(spare->figure, plan.goal));
      if (is_candidate && watch) watch(*spare, nullptr, other_inputs, false);
    }
    auto s = run(is_candidate, inputs);
    if (s && timed) carried.add(is_candidate, switches, level_of(s->figure, plan.goal));
    if (s && timed && out.settle > 0)
      settled.add(is_candidate, false, level_of(s->figure, plan.goal));
    return s;
  }

  bool run_pair(bool candidate_first, bool timed) {
    return passing_over(retries, [&] {
      const std::uint64_t inputs = random.bits();
      const auto first = run_settled(candidate_first, inputs, timed);
      const auto second = first ? run_settled(!candidate_first, inputs, timed) : std::nullopt;
      if (!second) return false;
      const sample& own = candidate_first ? *first : *second;
      const sample& beside = candidate_first ? *second : *first;
      if (watch) watch(own, &beside, inputs, timed);
      if (!timed) return true;
      others.add(own.metrics);
      out.pairs.push_back(
          {beside.figure, own.figure, *beside.wall_s, *own.wall_s, candidate_first});
      return true;
    });
  }
};

PLEACH_DETAIL_INLINE paired_samples compare_runs(const any_run& reference, const any_run& candidate,
                                                 const comparison_plan& plan, std::uint64_t seed,
                                                 const any_rule& rule, const clock_function& now,
                                                 const run_watch& watch) {
  return pair_taker{reference, candidate, plan, now, watch, random_source(seed)}.take(rule);
}

}  // namespace pleach::detail
