// Policies that stand between a proposal and a keep.
#pragma once

#include <optional>
#include <pleach/critic/review.hpp>
#include <pleach/measure/comparison.hpp>
#include <string>
#include <vector>

namespace pleach {

/// Refuses actions that are empty, or that were tried on the way to the current state.
/// `introspection` decides when one of the latter deserves another trial.
struct novelty_guard {
  [[nodiscard]] static std::optional<std::string> refuse(const proposal& offer, const tree& t);
};

/// Rejects a trial that lacks a check, or whose figures cannot be compared with the baseline's. It
/// comes before any critic, so none needs to name it, and none can turn it off.
struct evidence_guard {
  [[nodiscard]] static ruling review(const trial_evidence& e);

  /// The second half of that. Before a candidate `has_run`, only its fingerprint is known.
  [[nodiscard]] static ruling compare(const detail::conditions& baseline,
                                      const detail::conditions& candidate, bool has_run);
};

/// Doubts a gain that the profile does not allow, or that is too large to take on trust. Such a
/// gain is kept only if the worker's own clock also sees one, in an audit. It also refuses a saving
/// that would be a large part of a run, if that clock clearly lacks it.
struct plausibility_guard {
  /// Slack on Amdahl's bound, for errors in the profile and for effects through the caches.
  double amdahl_slack = 1.25;
  /// Raise it if one step can really gain this much while the wall time stays the same.
  double max_speedup = 50;
  double min_wall_speedup = 1.02;
  /// If the figure is the time of a part of the run, the seconds that its unit may have. The
  /// largest that fits into the run counts.
  std::vector<double> time_units{};

  [[nodiscard]] ruling review(const trial_evidence& e) const;

 private:
  [[nodiscard]] ruling review_size(const trial_evidence& e) const;
  [[nodiscard]] ruling review_saving(const trial_evidence& e) const;
};

/// Doubts a keep when the state that it is compared with does not hold still. Pairing cancels a
/// steady drift, but not a jump that the candidate itself may cause.
struct drift_guard {
  double max_drift = 1.3;  ///< Of the reference's best run, from one comparison to the next.

  [[nodiscard]] ruling review(const trial_evidence& e) const;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/critic/detail/guardrails.ipp>
#endif
