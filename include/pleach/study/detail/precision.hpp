// How wide an effect's interval is, and how wide it would be in a larger study.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/attribution/intervals/cells.hpp>
#include <pleach/detail/statistics.hpp>

namespace pleach::detail {

/// An effect's variance in two parts. More programs shrink only the first, and more kernels both.
struct effect_variance {
  double of_programs = 0;
  double of_kernels = 0;
  double freedom = 1;
  std::size_t programs = 0;
  std::size_t kernels = 1;

  [[nodiscard]] spread total() const {
    return {.variance = of_programs + of_kernels, .freedom = freedom};
  }

  [[nodiscard]] std::optional<std::size_t> more_programs(double width) const {
    return least_that_gives(width, [&](std::size_t more) {
      const double times = grown(programs, more);
      return spread{.variance = of_programs / times + of_kernels,
                    .freedom = kernels > 1 ? freedom : (freedom + 1) * times - 1};
    });
  }

  [[nodiscard]] std::optional<std::size_t> more_kernels(double width) const {
    if (kernels < 2) return std::nullopt;
    return least_that_gives(width, [&](std::size_t more) {
      return spread{.variance = total().variance / grown(kernels, more),
                    .freedom = freedom + static_cast<double>(more)};
    });
  }

 private:
  static double grown(std::size_t count, std::size_t more) {
    return static_cast<double>(count + more) / static_cast<double>(count);
  }

  template <class SpreadWith>
  static std::optional<std::size_t> least_that_gives(double width, SpreadWith spread_with) {
    const auto suffices = [&](std::size_t more) {
      return 2 * with_interval(0, spread_with(more), 1).high.value_or(0) <= width;
    };
    std::size_t low = 0;
    std::size_t high = 1'000'000;
    if (!suffices(high)) return std::nullopt;
    while (low < high) {
      const std::size_t middle = (low + high) / 2;
      if (suffices(middle))
        high = middle;
      else
        low = middle + 1;
    }
    return low;
  }
};

/// The smallest effect whose interval excludes 0 in four studies of five. None with no freedom.
inline std::optional<double> detectable_effect(double variance, std::size_t freedom) {
  if (freedom == 0) return std::nullopt;
  return (student_quantile(0.025, freedom) + student_quantile(0.2, freedom)) * std::sqrt(variance);
}

}  // namespace pleach::detail
