#pragma once

#include <cmath>
#include <cstddef>
#include <pleach/detail/text.hpp>
#include <pleach/gate/gate.hpp>
#include <string>

namespace pleach {

/// Passes an output that is close to its reference by every measure. All limits but `absolute`
/// scale with the reference, so zeros do not pass for a reference that is merely small.
///
/// The defaults suit bf16 arithmetic; `fp32()` is for changes that should only reorder sums.
struct numerical_gate {
  // Each element may be off by absolute + of_scale * mean|reference| + relative * |reference|.
  double absolute = 0;
  double of_scale = 8e-2;    ///< Sums cancel, so a small element carries the error of large ones.
  double relative = 1.6e-2;  ///< Two units in the last place of bf16.
  /// Block floating point gives 0.95e-2 when it rounds to nearest, and 1.45e-2 when it floors.
  double mean_rel_l1 = 1.2e-2;
  double bias = 5e-3;  ///< For `bias` and `scale_bias`. One bf16 rounding is within 3.9e-3.
  double pearson = 0.999;
  double cosine = 0.999;

  static constexpr numerical_gate fp32() noexcept {
    return {.of_scale = 1e-3,
            .relative = 1e-4,
            .mean_rel_l1 = 1e-4,
            .bias = 5e-5,
            .pearson = 0.99999,
            .cosine = 0.99999};
  }

  template <class Actual, class Reference>
  gate_report operator()(const Actual& actual, const Reference& reference) const {
    const auto found = agreement_of(actual, reference);
    if (!found) return {.reason = found.error().message};
    std::string reason = broken_limit(*found);
    for (std::size_t i = 0; reason.empty() && i < static_cast<std::size_t>(std::size(reference));
         ++i) {
      const auto a = static_cast<double>(std::data(actual)[i]);
      const auto r = static_cast<double>(std::data(reference)[i]);
      if (std::abs(a - r) > absolute + of_scale * found->scale + relative * std::abs(r)) {
        reason = "element " + std::to_string(i) + " is " + detail::short_text(a, 6) +
                 ", and should be " + detail::short_text(r, 6);
      }
    }
    return {reason.empty(), reason, *found};
  }

 private:
  [[nodiscard]] std::string broken_limit(const agreement& a) const;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/gate/detail/numerical_gate.ipp>
#endif
