// How closely an output agrees with its reference.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <pleach/core/result.hpp>
#include <pleach/detail/finite.hpp>
#include <string>

namespace pleach::detail {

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

/// The largest finite magnitude, or an error that names the first NaN or infinity. An infinity
/// that both have, as in a masked place, is no error.
template <class Actual, class Reference>
result<double> peak_of(const Actual& actual, const Reference& reference) {
  double peak = 0;
  for (std::size_t i = 0; i < static_cast<std::size_t>(std::size(reference)); ++i) {
    const auto a = static_cast<double>(std::data(actual)[i]);
    const auto r = static_cast<double>(std::data(reference)[i]);
    constexpr std::uint64_t infinity = 0x7ffULL << 53U;  // less its sign, even under -ffast-math
    const auto bits = std::bit_cast<std::uint64_t>(r);
    if (bits << 1U == infinity && bits == std::bit_cast<std::uint64_t>(a)) continue;
    if (!is_finite(a) || !is_finite(r))
      return error{(is_finite(a) ? "the reference" : "the output") +
                   (" is NaN or infinite at element " + std::to_string(i))};
    peak = std::max({peak, std::abs(a), std::abs(r)});
  }
  return peak;
}

/// Compares two contiguous ranges of numbers. Empty ranges, different sizes, NaN and an infinity on
/// one side are errors, because no figure about them would be evidence. Equal infinities are left
/// out.
template <class Actual, class Reference>
result<agreement> agreement_of(const Actual& actual, const Reference& reference) {
  const auto n = static_cast<std::size_t>(std::size(reference));
  if (n == 0) return error{"the reference is empty"};
  if (static_cast<std::size_t>(std::size(actual)) != n) {
    return error{"the output has " + std::to_string(std::size(actual)) +
                 " elements, and the reference " + std::to_string(n)};
  }
  const auto peak = detail::peak_of(actual, reference);
  PLEACH_DETAIL_TRY(peak);

  // Working in units of the peak keeps squares of very large and very small values in range.
  const double unit = *peak > 0 ? *peak : 1;
  const auto a_at = [&](std::size_t i) { return static_cast<double>(std::data(actual)[i]) / unit; };
  const auto r_at = [&](std::size_t i) {
    return static_cast<double>(std::data(reference)[i]) / unit;
  };

  agreement out;
  double a_sum = 0, r_sum = 0, r_size = 0, aa = 0, rr = 0, ar = 0, count = 0;
  double r_least = 1, r_most = -1;
  for (std::size_t i = 0; i < n; ++i) {
    const double a = a_at(i), r = r_at(i);
    if (!detail::is_finite(r)) continue;
    ++count;
    r_least = std::min(r_least, r);
    r_most = std::max(r_most, r);
    const double off = a - r;
    out.max_abs = std::max(out.max_abs, std::abs(static_cast<double>(std::data(actual)[i]) -
                                                 static_cast<double>(std::data(reference)[i])));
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
  if (count == 0) return out;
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
  for (std::size_t i = 0; i < n; ++i) {
    if (!detail::is_finite(r_at(i))) continue;
    const double a = a_at(i) - a_sum / count;
    const double r = r_at(i) - r_sum / count;
    a_spread += a * a;
    r_spread += r * r;
    together += a * r;
  }
  if (r_least < r_most && r_spread > 0) out.pearson = correlation(together, a_spread, r_spread);
  return out;
}

}  // namespace pleach::detail
