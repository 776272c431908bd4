// Tuning one kernel for many shapes at once.
#pragma once

#include <pleach/dispatch/dispatch_table.hpp>
#include <pleach/dispatch/shapes_options.hpp>
#include <pleach/search/detail/any_target.hpp>
#include <pleach/space/space.hpp>
#include <type_traits>
#include <vector>

namespace pleach {
namespace detail {

result<dispatch_table> tune_any_shapes(const any_target& target, const space& parameters,
                                       const std::vector<weighted_shape>& shapes,
                                       const shapes_options& options);

}  // namespace detail

/// Finds a configuration for each shape. One model serves all shapes, and each run goes where the
/// weighted total stands to gain most. A choice must pass the target's check on its own shape, and
/// beat the baseline there in fresh pairs.
///
/// The target is one as for a campaign, and reads both sizes and parameters as `state["name"]`;
/// `state.settings("shape")` and `state.settings("parameters")` give them apart. `state.hash()`
/// covers only the parameters, so that shapes can share a build.
template <class Target>
result<dispatch_table> tune_shapes(Target&& target, const space& parameters,
                                   const std::vector<weighted_shape>& shapes,
                                   const shapes_options& options = {}) {
  return detail::tune_any_shapes(detail::full_target<std::remove_reference_t<Target>>(target),
                                 parameters, shapes, options);
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/dispatch/detail/tune_shapes.ipp>
#endif
