#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/agent/model.hpp>
#include <pleach/core/random.hpp>
#include <pleach/search/host.hpp>
#include <utility>

namespace pleach::detail {

template <class T>
struct attempt {
  result<T> outcome;
  bool may_pass = false;  ///< The error is of a kind that goes away.
  double wait_s = 0;      ///< At least this long, says the server.
};

/// Calls `once()`, which returns an `attempt`, until it succeeds or its error is there to stay.
/// `next_wait(failures, least_s)` gives the seconds before the next call, or none to give up.
template <class Try, class NextWait>
auto retry(const host& around, Try once, NextWait next_wait) -> decltype(once().outcome) {
  for (std::size_t failures = 1;; ++failures) {
    if (around.cancelled()) return error{"cancelled"};
    auto tried = once();
    if (tried.outcome || !tried.may_pass) return std::move(tried.outcome);
    const std::optional<double> wait_s = next_wait(failures, tried.wait_s);
    if (!wait_s) return std::move(tried.outcome);
    around.pause(*wait_s);
  }
}

/// Tries again after 1, 2, 4 ... 60 s, with jitter, for as long as `patience_s` lasts.
template <class Try>
result<reply> with_retries(const host& around, double patience_s, std::uint64_t seed, Try once) {
  constexpr double longest_step_s = 60;  // rate limits are counted by the minute
  random_source jitter(seed);
  const double start = around.now();
  double step_s = 1;
  return retry(around, once,
               [&](std::size_t /*failures*/, double least_s) -> std::optional<double> {
                 const double wait_s = std::max(least_s, step_s * (1 - jitter.uniform() / 4));
                 step_s = std::min(2 * step_s, longest_step_s);
                 if (around.now() - start + wait_s > patience_s) return std::nullopt;
                 return wait_s;
               });
}

}  // namespace pleach::detail
