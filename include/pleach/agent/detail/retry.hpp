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

/// Calls `once()`, which returns an `attempt`, until it succeeds or its error is there to stay. It
/// tries again after 1, 2, 4 ... 60 s, with jitter, for as long as `patience_s` lasts.
template <class Try>
result<reply> with_retries(const host& around, double patience_s, std::uint64_t seed, Try once) {
  constexpr double longest_step_s = 60;  // rate limits are counted by the minute
  random_source jitter(seed);
  const double start = around.now();
  for (double step_s = 1; !around.cancelled(); step_s = std::min(2 * step_s, longest_step_s)) {
    attempt<reply> tried = once();
    const double wait_s = std::max(tried.wait_s, step_s * (1 - jitter.uniform() / 4));
    if (tried.outcome || !tried.may_pass || around.now() - start + wait_s > patience_s)
      return std::move(tried.outcome);
    around.pause(wait_s);
  }
  return error{"cancelled"};
}

}  // namespace pleach::detail
