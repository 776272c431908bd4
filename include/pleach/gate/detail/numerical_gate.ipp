#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/gate/detail/magnitude_groups.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// A `numerical_gate` with every limit filled in.
struct gate_limits {
  static constexpr double any_error = std::numeric_limits<double>::max();
  static constexpr double any_correlation = -1;

  double absolute = 0, of_scale = 0, relative = 0;
  double mean_rel_l1 = any_error, bias = any_error;
  double pearson = any_correlation, cosine = any_correlation;
  /// Relative errors this small spoil the correlation of values that are nearly all alike.
  double last_places = 0;
  double underflow = 0;  ///< The step between the type's smallest values.

  static gate_limits of(const numerical_gate& given, precision type) {
    gate_limits l = of(type);
    if (given.pearson) l.last_places = 0;
    for (const auto& [limit, named] : {std::pair{&l.absolute, given.absolute},
                                       {&l.of_scale, given.of_scale},
                                       {&l.relative, given.relative},
                                       {&l.mean_rel_l1, given.mean_rel_l1},
                                       {&l.bias, given.bias},
                                       {&l.pearson, given.pearson},
                                       {&l.cosine, given.cosine}})
      *limit = named.value_or(*limit);
    return l;
  }

  /// fp64 and fp32 leave room for long sums in another order. bf16 allows two units in the last
  /// place, and a bias of one rounding. Its mean error lies between those of block floating point
  /// that rounds to nearest, 0.95e-2, and that floors, 1.45e-2. fp16 has three more bits.
  static gate_limits of(precision type) {
    switch (type) {
      case precision::exact: return {};
      case precision::fp64: return {0, 1e-8, 1e-9, 1e-9, 5e-10, 0.99999, 0.99999, 1e-12, 0};
      case precision::fp32: return {0, 1e-3, 1e-4, 1e-4, 5e-5, 0.99999, 0.99999, 4e-6, 0x1p-126};
      case precision::fp16: return {0, 1e-2, 2e-3, 1.5e-3, 6e-4, 0.9999, 0.9999, 2e-3, 0x1p-24};
      case precision::bf16: break;
    }
    return {0, 8e-2, 1.6e-2, 1.2e-2, 5e-3, 0.999, 0.999, 1.6e-2, 0x1p-126};
  }

  /// Empty if every limit on the whole holds.
  [[nodiscard]] std::string broken_by(const agreement& a) const {
    if (a.max_abs <= absolute) return {};
    const auto say = [](const char* what, double found, const char* side, double limit) {
      return what + (" " + short_text(found, 4)) + side + short_text(limit, 6);
    };
    if (a.mean_rel_l1 > mean_rel_l1)
      return say("mean relative L1 error", a.mean_rel_l1, " is above ", mean_rel_l1);
    if (std::abs(a.bias) > bias) return say("signed bias", a.bias, " is beyond ", bias);
    if (std::abs(a.scale_bias) > bias) return say("scale bias", a.scale_bias, " is beyond ", bias);
    if (a.pearson < pearson && (a.max_rel > last_places || last_places == 0))
      return say("Pearson correlation", a.pearson, " is below ", pearson);
    if (a.cosine < cosine) return say("cosine", a.cosine, " is below ", cosine);
    return {};
  }

  [[nodiscard]] bool allows(double actual, double reference, double scale) const {
    return actual == reference || std::abs(actual - reference) <=
                                      absolute + of_scale * scale + relative * std::abs(reference);
  }
};

/// Why the elements of one group of magnitudes fail; empty if they pass.
inline std::string fault_in_group(std::span<const double> actual, std::span<const double> reference,
                                  const magnitude_groups& groups, std::size_t group,
                                  gate_limits limits, const agreement& whole) {
  const auto is_member = [&](std::size_t i) {
    return is_finite(reference[i]) && groups.of(reference[i]) == group;
  };
  agreement found = whole;
  if (groups.size() > 1) {
    std::vector<double> ours, theirs;
    for (std::size_t i = 0; i < reference.size(); ++i) {
      if (!is_member(i)) continue;
      ours.push_back(actual[i]);
      theirs.push_back(reference[i]);
    }
    found = agreement_of(ours, theirs).value();
    if (group + 1 < groups.size()) limits.pearson = gate_limits::any_correlation;
  }
  // An output that is lost to underflow as a whole is wrong all the same.
  if (group > 0 || found.scale > 4 * limits.underflow) limits.absolute += limits.underflow;
  std::string reason = limits.broken_by(found);
  for (std::size_t i = 0; i < reference.size(); ++i) {
    if (!is_member(i) || limits.allows(actual[i], reference[i], found.scale)) continue;
    const int digits = limits.relative < 1e-6 ? 16 : 6;
    reason += (reason.empty() ? "element " : "; element ") + std::to_string(i) + " is " +
              short_text(actual[i], digits) + ", and should be " + short_text(reference[i], digits);
    break;
  }
  if (!reason.empty() && group > 0)
    reason += "; far larger values do not set the scale, so give 'absolute' if these are noise";
  return reason;
}

/// A mask's lowest float becomes -infinity in a coarser type. Returns the reference with those
/// places rounded likewise; empty if there are none.
inline std::vector<double> with_overflowed_masks(std::span<const double> actual,
                                                 std::span<const double> reference,
                                                 precision type) {
  const double largest = type == precision::fp16 ? 65504 : 0x1.fep127;
  std::vector<double> rounded;
  for (std::size_t i = 0; type > precision::fp64 && i < std::min(actual.size(), reference.size());
       ++i) {
    if (is_finite(actual[i]) || !is_finite(reference[i]) || reference[i] >= -largest) continue;
    if (rounded.empty()) rounded.assign(reference.begin(), reference.end());
    rounded[i] = std::bit_cast<double>(std::uint64_t{0xfff} << 52U);
  }
  return rounded;
}

}  // namespace detail

PLEACH_DETAIL_INLINE gate_report numerical_gate::operator()(std::span<const double> actual,
                                                            std::span<const double> reference,
                                                            pleach::precision held_in) const {
  const std::vector<double> rounded = detail::with_overflowed_masks(actual, reference, held_in);
  if (!rounded.empty()) reference = rounded;
  const auto found = detail::agreement_of(actual, reference);
  if (!found) return {.reason = found.error().message};
  const bool integers = held_in == precision::exact;
  const pleach::precision type = integers ? held_in : precision.value_or(held_in);
  const auto limits = detail::gate_limits::of(*this, type);
  const detail::magnitude_groups groups(integers ? reference.first(0) : reference);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    std::string reason = detail::fault_in_group(actual, reference, groups, group, limits, *found);
    if (reason.empty()) continue;
    if (!precision && !integers)
      reason += std::string(" (by ") + name(type) + "'s limits; see 'precision')";
    return {false, reason, *found};
  }
  return {true, "", *found};
}

PLEACH_DETAIL_INLINE gate_report numerical_gate::of_all(std::vector<gate_report> each) {
  if (each.empty()) return {.reason = "the reference is empty"};
  for (std::size_t i = 0; i < each.size(); ++i) {
    if (each[i].pass) continue;
    each[i].reason.insert(0, "output " + std::to_string(i) + ": ");
    return each[i];
  }
  return each.front();
}

}  // namespace pleach
