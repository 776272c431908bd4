// How closely an output agrees with its reference.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <pleach/core/result.hpp>
#include <pleach/detail/finite.hpp>
#include <string>

namespace pleach {

/// How close an output is to its reference, by several measures.
struct agreement {
  double max_abs = 0;      ///< Largest |actual - reference|.
  double max_rel = 0;      ///< Largest |actual - reference| / |reference|, where that is not 0.
  double mean_rel_l1 = 0;  ///< mean |actual - reference| / mean |reference|.
  double bias = 0;         ///< mean (actual - reference) / mean |reference|: sees floor rounding.
  double scale_bias = 0;   ///< The same with each error signed away from 0: sees a wrong scale.
  double pearson = 1;      ///< 1 if the reference is constant, which correlates with nothing.
  double cosine = 1;       ///< 1 if the reference is all zero.
  double scale = 0;        ///< mean |reference|. Where it is 0, the means above are absolute.
};

namespace detail {

/// The largest magnitude, or an error that names the first element that is not finite.
template <class Range>
result<double> peak_of(const Range& values, const std::string& what) {
  double peak = 0;
  for (std::size_t i = 0; i < std::size(values); ++i) {
    const auto x = static_cast<double>(std::data(values)[i]);
    if (!is_finite(x)) return error{what + " is NaN or infinite at element " + std::to_string(i)};
    peak = std::max(peak, std::abs(x));
  }
  return peak;
}

}  // namespace detail

/// Compares two contiguous ranges of numbers. Empty ranges, different sizes, NaN and infinity are
/// errors, because no figure about them would be evidence.
template <class Actual, class Reference>
result<agreement> agreement_of(const Actual& actual, const Reference& reference) {
  const auto n = static_cast<std::size_t>(std::size(reference));
  if (n == 0) return error{"the reference is empty"};
  if (static_cast<std::size_t>(std::size(actual)) != n) {
    return error{"the output has " + std::to_string(std::size(actual)) +
                 " elements, and the reference " + std::to_string(n)};
  }
  const auto actual_peak = detail::peak_of(actual, "the output");
  const auto reference_peak = detail::peak_of(reference, "the reference");
  PLEACH_DETAIL_TRY(actual_peak);
  PLEACH_DETAIL_TRY(reference_peak);

  // Working in units of the peak keeps squares of very large and very small values in range.
  const double peak = std::max(*actual_peak, *reference_peak);
  const double unit = peak > 0 ? peak : 1;
  const auto a_at = [&](std::size_t i) { return static_cast<double>(std::data(actual)[i]) / unit; };
  const auto r_at = [&](std::size_t i) {
    return static_cast<double>(std::data(reference)[i]) / unit;
  };

  agreement out;
  double a_sum = 0, r_sum = 0, r_size = 0, aa = 0, rr = 0, ar = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const double a = a_at(i);
    const double r = r_at(i);
    const double off = a - r;
    out.max_abs = std::max(out.max_abs, std::abs(off) * unit);
    if (r != 0) out.max_rel = std::max(out.max_rel, std::abs(off / r));
    out.mean_rel_l1 += std::abs(off);
    out.bias += off;
    out.scale_bias += r < 0 ? -off : off;
    a_sum += a;
    r_sum += r;
    r_size += std::abs(r);
    aa += a * a;
    rr += r * r;
    ar += a * r;
  }
  const auto count = static_cast<double>(n);
  out.scale = r_size / count * unit;
  const double per = r_size > 0 ? r_size : count / unit;
  out.mean_rel_l1 /= per;
  out.bias /= per;
  out.scale_bias /= per;

  const auto correlation = [](double xy, double xx, double yy) {
    return xx > 0 ? std::clamp(xy / (std::sqrt(xx) * std::sqrt(yy)), -1.0, 1.0) : 0.0;
  };
  if (rr > 0) out.cosine = correlation(ar, aa, rr);
  double a_spread = 0, r_spread = 0, together = 0;
  bool varies = false;
  for (std::size_t i = 0; i < n; ++i) {
    const double a = a_at(i) - a_sum / count;
    const double r = r_at(i) - r_sum / count;
    a_spread += a * a;
    r_spread += r * r;
    together += a * r;
    varies = varies || r_at(i) != r_at(0);
  }
  if (varies && r_spread > 0) out.pearson = correlation(together, a_spread, r_spread);
  return out;
}

}  // namespace pleach
