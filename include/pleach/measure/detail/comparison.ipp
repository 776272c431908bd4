#pragma once

#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/measure/comparison.hpp>
#include <pleach/measure/statistics/paired_statistics.hpp>
#include <span>
#include <string>

namespace pleach {

PLEACH_DETAIL_INLINE result<> comparison_plan::validate() const {
  const auto bad = [](const std::string& field, double v, const std::string& rule) {
    return error{field + " is " + detail::short_text(v) + ", but must be " + rule};
  };
  const auto most = static_cast<double>(max_pairs);
  if (min_pairs < 2) return bad("min_pairs", static_cast<double>(min_pairs), "at least 2");
  if (max_pairs < min_pairs) return bad("max_pairs", most, "at least min_pairs");
  if (max_pairs % 2 != 0) return bad("max_pairs", most, "even, to balance the order");
  if (!(alpha > 0 && alpha < 0.5)) return bad("alpha", alpha, "between 0 and 0.5");
  if (!(min_gain >= 0)) return bad("min_gain", min_gain, "at least 0");
  return {};
}

PLEACH_DETAIL_INLINE estimate speedup_of(std::span<const sample_pair> pairs, goal aim) {
  return detail::as_speedup(detail::log_speedup(pairs, aim));
}

}  // namespace pleach
