#pragma once

#include <algorithm>
#include <optional>
#include <pleach/critic/guardrails.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/measure/statistics/paired_statistics.hpp>
#include <pleach/measure/statistics/slow_runs.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::optional<std::string> novelty_guard::refuse(const proposal& offer,
                                                                      const tree& t) {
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

PLEACH_DETAIL_INLINE ruling evidence_guard::review(const trial_evidence& e) {
  if (e.baseline_checked && !e.gate) return ruling::reject("its correctness was not checked");
  return compare(e.baseline, e.candidate, !e.first.empty() || !e.confirmation.empty());
}

PLEACH_DETAIL_INLINE ruling evidence_guard::compare(const detail::conditions& baseline,
                                                    const detail::conditions& candidate,
                                                    bool has_run) {
  if (candidate.fingerprint != baseline.fingerprint)
    return ruling::reject("it changed protected files");
  if (!has_run) return ruling::approve();
  if (candidate.origin != baseline.origin) {
    return ruling::reject("its figures are " + std::string(name(candidate.origin)) +
                          ", and the baseline's " + std::string(name(baseline.origin)));
  }
  const std::string due = candidate.workload_beside.value_or(baseline.workload);
  if (candidate.workload == due) return ruling::approve();
  return ruling::reject("it changed the workload from " + detail::quote(due) + " to " +
                        detail::quote(candidate.workload) +
                        "; if that may differ, narrow the metric's 'workload' or 'row'");
}

PLEACH_DETAIL_INLINE ruling plausibility_guard::review(const trial_evidence& e) const {
  if (!e.would_keep) return ruling::approve();
  const ruling of_saving = review_saving(e);
  const ruling of_size = review_size(e);
  return of_size.says > of_saving.says ? of_size : of_saving;
}

PLEACH_DETAIL_INLINE ruling plausibility_guard::review_saving(const trial_evidence& e) const {
  const std::span<const sample_pair> pairs = e.audit.empty() ? e.confirmation : e.audit;
  if (pairs.size() < 2 || e.candidate.origin != origin::measured) return ruling::approve();
  const double before = detail::median_of(pairs, &sample_pair::reference);
  const double wall_s = detail::median_of(pairs, &sample_pair::reference_wall_s);
  double unit_s = 0;
  for (const double unit : time_units) {
    if (before * unit <= wall_s) unit_s = std::max(unit_s, unit);
  }
  const double claimed_s = unit_s * (before - detail::median_of(pairs, &sample_pair::candidate));
  if (claimed_s < std::max(detail::tuned::visible_share * wall_s, detail::tuned::least_run_s / 2))
    return ruling::approve();

  std::vector<double> savings;
  savings.reserve(pairs.size());
  for (const sample_pair& p : pairs) savings.push_back(p.reference_wall_s - p.candidate_wall_s);
  const detail::location seen = detail::trimmed_mean(savings);
  if (seen.centre >= claimed_s / 2) return ruling::approve();
  const std::string doubt = "it claims to save " + detail::short_text(claimed_s) +
                            " s of a run of " + detail::short_text(wall_s) +
                            " s, and the wall clock sees " + detail::short_text(seen.centre, 2) +
                            " s";
  if (e.audit.empty()) return ruling::remeasure(doubt);
  const double reach = detail::student_quantile(0.025, seen.freedom) * seen.error;
  if (seen.centre + reach >= claimed_s) return ruling::approve();
  return ruling::reject(doubt + ": its time is false, or its work has moved out of what is timed");
}

PLEACH_DETAIL_INLINE ruling plausibility_guard::review_size(const trial_evidence& e) const {
  const estimate claimed = speedup_of(e.confirmation, e.goal);
  const double share = e.profile.share_of(e.trial.proposal.bottlenecks);
  std::string doubt = detail::short_text(claimed.value) + "x is ";
  const bool beyond_share = share < 1 && claimed.above(amdahl_slack / (1 - share));
  if (beyond_share) {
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
    walls.push_back({.reference = std::max(p.reference_wall_s, 1e-9),
                     .candidate = std::max(p.candidate_wall_s, 1e-9)});
  }
  const estimate seen = speedup_of(walls, goal::min);
  if (seen.above(min_wall_speedup)) return ruling::approve();
  return ruling::reject(
      doubt + ", and the wall clock sees " + detail::short_text(seen.value) + "x; if it is real, " +
      (beyond_share ? "mend its bottlenecks or raise amdahl_slack" : "raise max_speedup") +
      " in a new run");
}

PLEACH_DETAIL_INLINE ruling drift_guard::review(const trial_evidence& e) const {
  if (!e.would_keep || e.first.empty()) return ruling::approve();
  const bool audited = !e.audit.empty();
  // Slow runs come and go, and the best one shows where the machine itself stands.
  const auto best_of = [&](std::span<const sample_pair> pairs) {
    const std::vector<double> levels = detail::levels_of(pairs, &sample_pair::reference, e.goal);
    return detail::figure_of(*std::max_element(levels.begin(), levels.end()), e.goal);
  };
  const double before = best_of(audited ? e.confirmation : e.first);
  const double after = best_of(audited ? e.audit : e.confirmation);
  // A drift cannot have made a gain that is far larger than itself.
  const double allowed = std::max(max_drift, speedup_of(e.confirmation, e.goal).value / max_drift);
  if (std::max(before / after, after / before) <= allowed) return ruling::approve();
  return ruling::remeasure("the reference drifted from " + detail::short_text(before) + " to " +
                           detail::short_text(after) + ", beyond max_drift");
}

}  // namespace pleach
