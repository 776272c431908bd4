// What a profiler's file says, whichever profiler wrote it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/measure/profile.hpp>
#include <string>
#include <vector>

namespace pleach {

/// What was read from a profiler's file.
struct kernel_times {
  /// One kernel's row of a profile.
  struct kernel {
    std::string name{};
    /// Both are absent where the profiler gives only shares.
    std::optional<std::uint64_t> calls{};
    std::optional<std::uint64_t> total_ns{};
    double share = 0;
  };

  std::string format{};
  std::vector<kernel> kernels{};        ///< Largest first. The shares sum to 1.
  std::vector<std::string> warnings{};  ///< What was skipped or looks wrong, and why.

  /// For a target's `profile`. All but the `most` largest kernels count as "other".
  [[nodiscard]] pleach::profile profile(std::size_t most = 1000) const {
    std::vector<bottleneck> shares;
    for (const kernel& k : kernels) {
      if (shares.size() <= most) shares.push_back({shares.size() < most ? k.name : "other"});
      shares.back().share += k.share;
    }
    return pleach::profile(shares);
  }
};

}  // namespace pleach
