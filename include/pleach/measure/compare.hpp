// Taking the samples of a paired comparison.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <pleach/core/clock.hpp>
#include <pleach/core/random.hpp>
#include <pleach/measure/sequential_rule.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace pleach {
namespace detail {

/// The raw outcome of a comparison.
struct paired_samples {
  std::vector<sample_pair> pairs{};
  pleach::origin origin = origin::measured;
  std::optional<pleach::failure> failure{};
  bool reference_failed = false;          ///< Which side `failure` belongs to.
  pleach::metrics metrics{};              ///< The candidate's medians.
  std::size_t failed_candidate_runs = 0;  ///< Those that were passed over too.
  std::size_t failed_reference_runs = 0;
  std::size_t settle = 0;  ///< As in the plan, at the end.
};

inline sample as_sample(sample s) { return s; }

template <class Number>
  requires std::is_arithmetic_v<Number>
sample as_sample(Number figure) {
  return {.figure = static_cast<double>(figure)};
}

using any_run = std::function<sample(std::uint64_t)>;

/// Sees each run of the candidate, with its seed and the reference's run at that seed, if there was
/// one. A run that is thrown away is not `timed`.
using run_watch =
    std::function<void(const sample& own, const sample* beside, std::uint64_t seed, bool timed)>;

paired_samples compare_runs(const any_run& reference, const any_run& candidate,
                            const comparison_plan& plan, std::uint64_t seed, const any_rule& rule,
                            const clock_function& now, const run_watch& watch = {});

}  // namespace detail

/// Warms both sides up, then takes pairs until `rule` decides, a run fails or `max_pairs` is
/// reached. Each side is called with a seed for its inputs and returns a `double` or a `sample`.
///
/// Both runs of a pair get the same seed, and no two pairs do, so a cached answer gains nothing.
/// Each block is ABBA or BAAB at random: steady drift cancels, and periodic noise favours no side.
/// If a side is slower after a switch than after itself, the pairs are taken again with `settle`.
template <std::invocable<std::uint64_t> Reference, std::invocable<std::uint64_t> Candidate,
          stopping_rule Rule = sequential_rule>
detail::paired_samples compare(Reference&& reference, Candidate&& candidate,
                               const comparison_plan& plan = {}, std::uint64_t seed = 0,
                               const Rule& rule = {},
                               const detail::clock_function& now = detail::steady_seconds) {
  return detail::compare_runs(
      [&](std::uint64_t inputs) { return detail::as_sample(reference(inputs)); },
      [&](std::uint64_t inputs) { return detail::as_sample(candidate(inputs)); }, plan, seed,
      std::cref(rule), now);
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/measure/detail/compare.ipp>
#endif
