#pragma once

#include <atomic>
#include <functional>
#include <pleach/core/clock.hpp>
#include <string>

namespace pleach {
namespace detail {

void sleep_for(double seconds);

}  // namespace detail

/// All that the core takes from the program around it.
struct host {
  detail::clock_function now = detail::steady_seconds;
  std::function<void(double)> sleep = detail::sleep_for;
  /// Set the flag, from any thread or a signal handler, to stop before the next sample.
  const std::atomic<bool>* cancel = nullptr;
  /// Names the node or the device. A figure from one place is never compared with another's.
  std::string place{};

  [[nodiscard]] bool cancelled() const noexcept { return cancel != nullptr && cancel->load(); }

  /// Sleeps, but wakes soon after cancellation.
  void pause(double seconds) const;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/search/detail/host.ipp>
#endif
