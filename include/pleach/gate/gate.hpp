// What a gate is, and what it answers.
#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <pleach/gate/detail/agreement.hpp>
#include <string>

namespace pleach {

/// What a check of correctness found. It starts out as a failure: no evidence, no pass.
struct gate_report {
  bool pass = false;
  std::string reason{};  ///< Why it failed.
  std::optional<pleach::detail::agreement> agreement{};
  /// What a gate of your own measured, as the evidence of a `gated_stage`. A journal omits them.
  std::map<std::string, double> figures{};
  /// For a gate with one allowance: the part of it that is used, from 0 for the baseline to 1 at
  /// the limit, and more beyond it. A tuner learns from this how close to the limit it can go.
  std::optional<double> used{};
};

/// Says whether an output is close enough to its reference, as `numerical_gate`, `token_gate` and
/// `layer_gate` do.
template <class Gate, class Output, class Reference = Output>
concept gate_for = requires(const Gate& check, const Output& actual, const Reference& reference) {
  { check(actual, reference) } -> std::convertible_to<gate_report>;
};

}  // namespace pleach
