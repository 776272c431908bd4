// A modelled kernel whose best settings depend on its shape.
#pragma once

#include <cmath>
#include <cstddef>
#include <pleach/core/random.hpp>
#include <pleach/dispatch/tune_shapes.hpp>
#include <vector>

namespace test {

/// Its best `tile` is m / 8, within the values that there are, and its best `unroll` is 4.
struct tiled_kernel {
  double noise = 0;
  pleach::random_source random{1};
  std::size_t runs = 0;

  static pleach::space space() {
    return {{"tile", {1, 2, 4, 8, 16, 32, 64}}, {"unroll", {1, 2, 4, 8}}, {"order", {"ij", "ji"}}};
  }

  static std::vector<pleach::weighted_shape> shapes() {
    std::vector<pleach::weighted_shape> all;
    for (const int m : {16, 32, 64, 128, 256, 512}) all.push_back({{{"m", m}}, 512.0 / m});
    return all;
  }

  static double time(const pleach::configuration& sizes, const pleach::configuration& c) {
    return sizes["m"] * (1 + 0.25 * std::abs(std::log2(8 * c["tile"] / sizes["m"]))) *
           (1 + 0.2 * std::abs(std::log2(c["unroll"] / 4))) * (c["order"] == "ij" ? 1.3 : 1);
  }

  /// The weighted total of a table's choices, over that of its fallback.
  static double true_speedup(const pleach::dispatch_table& table) {
    double before = 0;
    double after = 0;
    for (const pleach::dispatch_table::entry& e : table.entries) {
      before += e.shape.weight * time(e.shape.sizes, table.kernels[0]);
      after += e.shape.weight * time(e.shape.sizes, table.kernels[e.kernel]);
    }
    return before / after;
  }

  pleach::sample measure(const pleach::state& s) {
    ++runs;
    return {.figure = time(s.settings("shape"), s.settings("parameters")) *
                      std::exp(noise * random.normal()),
            .origin = pleach::origin::modelled};
  }
};

}  // namespace test
