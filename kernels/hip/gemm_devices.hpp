// The GEMM model's constants for each GPU and type of number.
#pragma once

#include <array>
#include <cstdint>
#include <pleach/core/result.hpp>
#include <string>
#include <string_view>

#include "kernels/hip/gemm_model.hpp"

namespace hip_kernels {

/// What AMD publishes of an architecture's largest part.
struct gpu_facts {
  std::string_view architecture;
  double units;
  double gigahertz;
  double lds_kib;
  double cache_mib;
  double memory_tb_s;
  std::array<double, 3> flops_per_clock;  ///< Of a unit's matrix cores, by `gemm_types`.
};

struct gemm_type {
  std::string_view name;
  double input_bytes;
  double output_bytes;
};

inline constexpr std::array<gemm_type, 3> gemm_types{
    {{"bf16", 2, 2}, {"a8w8", 1, 2}, {"f32", 4, 4}}};

/// MI100, MI210, MI300X and MI355X.
inline constexpr std::array<gpu_facts, 4> known_gpus{
    {{"gfx908", 120, 1.5, 64, 8, 1.2, {512, 1024, 256}},
     {"gfx90a", 104, 1.7, 64, 8, 1.6, {1024, 1024, 256}},
     {"gfx942", 304, 2.1, 64, 256, 5.3, {2048, 4096, 256}},
     {"gfx950", 256, 2.4, 160, 256, 8, {4096, 8192, 256}}}};

/// From `pleach-hip calibrate`, on the times that benchmarks/README.md names.
struct gemm_calibration {
  std::string_view architecture;
  std::string_view type;
  gemm_rates rates;
};

inline constexpr std::array<gemm_calibration, 3> gemm_calibrations{
    {{"gfx942", "bf16", {4, 1.95e6, 7.375e4, 4.466e4, 3.363e6, 0.3079, 1.602}},
     {"gfx942", "a8w8", {3.363, 3.047e6, 9.282e4, 2.468e4, 1.855e6, 0.4033, 2.505}},
     {"gfx90a", "f32", {38.67, 2.901e5, 1.551e5, 3.798e4, 1.167e6, 0.2492, 3.059}}}};

/// From the published peaks, and round figures for the rest. A fit starts here.
inline pleach::result<gemm_model> published_model(std::string_view architecture,
                                                  std::string_view type) {
  const auto* const gpu =
      std::find_if(known_gpus.begin(), known_gpus.end(), [&](const gpu_facts& g) {
        return g.architecture == architecture.substr(0, architecture.find(':'));
      });
  if (gpu == known_gpus.end())
    return pleach::error{"the model knows gfx908, gfx90a, gfx942 and gfx950, and not '" +
                         std::string(architecture) + "'"};
  for (std::size_t i = 0; i < gemm_types.size(); ++i) {
    if (gemm_types[i].name != type) continue;
    const double clocks = 1e3 * gpu->gigahertz;  // in a microsecond
    return gemm_model{.device = {.units = gpu->units,
                                 .lds_bytes = gpu->lds_kib * 0x1p10,
                                 .cache_bytes = gpu->cache_mib * 0x1p20,
                                 .input_bytes = gemm_types[i].input_bytes,
                                 .output_bytes = gemm_types[i].output_bytes},
                      .rates = {.launch_us = 4,
                                .unit_flops = gpu->flops_per_clock[i] * clocks,
                                .feed_bytes = 64 * clocks,
                                .store_bytes = 32 * clocks,
                                .memory_bytes = 1e6 * gpu->memory_tb_s,
                                .slice_us = 0.5,
                                .reduction_us = 3}};
  }
  return pleach::error{"the model knows the types bf16, a8w8 and f32, and not '" +
                       std::string(type) + "'"};
}

struct device_model {
  gemm_model model{};
  bool calibrated = false;
};

/// Fitted where there were times to fit it to, and otherwise as published.
inline pleach::result<device_model> model_of(std::string_view architecture, std::string_view type) {
  const auto published = published_model(architecture, type);
  if (!published) return published.error();
  for (const gemm_calibration& c : gemm_calibrations) {
    if (c.architecture == architecture.substr(0, architecture.find(':')) && c.type == type)
      return device_model{.model = {published->device, c.rates}, .calibrated = true};
  }
  return device_model{.model = *published};
}

}  // namespace hip_kernels
