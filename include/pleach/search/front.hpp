// The trade-off between a campaign's figure and its limited metrics.
#pragma once

#include <pleach/measure/metrics.hpp>
#include <pleach/tree/tree.hpp>
#include <span>
#include <vector>

namespace pleach {
namespace detail {

/// One state of the `pareto_front`.
struct front_point {
  node_id node = 0;
  double speedup = 1;  ///< Over the baseline, from the search's own samples.
  pleach::metrics metrics{};
  bool within_limits = true;
};

}  // namespace detail

/// The measured states that no other beats both in speed and in every limited metric, fastest
/// first. States beyond a limit are included: they show what relaxing it would buy.
std::vector<detail::front_point> pareto_front(const tree& t,
                                              std::span<const detail::metric_limit> limits);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/search/detail/front.ipp>
#endif
