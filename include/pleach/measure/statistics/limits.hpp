// Metrics over several runs, and the limits that they miss.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <pleach/detail/finite.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/measure/metrics.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

struct breach {
  std::string reason;
  double excess = 1;  ///< The factor by which the limit is missed.
};

/// The limit that `found` misses by the most, if any. A metric that is absent misses its limit.
inline std::optional<breach> worst_breach(std::span<const metric_limit> limits,
                                          const metrics& found) {
  constexpr double absent = 2;     // as bad as twice the limit: out, but no cliff for the model
  constexpr double far_out = 1e3;  // how much further out says nothing more
  std::optional<breach> worst;
  const auto note = [&](std::string reason, double excess) {
    if (!worst || excess > worst->excess)
      worst = {.reason = std::move(reason), .excess = std::min(excess, far_out)};
  };
  for (const metric_limit& limit : limits) {
    const auto at = found.find(limit.name);
    if (at == found.end()) {
      note(limit.name + " was not reported", absent);
      continue;
    }
    const double x = at->second;
    const std::string is = limit.name + " is " + short_text(x, 4);
    if (limit.max && x > *limit.max)
      note(is + ", above " + short_text(*limit.max, 6), x / *limit.max);
    if (limit.min && x < *limit.min)
      note(is + ", below " + short_text(*limit.min, 6), x > 0 ? *limit.min / x : far_out);
  }
  return worst;
}

/// As `usage::used`. Each is linear in its metric, so that what adds up in one does in the other.
inline metrics limits_used(std::span<const metric_limit> limits, const metrics& found) {
  metrics used;
  for (const metric_limit& limit : limits) {
    const auto at = found.find(limit.name);
    if (at == found.end()) continue;
    if (limit.max) used["max " + limit.name] = at->second / *limit.max;
    if (limit.min) used["min " + limit.name] = 2 - at->second / *limit.min;
  }
  std::erase_if(used, [](const auto& entry) { return !is_finite(entry.second); });
  return used;
}

/// Gathers the metrics of several runs.
class metric_medians {
 public:
  void add(const metrics& run) {
    for (const auto& [name, x] : run) {
      if (is_finite(x)) seen_[name].push_back(x);
    }
  }

  [[nodiscard]] metrics get() const {
    metrics medians;
    for (const auto& [name, all] : seen_) medians[name] = median(all);
    return medians;
  }

 private:
  std::map<std::string, std::vector<double>> seen_;
};

}  // namespace pleach::detail
