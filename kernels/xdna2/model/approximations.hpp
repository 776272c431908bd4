// What the hardware's `exp2` and `tanh` give. AMD publishes their errors and not their methods, so
// these are the simplest functions with those errors.
#pragma once

#include <algorithm>
#include <cmath>

#include "numbers.hpp"

namespace xdna2 {

/// A straight line between powers of two, which is 6.1% too high at worst. An argument beyond 1
/// keeps only 8 bits, which brings that to 49% on [-100, 0].
inline bfloat16 rough_exp2(float x) {
  if (std::isnan(x)) return x;
  x = std::clamp(x, -200.0F, 200.0F);
  if (std::abs(x) >= 1) {
    const float step = std::ldexp(1.0F, std::ilogb(x) - 7);
    x = std::trunc(x / step) * step;
  }
  const float whole = std::floor(x);
  return {std::ldexp(1 + (x - whole), static_cast<int>(whole)), aie::rounding_mode::floor};
}

/// The argument itself up to 0.5, a straight line from there to the true value at 0.8, and 1
/// from 3.
inline bfloat16 rough_tanh(float x) {
  const float size = std::abs(x);
  if (size <= 0.5F) return x;
  if (size >= 3) return std::copysign(1.0F, x);
  if (size < 0.8F) return std::copysign(std::lerp(0.5F, std::tanh(0.8F), (size - 0.5F) / 0.3F), x);
  return std::tanh(x);
}

}  // namespace xdna2
