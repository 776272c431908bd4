#pragma once

#include <cstddef>
#include <cstdint>
#include <pleach/detail/linkage.hpp>
#include <pleach/measure/compare.hpp>
#include <pleach/measure/detail/limits.hpp>
#include <pleach/measure/detail/take_sample.hpp>
#include <string>
#include <utility>

namespace pleach::detail {

PLEACH_DETAIL_INLINE paired_samples compare_runs(const any_run& reference, const any_run& candidate,
                                                 const comparison_plan& plan, std::uint64_t seed,
                                                 const any_rule& rule, const clock_function& now) {
  paired_samples out;
  random_source random(seed);
  bool first_sample = true;
  metric_medians others;
  bool warm = false;
  const auto run_side = [&](bool is_candidate, std::uint64_t inputs, sample_pair& pair) {
    sample s =
        is_candidate ? take_sample(candidate, inputs, now) : take_sample(reference, inputs, now);
    if (!s.failure && !std::exchange(first_sample, false) && s.origin != out.origin) {
      s.failure = failure{.message = "a " + std::string(name(s.origin)) + " figure came after a " +
                                     std::string(name(out.origin)) + " one"};
      is_candidate = true;
    }
    if (s.failure) {
      if (!s.failure->machine_fault)
        ++(is_candidate ? out.failed_candidate_runs : out.failed_reference_runs);
      out.failure = std::move(s.failure);
      out.reference_failed = !is_candidate;
      return false;
    }
    out.origin = s.origin;
    if (is_candidate) out.workload = std::move(s.workload);
    if (is_candidate && warm) others.add(s.metrics);
    (is_candidate ? pair.candidate : pair.reference) = s.figure;
    (is_candidate ? pair.candidate_wall_s : pair.reference_wall_s) = s.wall_s.value_or(0);
    return true;
  };
  std::size_t retries = plan.retries;
  const auto run_pair = [&](bool candidate_first, bool counts) {
    sample_pair pair{.candidate_first = candidate_first};
    for (;;) {
      const std::uint64_t inputs = random.bits();
      if (run_side(candidate_first, inputs, pair) && run_side(!candidate_first, inputs, pair))
        break;
      if (retries-- == 0) return false;
      out.failure.reset();
    }
    if (counts) out.pairs.push_back(pair);
    return true;
  };

  for (std::size_t i = 0; i < plan.warmup; ++i) {
    if (!run_pair(true, false)) return out;  // the candidate first: it is the likelier to fail
  }
  warm = true;
  while (out.pairs.size() < plan.max_pairs) {
    const bool order = random.chance(0.5);
    if (!run_pair(order, true) || !run_pair(!order, true)) break;
    if (rule(out.pairs, plan) != verdict::undecided) break;
  }
  out.metrics = others.get();
  return out;
}

}  // namespace pleach::detail
