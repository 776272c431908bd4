// What a study says of a tool, beyond any one trajectory.
#pragma once

#include <cstddef>
#include <pleach/core/estimate.hpp>
#include <pleach/study/design.hpp>
#include <string>

namespace pleach {

/// A tool's Banzhaf value over all trajectories, in which each kernel counts alike.
struct study_effect {
  std::string model{};
  std::string tool{};
  rung metric = rung::pass;
  bool late_less_early = false;  ///< Not the value, but how much larger it is in late generations.
  std::size_t kernels = 0;       ///< If 1, the intervals speak of that kernel's programs alone.
  estimate effect{};
  estimate simultaneous{};  ///< Its interval holds together with those of all other effects.
};

}  // namespace pleach
