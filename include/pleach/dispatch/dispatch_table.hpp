// A choice of kernel for each shape, and a rule for the shapes that were never tuned.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <pleach/core/estimate.hpp>
#include <pleach/dispatch/weighted_shape.hpp>
#include <pleach/search/summary.hpp>
#include <string>
#include <vector>

namespace pleach {

/// What `tune_shapes` finds.
struct dispatch_table {
  /// One shape's row of a `dispatch_table`.
  struct entry {
    weighted_shape shape{};
    std::size_t kernel = 0;  ///< Its place among the table's kernels.
    std::size_t trials = 0;  ///< The configurations that ran on this shape.
    /// Over the fallback, from fresh pairs. None if the choice is the fallback.
    std::optional<estimate> speedup{};
    std::optional<double> fallback_figure{};
    std::string note{};  ///< Why it keeps the fallback, if it does.
    /// What it adds to the score of each of the table's `general` kernels, on a shape like itself.
    std::vector<double> votes{};
    bool confirmed = false;  ///< As in a `summary`,
    std::size_t checks = 0;  ///< and so is this.
  };

  std::vector<configuration> kernels{};  ///< The first is the fallback.
  std::vector<entry> entries{};
  /// A value of each parameter's widest type, so that an exported type is the same whatever wins.
  configuration prototype{};
  /// The kernels among which `nearest` chooses: each is some shape's choice, every tuned shape
  /// allows them, and none saw them fail.
  std::vector<std::size_t> general{};

  std::optional<estimate> speedup{};  ///< Of the weighted total, over the fallback's.
  /// With `max_kernels`: the weighted total over what it would be without that limit.
  std::optional<estimate> limit_cost{};
  /// The fraction of its best speed that a shape gets from `nearest` when it is left out of the
  /// table, on average. It is modelled.
  std::optional<double> unseen_fraction{};

  pleach::origin origin = origin::measured;
  std::string metric = "figure";
  bool checked = false;  ///< Whether the choices passed a check.
  stop_reason stop = stop_reason::trials;
  std::string note{};        ///< All of `notes` as one text.
  std::string provenance{};  ///< Such as the device and the compiler. Every export carries it.
  bool confirmed = false;    ///< As in a `summary`, for the weighted total.
  std::vector<std::string> notes{};
  std::vector<std::string> constraints{};  ///< As in `shapes_options`,
  std::function<bool(const configuration& sizes, const configuration& settings)>
      allows{};  ///< and so is this.

  /// The choice for a shape that was tuned, and the fallback for any other.
  [[nodiscard]] const configuration& at(const configuration& sizes) const;

  /// The same, but another shape gets the kernel that does best on the tuned shapes around it,
  /// of those that the constraints allow. That kernel has not been checked on it. Raises if `sizes`
  /// lacks a size.
  [[nodiscard]] const configuration& nearest(const configuration& sizes) const;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/dispatch/detail/dispatch_table.ipp>
#endif
