// The subcommands of `pleach-hip`. Each returns its exit status.
#pragma once

#include <cstddef>
#include <optional>
#include <pleach/core/result.hpp>
#include <string>

namespace hip_kernels {

struct arguments {
  std::string dir = "hip-run";
  std::string architecture = "gfx90a";
  std::string audit;
  std::optional<std::size_t> trials;
  bool host = false;
  bool json = false;

  std::string kernel = "matrix_gemm";
  std::string shapes;
  std::optional<std::size_t> max_kernels;

  std::string rows;
  std::string type = "bf16";
};

/// With no subcommand: the decoder's kernels through gated stages, a search and attribution.
pleach::result<int> port(const arguments& a);

/// A dispatch table for one kernel.
pleach::result<int> shapes(const arguments& a);

pleach::result<int> predict(const arguments& a);
pleach::result<int> calibrate(const arguments& a);

}  // namespace hip_kernels
