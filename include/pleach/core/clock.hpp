#pragma once

#include <functional>
#include <utility>

namespace pleach {
namespace detail {

/// Seconds since any fixed moment. Tests and simulations pass their own.
using clock_function = std::function<double()>;

/// The default clock: `std::chrono::steady_clock`.
double steady_seconds() noexcept;

}  // namespace detail

/// The wall time of one call, in seconds.
template <class Function>
double seconds_of(Function&& function) {
  const double start = detail::steady_seconds();
  std::forward<Function>(function)();
  return detail::steady_seconds() - start;
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/core/detail/clock.ipp>
#endif
