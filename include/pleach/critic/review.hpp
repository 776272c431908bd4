// What the critic sees of one trial, and what it may say about it.
#pragma once

#include <cstdint>
#include <optional>
#include <pleach/gate/numerical_gate.hpp>
#include <pleach/measure/profile.hpp>
#include <pleach/measure/sample.hpp>
#include <pleach/tree/tree.hpp>
#include <span>
#include <string>

namespace pleach {
namespace detail {

/// What must be equal for two figures to be comparable.
struct conditions {
  pleach::origin origin = origin::measured;
  std::string fingerprint{};  ///< Of the files that no candidate may change.
  std::string workload{};     ///< What the benchmark says it did.
  /// What the state that it is compared with did at the same seed, if that ran.
  std::optional<std::string> workload_beside{};
};

}  // namespace detail

/// All that is known of a trial. It grows: the critic reviews it after every job. For its gain, use
/// `speedup_of(confirmation, goal)` once `would_keep` is true.
struct trial_evidence {
  const pleach::tree& tree;
  const node& trial;  ///< As it was before this job: at first it has no `speedup` and no `metrics`.
  const pleach::profile& profile;  ///< Of the current state.
  pleach::goal goal = goal::min;
  bool baseline_checked = false;  ///< The baseline passed a check, so the target has one.
  detail::conditions baseline{};
  detail::conditions candidate{};  ///< Before any pairs, only the fingerprint is known.
  std::optional<gate_report> gate{};
  std::span<const sample_pair> first{};  ///< Its first pairs, or one that stands for single runs.
  std::span<const sample_pair> confirmation{};  ///< The fresh pairs of its test.
  std::span<const sample_pair> audit{};         ///< Taken only if the critic asked to `remeasure`.
  bool would_keep = false;                      ///< The trial is kept if the critic approves now.
};

/// A policy's answer to a trial's evidence.
struct ruling {
  /// In order of strength: where policies differ, the strongest holds.
  enum class type : std::uint8_t { approve, remeasure, reject };

  type says = type::approve;
  std::string reason{};

  static ruling approve() { return {}; }
  /// Asks for an audit: one more comparison, of fixed length. Asking again after it rejects.
  static ruling remeasure(std::string why) {
    return {.says = type::remeasure, .reason = std::move(why)};
  }
  static ruling reject(std::string why) { return {.says = type::reject, .reason = std::move(why)}; }
};

/// The root cause of a failure, and what others should avoid because of it.
struct explanation {
  pleach::diagnosis diagnosis{};
  std::optional<pleach::constraint> constraint{};
};

}  // namespace pleach
