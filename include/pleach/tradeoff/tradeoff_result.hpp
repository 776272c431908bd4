// What speed other tolerances or limits would buy.
#pragma once

#include <cstddef>
#include <pleach/core/estimate.hpp>
#include <pleach/core/result.hpp>
#include <pleach/measure/metrics.hpp>
#include <pleach/measure/sample.hpp>
#include <pleach/tree/state.hpp>
#include <string>
#include <vector>

namespace pleach {
namespace detail {

/// What `measure_tradeoff` sets against speed, and how much it measures.
struct tradeoff_options {
  static constexpr const char* accuracy = "accuracy";

  std::string against = accuracy;  ///< Or the name of a metric that has a limit.
  std::size_t points = 8;          ///< At most, beside the baseline.
  std::size_t pairs = 8;           ///< Of fresh samples, for each point.

  result<> validate() const {
    if (points < 3 || points > 100)
      return error{"points is " + std::to_string(points) + ", but must be from 3 to 100"};
    if (pairs < 2 || pairs % 2 != 0)
      return error{"pairs is " + std::to_string(pairs) + ", but must be even and at least 2"};
    return {};
  }
};

}  // namespace detail

/// Speed against accuracy, or against a metric.
struct tradeoff {
  /// One state that was built, checked and measured.
  struct point {
    pleach::state state{};
    estimate speedup{};  ///< Over the baseline.
    double used = 0;     ///< The part of the tolerance or the limit that it takes. 1 is all.
    pleach::metrics metrics{};
    bool is_best = false;  ///< It is the campaign's answer.
  };

  std::string against{};
  std::vector<point>
      points{};  ///< By rising `used`, with the baseline if it meets the other limits.
  pleach::origin origin = origin::measured;
};

}  // namespace pleach
