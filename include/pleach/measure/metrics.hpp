// Figures that a benchmark reports beside its main one, and limits on them.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace pleach {

/// By name, such as "p99_latency_ms".
using metrics = std::map<std::string, double>;

namespace detail {

/// A state counts only if this metric is reported and lies within the bounds, which are positive.
struct metric_limit {
  std::string name{};
  std::optional<double> max{};
  std::optional<double> min{};
};

}  // namespace detail
}  // namespace pleach
