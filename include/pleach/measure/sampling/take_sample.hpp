#pragma once

#include <cstdint>
#include <pleach/core/clock.hpp>
#include <pleach/detail/finite.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/measure/sample.hpp>

namespace pleach::detail {

/// Runs a benchmark once, and turns a figure that cannot be real into a failure.
template <class Run>
sample take_sample(Run& run, std::uint64_t seed, const clock_function& now) {
  const double start = now();
  sample taken = run(seed);
  if (!taken.wall_s) taken.wall_s = now() - start;
  if (!taken.failure && !taken.cut_off && !is_positive(taken.figure)) {
    taken.failure = failure{.message = "the benchmark reported " + short_text(taken.figure) +
                                       ", which is not a positive, finite figure"};
  }
  for (const auto& [part, time] : taken.parts) {
    if (!taken.failure && !(is_finite(time) && time >= 0))
      taken.failure = failure{.message = "the benchmark reported " + short_text(time) +
                                         " as the time of " + quote(part)};
  }
  return taken;
}

/// Calls `attempt` until it returns true. Each failure that is passed over uses up one of
/// `retries`.
template <class Attempt>
bool passing_over(std::size_t& retries, Attempt attempt) {
  for (; !attempt(); --retries) {
    if (retries == 0) return false;
  }
  return true;
}

}  // namespace pleach::detail
