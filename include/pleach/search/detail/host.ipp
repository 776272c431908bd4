#pragma once

#include <algorithm>
#include <chrono>
#include <pleach/detail/linkage.hpp>
#include <pleach/search/host.hpp>
#include <thread>

namespace pleach {

PLEACH_DETAIL_INLINE void detail::sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

PLEACH_DETAIL_INLINE void host::pause(double seconds) const {
  constexpr double nap = 0.1;
  while (seconds > 0 && !cancelled()) {
    sleep(std::min(seconds, nap));
    seconds -= nap;
  }
}

}  // namespace pleach
