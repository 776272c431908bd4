// Profilers write their tables of copies and of API calls with the header of their table of
// kernels.
#pragma once

#include <algorithm>
#include <array>
#include <pleach/detail/text.hpp>
#include <string_view>

namespace pleach::detail {

/// A copy, or a whole domain of a summary.
inline bool is_no_kernel(std::string_view name) {
  constexpr std::array starts{"CopyHostTo",     "CopyDeviceTo",    "async-copy",
                              "MEMORY_",        "HOST_TO_",        "DEVICE_TO_",
                              "SCRATCH_MEMORY", "KERNEL_DISPATCH", "[CUDA mem"};
  const bool plain = name.find_first_of("(<") == std::string_view::npos;
  return plain && (name.ends_with("_API") || name == "FillBuffer" ||
                   std::any_of(starts.begin(), starts.end(),
                               [&](const char* start) { return name.starts_with(start); }));
}

/// Such as hipMemcpy. A user's kernel may be named so too, so only a table of nothing else tells.
inline bool looks_like_api_call(std::string_view name) {
  if (!std::all_of(name.begin(), name.end(), is_word)) return false;
  if (name.starts_with("__hip") || name.starts_with("hsa_")) return true;
  if (name.find("Kernel_") != std::string_view::npos) return false;  // RCCL's own kernels
  constexpr std::array<std::string_view, 6> libraries{"hip",   "cuda",   "nccl",
                                                      "roctx", "rocDec", "rocJpeg"};
  return std::any_of(libraries.begin(), libraries.end(), [&](std::string_view start) {
    return name.size() > start.size() && name.starts_with(start) &&
           lower(name[start.size()]) != name[start.size()];
  });
}

}  // namespace pleach::detail
