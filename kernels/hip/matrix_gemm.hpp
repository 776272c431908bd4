// The GEMM for the matrix cores as a kernel to tune: its space, its launch and its reference.
#pragma once

#include <cstddef>
#include <pleach/hip/kernel_target.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/cpu/vectorised.hpp"
#include "kernels/hip/gemm_model.hpp"

namespace hip_kernels {

/// Whether it has the instructions that matrix_gemm.hip uses.
inline bool has_matrix_cores(std::string_view architecture) {
  return architecture == "gfx908" || architecture == "gfx90a" ||
         architecture.starts_with("gfx94") || architecture.starts_with("gfx95");
}

/// The points that fit an architecture. Each first value is that of a plain port.
inline pleach::space matrix_space(std::string_view architecture) {
  const bool is_cdna4 = architecture.starts_with("gfx95");
  pleach::space all{
      {"MFMA", {16, 32}},
      {"LANE_K", is_cdna4 ? std::vector<pleach::value>{4, 8} : std::vector<pleach::value>{4}},
      {"WAVES_M", {2, 1}},
      {"WAVES_N", {2, 1}},
      {"WM", {1, 2, 4}},
      {"WN", {1, 2, 4}},
      {"BK", {32, 64}},
      {"STAGES", {1, 2}},
      {"SPLIT_K", {1, 2, 4, 8}}};
  all.require("WM * WN * MFMA * MFMA // 64 <= 128");  // sums in a lane's registers
  all.require("STAGES * (WAVES_M * WM + WAVES_N * WN) * MFMA * 2 * (BK + LANE_K) <= " +
              std::to_string(is_cdna4 ? 160 << 10 : 64 << 10));  // bytes of LDS
  return all;
}

inline gemm_tiling matrix_tiling(const pleach::configuration& c) {
  return {.m = c["WAVES_M"] * c["WM"] * c["MFMA"],
          .n = c["WAVES_N"] * c["WN"] * c["MFMA"],
          .depth = c["BK"],
          .split = c["SPLIT_K"],
          .stages = c["STAGES"]};
}

/// For shapes of m, n and k.
inline pleach::hip::kernel_spec matrix_spec(const std::string& source,
                                            std::string_view architecture) {
  using pleach::configuration;
  using pleach::hip::argument;
  using element = pleach::hip::argument::element;
  using pleach::hip::geometry;
  const auto size = [](const configuration& c, const char* name) {
    return c[name].as<std::size_t>();
  };
  return {.source = {.name = "matrix_gemm", .text = source},
          .space = matrix_space(architecture),
          .launch =
              [](const configuration& c) {
                const gemm_tiling t = matrix_tiling(c);
                return geometry{
                    .grid = {geometry::cover(c["n"], t.n), geometry::cover(c["m"], t.m),
                             c["SPLIT_K"].as<unsigned>()},
                    .block = {64 * c["WAVES_M"].as<unsigned>() * c["WAVES_N"].as<unsigned>(), 1, 1},
                    .lds_bytes = static_cast<unsigned>(t.stages * (t.m + t.n) * 2 *
                                                       (t.depth + c["LANE_K"]))};
              },
          .arguments =
              [size](const configuration& s, pleach::random_source& random) {
                return std::vector<argument>{
                    argument::random(size(s, "m") * size(s, "k"), random, element::f16),
                    argument::random(size(s, "n") * size(s, "k"), random, element::f16),
                    argument::random(size(s, "m") * size(s, "n"), random, element::f32,
                                     argument::use::in_out),
                    s["m"].as<int>(),
                    s["n"].as<int>(),
                    s["k"].as<int>()};
              },
          .reference =
              [size](const configuration& s, const std::vector<argument>& given) {
                std::vector<float> y(size(s, "m") * size(s, "n"));
                cpu::linear_by_rows<cpu::vector_ops>(
                    given[0].values(), {size(s, "n"), size(s, "k"), given[1].values()}, y);
                cpu::add(given[2].values(), y);
                return y;
              }};
}

/// The gate on a small shape that has whole and ragged blocks each way, and more slices than there
/// are stages. `aligned` chooses between the kernel's two ways to load.
template <class Device>
pleach::check_result check_matrix_gemm(Device& on, const std::string& source,
                                       pleach::configuration settings, bool aligned) {
  const gemm_tiling t = matrix_tiling(settings);
  pleach::hip::kernel_spec spec = matrix_spec(source, on.architecture());
  spec.shapes = {{{{"m", t.m + 3}, {"n", t.n + 5}, {"k", 2 * t.depth + (aligned ? 8 : 11)}}}};
  // The split is the grid's, and no macro, so all splits can share a build.
  spec.launch = [launch = spec.launch, split = t.split](pleach::configuration c) {
    c.set("SPLIT_K", split);
    return launch(c);
  };
  settings.set("SPLIT_K", {});
  const pleach::state s({{.key = spec.source.name, .payload = settings}});
  return pleach::hip::kernel_target(std::move(spec), on).check(s);
}

/// Empty if it passes.
inline std::string fault_in(const pleach::check_result& found) {
  if (found.failure) return found.failure->message + "\n" + found.failure->log;
  return found.gate && found.gate->pass ? "" : found.gate.value().reason;
}

}  // namespace hip_kernels
