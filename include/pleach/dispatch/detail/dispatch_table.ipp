#pragma once

#include <algorithm>
#include <cstddef>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/dispatch_table.hpp>
#include <pleach/dispatch/rules/shape_rules.hpp>
#include <pleach/dispatch/rules/unseen_rule.hpp>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE const configuration& dispatch_table::at(const configuration& sizes) const {
  const auto tuned =
      std::find_if(entries.begin(), entries.end(),
                   [&](const dispatch_table::entry& e) { return e.shape.sizes == sizes; });
  return kernels.at(tuned != entries.end() ? tuned->kernel : 0);
}

PLEACH_DETAIL_INLINE const configuration& dispatch_table::nearest(
    const configuration& sizes) const {
  const bool is_tuned =
      std::any_of(entries.begin(), entries.end(),
                  [&](const dispatch_table::entry& e) { return e.shape.sizes == sizes; });
  if (is_tuned || general.empty()) return at(sizes);
  std::vector<double> scores(general.size());
  for (const dispatch_table::entry& e : entries) {
    const double likeness = detail::likeness(e.shape.sizes, sizes);
    for (std::size_t k = 0; k < scores.size(); ++k) scores[k] += likeness * e.votes.at(k);
  }
  const detail::shape_rules rules = detail::shape_rules::parse(constraints).value();
  std::optional<std::size_t> best;
  for (std::size_t k = 0; k < scores.size(); ++k) {
    const configuration& kernel = kernels.at(general[k]);
    const bool allowed = rules.allow(sizes, kernel) && (!allows || allows(sizes, kernel));
    if (allowed && (!best || scores[k] > scores[*best])) best = k;
  }
  return kernels.at(best ? general[*best] : 0);
}

}  // namespace pleach
