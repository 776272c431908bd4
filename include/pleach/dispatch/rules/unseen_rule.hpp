// The rule for shapes that were never tuned. dispatch_header.hpp writes the same as C++ source.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/core/configuration.hpp>
#include <vector>

namespace pleach::detail {

/// Sizes act by ratios. Unlike the logarithm, this one takes 0 too.
inline double size_scale(double size) { return std::asinh(size); }

/// What a different name, such as another layout, adds to the square of a distance. It is about as
/// much as a size that is 20 times another.
inline constexpr double name_gap = 9;

inline double squared_distance(const configuration& tuned, const configuration& sizes) {
  double sum = 0;
  for (const setting& size : tuned) {
    const value& other = sizes[size.name];
    if (size.value.is_number() && other.is_number()) {
      sum += std::pow(size_scale(size.value) - size_scale(other), 2);
    } else if (size.value != other) {
      sum += name_gap;
    }
  }
  return sum;
}

/// The distance at which `likeness` has fallen by the factor e, apart from what all shapes share.
inline constexpr double likeness_length = 4;

/// The covariance of a kernel's speed on two shapes. The rule is kriging with it, so unlike a vote
/// of the nearest shapes it does not count a cluster twice, and it follows a trend.
inline double likeness(const configuration& tuned, const configuration& sizes) {
  return 1 + std::exp(-std::sqrt(squared_distance(tuned, sizes)) / likeness_length);
}

/// The place of the largest. `scores` must not be empty.
inline std::size_t winner_of(const std::vector<double>& scores) {
  return static_cast<std::size_t>(std::max_element(scores.begin(), scores.end()) - scores.begin());
}

}  // namespace pleach::detail
