// The time of a tiled matrix product on a GPU. examples/hip/README.md has its limits.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace hip_kernels {

/// `batch` products of m by k with k by n.
struct gemm_problem {
  double batch = 1;
  double m = 1;
  double n = 1;
  double k = 1;
};

/// A block makes `m` by `n` of the result, from slices of this `depth`. With a `split`, that many
/// blocks share each tile's sum.
struct gemm_tiling {
  double m = 128;
  double n = 128;
  double depth = 32;
  double split = 1;
  double stages =
      2;  ///< Slices in LDS at once. With one, nothing is loaded while the block computes.
};

/// What the maker publishes, and the sizes of the numbers.
struct gemm_device {
  double units = 304;        ///< Compute units.
  double lds_bytes = 65536;  ///< Of one.
  double cache_bytes = 0;    ///< Of the last level.
  double input_bytes = 2;
  double output_bytes = 2;
};

/// What is fitted to measured times.
struct gemm_rates {
  double launch_us = 0;
  double unit_flops = 0;    ///< Of one compute unit, in a microsecond, as are the next three.
  double feed_bytes = 0;    ///< From the caches to one unit.
  double store_bytes = 0;   ///< From one unit.
  double memory_bytes = 0;  ///< Between the caches and memory.
  double slice_us = 0;      ///< From asking for a slice to having it in LDS.
  double reduction_us = 0;  ///< The further launch that a split needs.

  [[nodiscard]] std::array<double*, 7> all() {
    return {&launch_us,    &unit_flops, &feed_bytes,  &store_bytes,
            &memory_bytes, &slice_us,   &reduction_us};
  }
};

struct gemm_model {
  gemm_device device{};
  gemm_rates rates{};

  [[nodiscard]] double microseconds(const gemm_problem& p, const gemm_tiling& t) const {
    // Edge tiles cost as much as whole ones, and a last round as much as a full one.
    const double blocks = p.batch * std::ceil(p.m / t.m) * std::ceil(p.n / t.n) * t.split;
    const double rounds = std::ceil(blocks / device.units);
    const double slices = std::ceil(p.k / t.split / t.depth);

    // The blocks that a unit holds at once hide each other's waits.
    const double slice_bytes = (t.m + t.n) * t.depth * device.input_bytes;
    const double resident = std::clamp(std::floor(device.lds_bytes / (t.stages * slice_bytes)), 1.0,
                                       std::min(rounds, most_resident));
    const double work_us =
        overlapped(2 * t.m * t.n * t.depth / rates.unit_flops, slice_bytes / rates.feed_bytes);
    const double wait_us = rates.slice_us / resident;
    const double slice_us = t.stages > 1 ? overlapped(work_us, wait_us) : work_us + wait_us;
    const double result_bytes = t.split > 1 ? partial_sum_bytes : device.output_bytes;
    const double block_us =
        wait_us + slices * slice_us + t.m * t.n * result_bytes / rates.store_bytes;

    const double busy_us =
        overlapped(rounds * block_us, traffic_bytes(p, t, blocks) / rates.memory_bytes);
    const double partial_bytes = t.split * p.batch * p.m * p.n * partial_sum_bytes;
    const double reduce_us =
        t.split > 1 ? rates.reduction_us + 2 * partial_bytes / rates.memory_bytes : 0;
    return rates.launch_us + busy_us + reduce_us;
  }

  /// With the best of the tilings that a vendor's library has.
  [[nodiscard]] double best_microseconds(const gemm_problem& p) const {
    double least = HUGE_VAL;
    for (const double m : {16, 32, 64, 128, 256}) {
      for (const double n : {16, 32, 64, 128, 256}) {
        // The deepest slices of which LDS holds two.
        const double room = device.lds_bytes / 2 / ((m + n) * device.input_bytes);
        const double depth = std::min(std::exp2(std::floor(std::log2(room))), deepest_slice);
        for (const double split : {1, 2, 4, 8, 16})
          least =
              std::min(least, microseconds(p, {.m = m, .n = n, .depth = depth, .split = split}));
      }
    }
    return least;
  }

 private:
  static constexpr double most_resident = 4;  ///< Registers allow about this many blocks.
  static constexpr double partial_sum_bytes = 4;
  static constexpr double deepest_slice = 256;

  /// Two things that run at once take longer than the longer one, as neither keeps perfect step.
  static double overlapped(double a, double b) { return std::sqrt(a * a + b * b); }

  /// Each number crosses once. What of the inputs does not fit the cache is read again by every
  /// round of blocks, which stand in a square.
  [[nodiscard]] double traffic_bytes(const gemm_problem& p, const gemm_tiling& t,
                                     double blocks) const {
    const double inputs = (p.m + p.n) * p.k * device.input_bytes;
    const double by_rounds =
        2 * blocks * std::sqrt(t.m * t.n / device.units) * p.k / t.split * device.input_bytes;
    const double missed = std::max(0.0, 1 - device.cache_bytes / inputs);
    return p.batch * (inputs + p.m * p.n * device.output_bytes) +
           missed * std::max(0.0, by_rounds - p.batch * inputs);
  }
};

}  // namespace hip_kernels
