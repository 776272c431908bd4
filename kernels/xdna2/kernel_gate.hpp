// What one kernel is given, and held to, on the functional model and on a device alike.
#pragma once

#include <cstddef>
#include <pleach/core/random.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <string_view>
#include <vector>

#include "kernels/xdna2/model/numbers.hpp"

namespace xdna2 {

/// Normal values that are exact in bf16, so that only the kernel's own error is seen.
inline std::vector<float> draw_operand(pleach::random_source& random, std::size_t size,
                                       double deviation = 1, double mean = 0) {
  std::vector<float> x(size);
  for (float& v : x) v = bfloat16(static_cast<float>(mean + deviation * random.normal()));
  return x;
}

/// A GEMM's errors are spread evenly. Elsewhere a few elements are far larger than the mean.
inline pleach::numerical_gate gate_of(std::string_view kernel) {
  return {.of_scale = kernel == "gemm" ? 0.08 : 0.3,
          .bias = kernel == "gemm" ? 5e-3 : 2e-3,
          .precision = pleach::precision::bf16};
}

}  // namespace xdna2
