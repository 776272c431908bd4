// Winners as C++ source, by architecture and shape, so that production needs no tuner.
#pragma once

#include <pleach/core/configuration.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::hip {
namespace detail {

/// One kernel's best settings for each architecture and shape.
struct tuned_kernel {
  struct winner {
    std::string architecture{};
    configuration sizes{};  ///< The same names for all winners of a kernel, with whole numbers.
    configuration settings{};
  };

  std::string name{};
  configuration fallback{};
  std::vector<winner> winners{};
};

}  // namespace detail

/// For each kernel, a struct `k_NAME_settings` and a `constexpr` function `k_NAME(architecture,
/// sizes...)`, in the namespace `tuned`. It gives the fallback for anything that was not tuned.
std::string tuned_header(const std::vector<detail::tuned_kernel>& kernels,
                         std::string_view provenance);

}  // namespace pleach::hip

#ifndef PLEACH_COMPILED
#include <pleach/hip/detail/tuned_header.ipp>
#endif
