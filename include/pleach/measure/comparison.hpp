// What a paired comparison is asked, and what it answers.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <pleach/core/estimate.hpp>
#include <pleach/core/result.hpp>
#include <pleach/measure/sample.hpp>
#include <span>

namespace pleach {

/// The terms of one comparison. Pairs come in blocks of two, one in each order.
struct comparison_plan {
  pleach::goal goal = goal::min;
  std::size_t warmup = 1;     ///< Runs of each side that are thrown away.
  std::size_t min_pairs = 4;  ///< Before anything is called better.
  std::size_t max_pairs = 24;
  /// The chance that a candidate which is no better is called better, over all looks at the pairs.
  double alpha = 0.01;
  /// A smaller relative gain is not worth keeping, however sure it is.
  double min_gain = 0.005;
  /// Takes all `max_pairs`, so that the interval is not biased by the decision to stop.
  bool fixed = false;
  /// How many failed runs are passed over, each with its pair, before one fails the comparison.
  std::size_t retries = 0;
  detail::machine_noise noise{};
  /// A gain of g is erased if one run in 4 / g takes five times as long. So a small gain is called
  /// better only after about 1 / g pairs, but no more than this many are asked for.
  std::size_t tail_pairs = 0;
  /// The look that is meant to decide, and has most of `alpha`, by its pairs. 0 is the last.
  std::size_t main_look = 0;
  /// Runs that are thrown away after each switch from one side to the other. The comparison raises
  /// it by itself if a run is slower after a switch.
  std::size_t settle = 0;
  /// Further runs of the reference after a gain, which show whether it is slow to recover.
  std::size_t trailing = 0;

  result<> validate() const;
};

/// What a stopping rule says of the pairs so far. `undecided` asks for another.
enum class verdict : std::uint8_t { undecided, better, not_better, inconclusive };
constexpr auto names_of(verdict /*tag*/) {
  return std::array{"undecided", "better", "not_better", "inconclusive"};
}

/// Looks at the pairs so far. `undecided` asks for two more.
template <class R>
concept stopping_rule =
    requires(const R& rule, std::span<const sample_pair> pairs, const comparison_plan& plan) {
      { rule(pairs, plan) } -> std::same_as<verdict>;
    };

namespace detail {

using any_rule = std::function<verdict(std::span<const sample_pair>, const comparison_plan&)>;

}  // namespace detail

/// The candidate's speed-up: the trimmed geometric mean over the pairs, with its interval.
/// A second speed of the machine is taken out, and a slow tail of the candidate's own is counted.
estimate speedup_of(std::span<const sample_pair> pairs, goal aim);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/measure/detail/comparison.ipp>
#endif
