#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <pleach/core/names.hpp>
#include <pleach/core/result.hpp>
#include <pleach/detail/text.hpp>
#include <string>

namespace pleach {

/// How much `measure_credit` may measure.
struct credit_options {
  /// What a subset is worth if it breaks a constraint, fails to build or run, or fails the gate.
  enum class failed_subset : std::uint8_t {
    /// Nothing, as one would ship the baseline instead. Changes that need each other then show as a
    /// pair that helps.
    no_gain,
    /// It is left out, and the terms are estimated from the subsets that work.
    leave_out,
  };

  /// Distinct subsets to build and measure. One that covers all 2^n gives exact terms; otherwise it
  /// must be at least 4n + 4, and pair terms need about n^2 + 3n. By default 64, or 6n if more.
  std::optional<std::size_t> budget{};
  /// Pairs of samples for each subset. Those that decide whether a change can go take three times
  /// as many, and at least 12.
  std::size_t pairs = 4;
  std::size_t warmup = 1;
  double tolerance = 0.01;  ///< A subset that is slower by no more than this is "as fast".
  failed_subset failed_subsets = failed_subset::no_gain;

  result<> validate() const {
    if (pairs < 2 || pairs % 2 != 0)
      return error{"pairs is " + std::to_string(pairs) + ", but must be even and at least 2"};
    if (!(tolerance >= 0 && tolerance < 1))
      return error{"tolerance is " + detail::short_text(tolerance) + ", but must be from 0 to 1"};
    return {};
  }
};
constexpr auto names_of(credit_options::failed_subset /*tag*/) {
  return std::array{"no_gain", "leave_out"};
}

}  // namespace pleach
