// Filling a dispatch table from recorded timings, as if each row had to be measured.
#pragma once

#include <cstddef>
#include <optional>
#include <pleach/dispatch/dispatch_table.hpp>
#include <pleach/dispatch/shapes_options.hpp>
#include <pleach/space/recorded_space.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// What one search of a recorded table with several shapes tried and chose.
struct shapes_replay {
  std::vector<std::size_t> rows{};  ///< In the order evaluated.
  /// The row chosen for each entry of `table`. It need not have been evaluated. None if all of the
  /// shape's rows were, and failed.
  std::vector<std::optional<std::size_t>> choices{};
  /// Its fallback is the best single kernel. Nothing in it was confirmed, so it has no speed-ups.
  dispatch_table table{};
};

/// Evaluates up to `max_trials` rows of `recorded`, whose columns `sizes` give a row's shape. All
/// shapes weigh the same, however long they take. Of the other options, it reads `seed`,
/// `max_kernels` and `prior`.
result<shapes_replay> replay_shapes(const recorded_space& recorded,
                                    const std::vector<std::string>& sizes,
                                    const shapes_options& options = {});

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/dispatch/detail/recorded_shapes.ipp>
#endif
