#pragma once

#include <chrono>
#include <pleach/core/clock.hpp>
#include <pleach/detail/linkage.hpp>

namespace pleach {

PLEACH_DETAIL_INLINE double detail::steady_seconds() noexcept {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace pleach
