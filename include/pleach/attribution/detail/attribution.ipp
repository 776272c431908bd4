#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/attribution/attribution.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/statistics.hpp>

namespace pleach {

PLEACH_DETAIL_INLINE const attribution::pair_terms& attribution::pair(std::size_t a,
                                                                      std::size_t b) const {
  const std::size_t i = std::min(a, b);
  const std::size_t j = std::max(a, b);
  if (i == j || j >= players.size()) detail::raise("a pair is two different players of the game");
  return pairs[i * (2 * players.size() - i - 1) / 2 + j - i - 1];
}

PLEACH_DETAIL_INLINE std::optional<std::size_t> more_units_for(const estimate& e, double units,
                                                               double width) {
  if (!e.low || !e.high || units < 2 || !(width > 0)) return std::nullopt;
  const auto factor = [](double n) {
    return detail::student_quantile(0.025, static_cast<std::size_t>(n) - 1) / std::sqrt(n);
  };
  const double now_wide = 2 * std::max(*e.high - e.value, e.value - *e.low);  // one end may be cut
  const auto enough = [&, now = factor(units)](double more) {
    return now_wide * factor(units + more) <= width * now;
  };
  double too_few = -1;
  double plenty = 1e12;
  while (plenty - too_few > 1) {
    const double middle = std::floor((too_few + plenty) / 2);
    (enough(middle) ? plenty : too_few) = middle;
  }
  return static_cast<std::size_t>(plenty);
}

}  // namespace pleach
