#pragma once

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
  pleach::goal goal = goal::max;  ///< `min` for a loss, such as a perplexity.
  std::string name = "accuracy";  ///< For the reason of a failure.

  gate_report operator()(double score, double baseline) const {
    constexpr double rounding = 1e-9;  // so that a loss of just the tolerance passes
    const double loss = (goal == goal::max ? baseline - score : score - baseline) / (1 + rounding);
    gate_report report{.pass = detail::is_finite(loss) && loss <= tolerance};
    if (tolerance > 0 && detail::is_finite(loss / tolerance)) report.used = loss / tolerance;
    if (!report.pass) {
      report.reason = name + " is " + detail::short_text(score, 6) + ", and the baseline's " +
                      detail::short_text(baseline, 6);
    }
    return report;
  }
};

}  // namespace pleach
