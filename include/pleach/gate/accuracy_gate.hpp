#pragma once

#include <cmath>
#include <optional>
#include <pleach/core/estimate.hpp>
#include <pleach/detail/finite.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/gate/gate.hpp>
#include <string>

namespace pleach {

/// Passes a score that is worse than the baseline's by at most `tolerance`. Its report says how
/// much of that was used, so a tuner can spend the rest.
struct accuracy_gate {
  double tolerance = 0;
  /// `min` for a loss, such as a perplexity. With none, a change either way counts as worse.
  std::optional<pleach::goal> goal{};
  std::string name = "accuracy";  ///< For the reason of a failure.

  /// The goal that a score's own name states, if any.
  static std::optional<pleach::goal> goal_of(const std::string& score) {
    for (const char* more_is_better : {"accuracy", "acc", "cosine", "recall", "f1"}) {
      if (detail::lower(score) == more_is_better) return goal::max;
    }
    return std::nullopt;
  }

  gate_report operator()(double score, double baseline) const {
    constexpr double rounding = 1e-9;  // so that a loss of just the tolerance passes
    const double rise = (score - baseline) / (1 + rounding);
    const double loss = !goal ? std::abs(rise) : goal == goal::min ? rise : -rise;
    gate_report report{.pass = detail::is_finite(loss) && loss <= tolerance};
    if (tolerance > 0 && detail::is_finite(loss / tolerance)) report.used = loss / tolerance;
    if (!report.pass) {
      report.reason = name + " is " + detail::short_text(score, 6) + ", and the baseline's " +
                      detail::short_text(baseline, 6);
      if (!goal && rise > 0) report.reason += "; if more is better, give the goal 'max'";
    }
    return report;
  }
};

}  // namespace pleach
