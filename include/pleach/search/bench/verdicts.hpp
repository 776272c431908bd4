// What a job's result says against its subject, whichever planner asked for it.
#pragma once

#include <pleach/measure/statistics/limits.hpp>
#include <pleach/measure/statistics/paired_statistics.hpp>
#include <pleach/search/detail/any_policies.hpp>
#include <pleach/search/detail/job_facts.hpp>

namespace pleach::detail {

/// In bytes. A finding is one line of a table or a prompt.
inline constexpr std::size_t max_finding = 300;

/// The critic's account of a failure. A target that blames the machine is believed.
inline explanation explain(const any_policies& policies, const failure& f, const node& failed,
                           const tree& t) {
  explanation found = policies.diagnose(f, failed, t)
                          .value_or(explanation{.diagnosis = {.cause = cause::unknown,
                                                              .finding = f.message,
                                                              .signature = hash_text(f.message)}});
  if (f.machine_fault && !blames_machine(found.diagnosis.cause))
    found.diagnosis.cause = cause::machine;
  found.diagnosis.finding = clip(found.diagnosis.finding, max_finding);
  return found;
}

/// Whether a failure that says nothing of the subject has come often enough to give up.
inline bool is_last_attempt(std::size_t failed, std::size_t max_attempts, cause why) {
  return failed >= max_attempts || why == cause::hardware;
}

/// The limit that the runs miss, if any.
inline std::optional<breach> breach_in(const job_result& r, std::span<const metric_limit> limits) {
  if (!has_samples(r)) return std::nullopt;
  auto broken = worst_breach(limits, r.metrics);
  if (!broken && !r.breach.empty()) broken = {.reason = r.breach, .excess = 1.01};
  return broken;
}

/// The gate or the guard that a result without a failure fails, if any.
inline std::optional<diagnosis> objection_to(const job_result& r, const conditions& baseline,
                                             std::span<const metric_limit> limits) {
  if (r.gate && !r.gate->pass)
    return {{cause::inaccurate, "it fails its check: " + r.gate->reason}};
  if (r.cut_off_s) return {{cause::slower, "it was cut off as far too slow"}};
  const ruling guarded = evidence_guard::compare(baseline, r.conditions, has_samples(r));
  if (guarded.says != ruling::type::approve) return {{cause::vetoed, guarded.reason}};
  if (const auto broken = breach_in(r, limits)) return {{cause::over_limit, broken->reason}};
  return std::nullopt;
}

/// Two pairs alone give an interval too wide to be of use, so they draw on earlier runs' `noise`.
inline estimate final_speedup(std::span<const sample_pair> pairs, goal aim,
                              const machine_noise& noise) {
  const bool few = static_cast<double>(pairs.size()) < tuned::small_sample;
  return as_speedup(log_speedup(pairs, aim, few ? noise : machine_noise{}));
}

/// A final measurement also refuses a state that it shows to be slower.
inline std::optional<diagnosis> objection_to(const estimate& speedup) {
  if (!speedup.below(1)) return std::nullopt;
  return {{cause::slower, "it is slower, at " + factor_text(speedup.value)}};
}

/// A qualifying job, cut down to what a resume needs before it repeats that job's result.
inline void shorten_to_recheck(job& work) {
  work.kind = job_kind::final;
  work.plan.warmup = work.plan.trailing = 0;
  work.plan.min_pairs = work.plan.max_pairs = 2;
  work.qualify = {.checks = 1, .any_accuracy = work.qualify && work.qualify->any_accuracy};
}

/// Whether a recheck leaves it to a whole measurement to say what holds now: if its figures differ
/// from the `stored` ones, or if its few runs miss an allowance.
inline bool needs_measuring_again(std::span<const sample_pair> stored, const job_result& recheck,
                                  goal aim) {
  if (recheck.gate && !recheck.gate->pass) return recheck.gate->used.has_value();
  const auto differ = [](const std::vector<double>& then, const std::vector<double>& now,
                         double slack) {
    moments spread;
    for (const double x : then) spread.add(x);
    const double reach = slack + 3 * std::sqrt(spread.variance());
    return std::none_of(now.begin(), now.end(),
                        [&](double x) { return std::abs(x - median(then)) <= reach; });
  };
  // A machine's speed changes from day to day by more than a ratio does.
  return !recheck.breach.empty() ||
         differ(log_speedups(stored, aim), log_speedups(recheck.pairs, aim), 0.01) ||
         differ(levels_of(stored, &sample_pair::reference, aim),
                levels_of(recheck.pairs, &sample_pair::reference, aim), 0.1);
}

}  // namespace pleach::detail
