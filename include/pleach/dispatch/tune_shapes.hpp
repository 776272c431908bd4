// Tuning one kernel for many shapes at once.
#pragma once

#include <pleach/dispatch/dispatch_table.hpp>
#include <pleach/dispatch/shapes_options.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/space/space.hpp>
#include <type_traits>
#include <vector>

namespace pleach {
namespace detail {

/// With no `critic`, the default one.
result<dispatch_table> tune_any_shapes(any_executor workers, const space& parameters,
                                       const std::vector<weighted_shape>& shapes,
                                       const shapes_options& options,
                                       std::shared_ptr<const any_policies> critic);

}  // namespace detail

/// Finds a configuration for each shape. One model serves all shapes, and each run goes where the
/// weighted total stands to gain most. A choice must pass every gate of a keep on its own shape,
/// and beat the baseline there in fresh pairs.
///
/// The target is one as for a campaign, and reads both sizes and parameters as `state["name"]`;
/// `state.settings("shape")` and `state.settings("parameters")` give them apart. `state.hash()`
/// covers only the parameters, so that shapes can share a build. `target` may also be an executor.
template <class Target>
result<dispatch_table> tune_shapes(Target&& target, const space& parameters,
                                   const std::vector<weighted_shape>& shapes,
                                   const shapes_options& options = {}) {
  return detail::tune_any_shapes(detail::workers_of(target, options.host), parameters, shapes,
                                 options, {});
}

/// The same with a critic of your own, which `max_speedup` then leaves alone.
template <class Target, critic_policy Critic>
result<dispatch_table> tune_shapes(Target&& target, const space& parameters,
                                   const std::vector<weighted_shape>& shapes,
                                   const shapes_options& options, Critic critic) {
  return detail::tune_any_shapes(detail::workers_of(target, options.host), parameters, shapes,
                                 options, detail::erase_critic(std::move(critic)));
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/dispatch/detail/tune_shapes.ipp>
#endif
