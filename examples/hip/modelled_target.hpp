// The GEMM for the matrix cores as a target, where there is no GPU.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "kernels/hip/matrix_gemm.hpp"

namespace hip_kernels {

/// The host would take hours over a real shape. So a configuration is compiled and checked there on
/// a small one, and `gemm_model` gives its time on the real one.
template <class Device>
class modelled_target {
 public:
  modelled_target(Device& host, std::string source, gemm_model model)
      : host_(&host), source_(std::move(source)), model_(model) {
    model_.device.output_bytes = 2 * sizeof(float);  // each result is read, and written
  }

  pleach::check_result check(const pleach::state& s) {
    const bool aligned = s["k"].as<std::int64_t>() % s["LANE_K"].as<std::int64_t>() == 0;
    const auto [at, added] = verdicts_.try_emplace({s.hash(), aligned});
    if (added) at->second = check_matrix_gemm(*host_, source_, s.settings("parameters"), aligned);
    return at->second;
  }

  [[nodiscard]] pleach::sample measure(const pleach::state& s) const {
    const gemm_problem problem{.m = s["m"], .n = s["n"], .k = s["k"]};
    return {.figure = model_.microseconds(problem, matrix_tiling(s.settings())),
            .origin = pleach::origin::modelled};
  }

 private:
  Device* host_;
  std::string source_;
  gemm_model model_;
  std::map<std::pair<std::uint64_t, bool>, pleach::check_result> verdicts_;
};

}  // namespace hip_kernels
