// One kernel at one shape, as the IRON templates in work/iron/ take it. A broken rule throws.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "kernels/xdna2/tilings.hpp"

namespace xdna2 {

using extents = std::vector<std::size_t>;

/// An array that crosses between the host and the device. The host pads it with zeros.
struct operand {
  std::string name;
  extents shape, padded;

  [[nodiscard]] std::size_t size() const {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
  }
};

struct design {
  std::string kernel;
  extents shape;
  std::vector<operand> inputs;
  operand output;
  bool bf16_output = true;
  std::map<std::string, std::string> constants{};  ///< The template's, as Python.
  std::map<std::string, std::size_t> tiles{};      ///< In the plan's words, which are mlir-air's.
  launch work{};

  [[nodiscard]] std::string name() const {
    return fmt::format("{} {}", kernel, fmt::join(shape, "x"));
  }
};

inline constexpr float exported_epsilon = 1e-5F;

/// The plan's rules, with the stack of gemm.py and the strides of its shims.
inline std::string check_exported(const gemm_shape& s, const gemm_tiling& t) {
  constexpr std::size_t stack = 4096;
  const gemm_shape p = padded(s, t);
  if (p.k > 2 * shim_dma.max_stride_words)
    return "K must be at most 2,097,152, the shim's largest stride";
  return check_gemm(p, t, stack);
}

/// The one that is modelled to be fastest. If none is legal, the smallest, whose check says why.
inline gemm_tiling best_exported_tiling(const gemm_shape& s) {
  for (const auto& [unused, t] : gemm_tilings(s)) {
    if (check_exported(s, t).empty()) return t;
  }
  return {};
}

/// A method with a cast launch is exported without it, in FP32.
inline design gemm_design(const gemm_shape& s, const gemm_tiling& t) {
  require(check_exported(s, t));
  const gemm_shape p = padded(s, t);
  const bool drains = t.method == gemm_method::drain;
  gemm_tiling exported = t;
  if (!drains)
    exported = {t.m, t.k_l2, t.k_l1, t.n, t.herd_m, t.herd_n, gemm_method::external, true};
  return {.kernel = "gemm",
          .shape = {s.m, s.k, s.n},
          .inputs = {{"a", {s.m, s.k}, {p.m, p.k}}, {"b", {s.k, s.n}, {p.k, p.n}}},
          .output = {"c", {s.m, s.n}, {p.m, p.n}},
          .bf16_output = drains,
          .constants = {{"M", fmt::to_string(p.m)},
                        {"K", fmt::to_string(p.k)},
                        {"N", fmt::to_string(p.n)},
                        {"TILE_M", fmt::to_string(t.m)},
                        {"TILE_N", fmt::to_string(t.n)},
                        {"TILE_K_L2", fmt::to_string(t.k_l2)},
                        {"TILE_K_L1", fmt::to_string(t.k_l1)},
                        {"BF16_OUTPUT", drains ? "True" : "False"}},
          .tiles = {{"tile_m", t.m},
                    {"tile_k_l2", t.k_l2},
                    {"tile_k_l1", t.k_l1},
                    {"tile_n", t.n},
                    {"herd_x", t.herd_m},
                    {"herd_y", t.herd_n}},
          .work = gemm_launch(p, exported)};
}

/// Rows go straight from the shim to a core, so `tile_m` has no counterpart.
inline design gemv_design(std::size_t m, std::size_t k, const gemv_tiling& t) {
  constexpr std::size_t outputs = 32;  // that a core sends at once
  const std::size_t rows_held = round_up(m, t.herd * outputs), length = round_up(k, 64);
  require(check_gemv(rows_held, length, t));
  const bool doubled =
      check_l1(default_stack, {4 * t.m_input * length, 2 * length, 6 * outputs}).empty();
  return {.kernel = "gemv",
          .shape = {m, k},
          .inputs = {{"w", {m, k}, {rows_held, length}}, {"x", {k}, {length}}},
          .output = {"y", {m}, {rows_held}},
          .constants = {{"M", fmt::to_string(rows_held)},
                        {"K", fmt::to_string(length)},
                        {"M_INPUT", fmt::to_string(t.m_input)},
                        {"COLUMNS", fmt::to_string(t.herd)},
                        {"DEPTH", doubled ? "2" : "1"}},
          .tiles = {{"tile_m", t.m}, {"m_input", t.m_input}, {"herd_x", t.herd}},
          .work = gemv_launch(rows_held, length)};
}

inline design rmsnorm_design(std::size_t height, std::size_t width) {
  require(divides(32, width) ? "" : "the width must be a multiple of 32");
  require(check_l1(default_stack, {6 * width}));  // a row, the gain and the result
  const extents whole{round_up(height, columns), width};
  return {.kernel = "rmsnorm",
          .shape = {height, width},
          .inputs = {{"x", {height, width}, whole}, {"gain", {width}, {width}}},
          .output = {"y", {height, width}, whole},
          .constants = {{"ROWS", fmt::to_string(whole[0])},
                        {"WIDTH", fmt::to_string(width)},
                        {"EPSILON", fmt::to_string(exported_epsilon)},
                        {"DEPTH", check_l1(default_stack, {10 * width}).empty() ? "2" : "1"}},
          .tiles = {{"herd_x", columns}},
          .work = stream_launch("rmsnorm", whole[0] * width)};
}

inline design swiglu_design(std::size_t height, std::size_t width) {
  const std::size_t size = round_up(height * width, std::size_t{32} * columns);
  std::size_t length = 2048;
  while (!divides(length, size / columns)) length -= 32;
  const extents flat{height * width};
  return {.kernel = "swiglu",
          .shape = {height, width},
          .inputs = {{"gate", flat, {size}}, {"up", flat, {size}}},
          .output = {"y", flat, {size}},
          .constants = {{"SIZE", fmt::to_string(size)}, {"LENGTH", fmt::to_string(length)}},
          .tiles = {{"herd_x", columns}},
          .work = stream_launch("silu_mul", size)};
}

}  // namespace xdna2
