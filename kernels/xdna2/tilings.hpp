// The tilings that are worth trying for a product, and their form in a plan's settings.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "kernels/xdna2/cost_model.hpp"

namespace xdna2 {

inline std::size_t round_up(std::size_t n, std::size_t unit) {
  return (n + unit - 1) / unit * unit;
}

inline gemm_shape padded(const gemm_shape& s, const gemm_tiling& t) {
  return {round_up(s.m, t.m * t.herd_m), round_up(s.k, t.k_l2), round_up(s.n, t.n * t.herd_n)};
}

/// The legal tilings among sizes like those that were measured, by their modelled time.
inline std::multimap<double, gemm_tiling> gemm_tilings(const gemm_shape& s) {
  std::multimap<double, gemm_tiling> legal;
  for (const gemm_method method : {gemm_method::drain, gemm_method::fused_cast}) {
    for (const std::size_t m : {16U, 32U, 64U}) {
      for (std::size_t n = 16; n <= 128; n += 16) {
        for (const std::size_t k : {256U, 192U, 128U, 64U, 32U}) {
          const gemm_tiling t{m, k, 32, n, columns, rows, method};
          if (check_gemm(padded(s, t), t).empty())
            legal.emplace(modelled_us(gemm_launch(padded(s, t), t)), t);
        }
      }
    }
  }
  return legal;
}

/// If none is legal, the smallest, whose check then says why.
inline gemm_tiling best_tiling(const gemm_shape& s) {
  const auto legal = gemm_tilings(s);
  return legal.empty() ? gemm_tiling{} : legal.begin()->second;
}

/// The legal tilings for rows of `k`, from the largest down; or else the smallest alone.
inline std::vector<gemv_tiling> gemv_tilings(std::size_t k) {
  std::vector<gemv_tiling> legal;
  for (std::size_t at_once = 16; at_once > 0; at_once /= 2) {
    const gemv_tiling t{std::max<std::size_t>(at_once, 2), at_once};
    if (at_once == 1 || check_gemv(t.m * t.herd, round_up(k, 64), t).empty()) legal.push_back(t);
  }
  return legal;
}

inline gemv_tiling gemv_tiling_for(std::size_t k) { return gemv_tilings(k).front(); }

inline std::string setting_of(const gemm_tiling& t) {
  return fmt::format("{} {} {} {} {}", t.m, t.k_l2, t.k_l1, t.n, static_cast<int>(t.method));
}

inline std::string setting_of(const gemv_tiling& t) { return fmt::format("{} {}", t.m, t.m_input); }

inline gemm_tiling gemm_tiling_from(const std::string& setting) {
  gemm_tiling t;
  int method = 0;
  std::istringstream(setting) >> t.m >> t.k_l2 >> t.k_l1 >> t.n >> method;
  require(std::min({t.m, t.k_l2, t.k_l1, t.n}) > 0 ? "" : "'" + setting + "' is no GEMM tiling");
  t.method = method == 0 ? gemm_method::drain : gemm_method::fused_cast;
  return t;
}

inline gemv_tiling gemv_tiling_from(const std::string& setting) {
  gemv_tiling t;
  std::istringstream(setting) >> t.m >> t.m_input;
  require(std::min(t.m, t.m_input) > 0 ? "" : "'" + setting + "' is no GEMV tiling");
  return t;
}

}  // namespace xdna2
