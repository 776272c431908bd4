// Policies that stand between a proposal and a keep.
#pragma once

#include <pleach/measure/detail/paired_statistics.hpp>
#include <algorithm>
#include <optional>
#include <pleach/critic/review.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/measure/comparison.hpp>
#include <string>
#include <vector>

namespace pleach {

/// Refuses actions that are empty, or that were tried on the way to the current state.
/// `introspection` decides when one of the latter deserves another trial.
struct novelty_guard {
  [[nodiscard]] static std::optional<std::string> refuse(const proposal& offer, const tree& t) {
    const action& a = offer.action;
    const auto blank = [](const setting& s) {
      return s.value.is_text() && detail::trim(s.value.text()).empty();
    };
    if (a.key.empty() || (!a.payload.empty() && !t.current_state().has_parameters(a.key) &&
                          std::all_of(a.payload.begin(), a.payload.end(), blank))) {
      return "it is empty";
    }
    for (const node_id id : t.trials_of(a)) {
      // What suits one group of parameters can change with the others.
      const bool moved_on = t.current_state().has_parameters(a.key) &&
                            !t.has_tried(t.current_state().hash_with_all(offer));
      if (t.on_path(t[id].parent) && t[id].proposal.along == offer.along && !moved_on)
        return "it repeats trial " + std::to_string(id);
    }
    return std::nullopt;
  }
};

/// Rejects a trial that lacks a check, or whose figures cannot be compared with the baseline's.
struct evidence_guard {
  [[nodiscard]] static ruling review(const trial_evidence& e) {
    if (e.baseline_checked && !e.gate) return ruling::reject("its correctness was not checked");
    if (e.candidate.fingerprint != e.baseline.fingerprint) {
      return ruling::reject("it changed protected files");
    }
    if (e.first.empty()) return ruling::approve();
    if (e.candidate.origin != e.baseline.origin) {
      return ruling::reject("its figures are " + std::string(name(e.candidate.origin)) +
                            ", and the baseline's " + std::string(name(e.baseline.origin)));
    }
    if (e.candidate.workload != e.baseline.workload) {
      return ruling::reject("it changed the workload from " + detail::quote(e.baseline.workload) +
                            " to " + detail::quote(e.candidate.workload));
    }
    return ruling::approve();
  }
};

/// Doubts a gain that the profile does not allow, or that is too large to take on trust. Such a
/// gain is kept only if the worker's own clock also sees one, in an audit.
struct plausibility_guard {
  /// Slack on Amdahl's bound, for errors in the profile and for effects through the caches.
  double amdahl_slack = 1.25;
  /// Raise it if one step can really gain this much while the wall time stays the same.
  double max_speedup = 50;
  double min_wall_speedup = 1.02;

  [[nodiscard]] ruling review(const trial_evidence& e) const {
    if (!e.would_keep) return ruling::approve();
    const estimate claimed = speedup_of(e.confirmation, e.goal);
    const double share = e.profile.share_of(e.trial.proposal.bottlenecks);
    std::string doubt = detail::short_text(claimed.value) + "x is ";
    if (share < 1 && claimed.above(amdahl_slack / (1 - share))) {
      doubt += "more than a bottleneck of " + detail::short_text(100 * share) + "% allows";
    } else if (claimed.value > max_speedup) {
      doubt += "implausibly large";
    } else {
      return ruling::approve();
    }
    if (e.audit.empty()) return ruling::remeasure(doubt);
    // The wall time of a model or a table says nothing about its figures.
    if (e.candidate.origin != origin::measured) return ruling::approve();

    std::vector<sample_pair> walls;
    for (const sample_pair& p : e.audit) {
      walls.push_back({std::max(p.reference_wall_s, 1e-9), std::max(p.candidate_wall_s, 1e-9)});
    }
    const estimate seen = speedup_of(walls, goal::min);
    if (seen.above(min_wall_speedup)) return ruling::approve();
    return ruling::reject(doubt + ", and the wall clock sees " + detail::short_text(seen.value) +
                          "x");
  }
};

/// Doubts a keep when the state that it is compared with does not hold still. Pairing cancels a
/// steady drift, but not a jump that the candidate itself may cause.
struct drift_guard {
  double max_drift = 1.3;  ///< Of the reference's best run, from one comparison to the next.

  [[nodiscard]] ruling review(const trial_evidence& e) const {
    if (!e.would_keep || e.first.empty()) return ruling::approve();
    const bool audited = !e.audit.empty();
    // Slow runs come and go, and the best one shows where the machine itself stands.
    const auto best_of = [&](std::span<const sample_pair> pairs) {
      const std::vector<double> levels = detail::levels_of(pairs, &sample_pair::reference, e.goal);
      return detail::figure_of(*std::max_element(levels.begin(), levels.end()), e.goal);
    };
    const double before = best_of(audited ? e.confirmation : e.first);
    const double after = best_of(audited ? e.audit : e.confirmation);
    if (std::max(before / after, after / before) <= max_drift) return ruling::approve();
    return ruling::remeasure("the reference drifted from " + detail::short_text(before) + " to " +
                             detail::short_text(after));
  }
};

}  // namespace pleach
