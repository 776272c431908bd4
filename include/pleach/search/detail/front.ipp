#pragma once

#include <algorithm>
#include <cmath>
#include <pleach/detail/linkage.hpp>
#include <pleach/measure/statistics/limits.hpp>
#include <pleach/search/front.hpp>
#include <span>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::vector<detail::front_point> pareto_front(
    const tree& t, std::span<const detail::metric_limit> limits) {
  std::vector<detail::front_point> all;
  for (const node& n : t) {
    const bool sound = n.speedup && n.status != node_status::crashed && t.sound(n.parent);
    const auto reported = [&](const detail::metric_limit& l) { return n.metrics.contains(l.name); };
    if ((!sound && n.id != tree::root) || !std::all_of(limits.begin(), limits.end(), reported))
      continue;
    all.push_back({.node = n.id,
                   .speedup = sound ? std::exp(t[n.parent].level) * n.speedup->value : 1,
                   .metrics = n.metrics,
                   .within_limits = !detail::worst_breach(limits, n.metrics)});
  }
  std::sort(all.begin(), all.end(), [](const detail::front_point& a, const detail::front_point& b) {
    return a.speedup != b.speedup ? a.speedup > b.speedup : a.node < b.node;
  });
  const auto no_worse = [&](const detail::front_point& a, const detail::front_point& b) {
    return std::all_of(limits.begin(), limits.end(), [&](const detail::metric_limit& l) {
      const double x = a.metrics.at(l.name);
      const double y = b.metrics.at(l.name);
      return l.max && l.min ? a.within_limits || !b.within_limits : l.max ? x <= y : x >= y;
    });
  };
  std::vector<detail::front_point> kept;
  for (detail::front_point& p : all) {
    std::erase_if(kept, [&](const detail::front_point& k) {
      return k.speedup == p.speedup && no_worse(p, k) && !no_worse(k, p);
    });
    if (std::none_of(kept.begin(), kept.end(),
                     [&](const detail::front_point& k) { return no_worse(k, p); }))
      kept.push_back(std::move(p));
  }
  return kept;
}

}  // namespace pleach
