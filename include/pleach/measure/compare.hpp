// Taking the samples of a paired comparison.
#pragma once

#include <pleach/measure/detail/take_sample.hpp>
#include <pleach/measure/detail/limits.hpp>
#include <functional>
#include <concepts>
#include <cstdint>
#include <optional>
#include <pleach/core/clock.hpp>
#include <pleach/core/random.hpp>
#include <pleach/detail/finite.hpp>
#include <pleach/measure/sequential_rule.hpp>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace pleach {

/// The raw outcome of a comparison.
struct paired_samples {
  std::vector<sample_pair> pairs{};
  pleach::origin origin = origin::measured;
  std::string workload{};  ///< The candidate's.
  std::optional<pleach::failure> failure{};
  bool reference_failed = false;          ///< Which side `failure` belongs to.
  pleach::metrics metrics{};              ///< The candidate's medians.
  std::size_t failed_candidate_runs = 0;  ///< Those that were passed over too.
  std::size_t failed_reference_runs = 0;
};

namespace detail {

inline sample as_sample(sample s) { return s; }

template <class Number>
  requires std::is_arithmetic_v<Number>
sample as_sample(Number figure) {
  return {.figure = static_cast<double>(figure)};
}

using any_run = std::function<sample(std::uint64_t)>;

inline paired_samples compare_runs(const any_run& reference, const any_run& candidate, const comparison_plan& plan, std::uint64_t seed, const any_rule& rule, const clock_function& now) {
  paired_samples out;
  random_source random(seed);
  bool first_sample = true;
  metric_medians others;
  bool warm = false;
  const auto run_side = [&](bool is_candidate, std::uint64_t inputs, sample_pair& pair) {
    sample s = is_candidate ? take_sample(candidate, inputs, now)
                            : take_sample(reference, inputs, now);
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

}  // namespace detail

/// Warms both sides up, then takes pairs until `rule` decides, a run fails or `max_pairs` is
/// reached. Each side is called with a seed for its inputs and returns a `double` or a `sample`.
///
/// Both runs of a pair get the same seed, and no two pairs do, so a cached answer gains nothing.
/// Each block is ABBA or BAAB at random: steady drift cancels, and periodic noise favours no side.
template <std::invocable<std::uint64_t> Reference, std::invocable<std::uint64_t> Candidate,
          stopping_rule Rule = sequential_rule>
paired_samples compare(Reference&& reference, Candidate&& candidate,
                       const comparison_plan& plan = {}, std::uint64_t seed = 0,
                       const Rule& rule = {}, const clock_function& now = steady_seconds) {
  return detail::compare_runs([&](std::uint64_t inputs) { return detail::as_sample(reference(inputs)); },
      [&](std::uint64_t inputs) { return detail::as_sample(candidate(inputs)); }, plan, seed, std::cref(rule), now);
}

}  // namespace pleach
