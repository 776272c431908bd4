// What a study says of a tool, beyond any one trajectory.
#pragma once

#include <cstddef>
#include <optional>
#include <pleach/core/estimate.hpp>
#include <pleach/study/design.hpp>
#include <string>

namespace pleach::detail {

/// A tool's Banzhaf value over all trajectories, in which each kernel counts alike.
struct study_effect {
  std::string model{};
  std::string tool{};
  rung metric = rung::pass;
  bool late_less_early = false;  ///< Not the value, but how much larger it is in late generations.
  std::size_t kernels = 0;       ///< If 1, the intervals speak of that kernel's programs alone.
  estimate effect{};
  estimate simultaneous{};  ///< Its interval holds together with those of all other effects.
  /// What `study_options::width` needs: so many more programs in all, spread as these are. None if
  /// the kernels differ too much for any number to do.
  std::optional<std::size_t> more_programs{};
  /// Or else so many more kernels, each with as many programs. None if there is only one.
  std::optional<std::size_t> more_kernels{};
};

}  // namespace pleach::detail
