#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/critic/introspection.hpp>
#include <pleach/detail/linkage.hpp>
#include <set>
#include <string>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::vector<request> introspection::inspect(const situation& s) const {
  std::vector<request> requests;
  if (!s.arrived && !s.exhausted) return requests;
  const auto recent = s.tree.recent(window);
  std::set<std::string> keys;  // a space has many losers, and one of them is enough
  for (auto at = recent.rbegin(); at != recent.rend(); ++at) {
    const node& n = s.tree[*at];
    const auto trials = s.tree.trials_of(n.action());
    if (trials.back() != n.id || (!s.exhausted && trials.size() >= max_trials)) continue;
    const bool spoiled = detail::blames_machine(n.diagnosis.cause);
    if (!spoiled && keys.contains(n.action().key)) continue;
    if (auto why = spoiled ? "the machine failed during its trial" : what_changed(n, s)) {
      if (!spoiled && s.tree.current_state().has_parameters(n.action().key))
        keys.insert(n.action().key);
      requests.push_back({.remedy = remedy::revive,
                          .reason = n.action().text() + " returns: " + *why,
                          .nodes = {n.id}});
    }
  }
  if (const auto id = best_orphan(s.tree)) {
    requests.push_back({.remedy = remedy::revive,
                        .reason = s.tree[*id].action().text() +
                                  " returns: it was measured against a state that was given up",
                        .nodes = {*id}});
  }
  if (s.exhausted)
    requests.push_back(
        {.remedy = remedy::lift, .reason = "only what provisional constraints forbid is left"});
  return requests;
}

PLEACH_DETAIL_INLINE std::optional<node_id> introspection::best_orphan(const tree& t) const {
  std::optional<node_id> best;
  double level = t[t.current()].level;
  for (const node_id id : t.recent(window)) {
    const node& n = t[id];
    if (!n.speedup || !t.current_state().has_parameters(n.action().key)) continue;
    const double implied = t[n.parent].level + std::log(n.speedup->value);
    if (implied > level && t.orphaned(id) && t.trials_of(n.action()).back() == id) {
      best = id;
      level = implied;
    }
  }
  return best;
}

PLEACH_DETAIL_INLINE std::optional<std::string> introspection::what_changed(
    const node& n, const situation& s) const {
  const tree& t = s.tree;
  if (t.on_path(n.id)) return std::nullopt;
  if (n.status == node_status::kept) {
    // Offering it at a mere ancestor would walk through the subsets of what is kept.
    const bool new_branch = t.current() > n.id || !t.sound(n.id);
    if (!new_branch || t.current_state().has(n.action().key)) return std::nullopt;
    return "it paid on another branch";
  }
  if (!t.on_path(n.parent)) {
    const bool innocent = n.status == node_status::crashed &&
                          n.diagnosis.cause != cause::unstable && !t.sound(n.parent);
    return innocent ? std::optional<std::string>("it crashed in a state that was given up")
                    : std::nullopt;
  }
  return since_trial(n, s);
}

PLEACH_DETAIL_INLINE std::optional<std::string> introspection::since_trial(
    const node& n, const situation& s) const {
  const tree& t = s.tree;
  const cause why = n.diagnosis.cause;
  const bool lacked = why == cause::dependency || why == cause::resources;
  // A tuner has its own model of the configurations that merely lost.
  const bool lost = n.status == node_status::reverted && n.speedup &&
                    !t.current_state().has_parameters(n.action().key);
  if (n.parent == t.current() || (!lacked && !lost)) return std::nullopt;

  const std::vector<std::string>& mine = n.proposal.bottlenecks;
  std::optional<std::string> reason;
  for (node_id id = t.current(); id != n.parent; id = t[id].parent) {
    const proposal& kept = t[id].proposal;
    if (kept.action.key == n.action().key) return std::nullopt;  // something better took its place
    if (std::find_first_of(mine.begin(), mine.end(), kept.bottlenecks.begin(),
                           kept.bottlenecks.end()) != mine.end()) {
      reason = kept.action.key + " has changed its bottleneck";
    }
  }
  if (const double share = s.profile.share_of(mine); lost && share > n.share * share_growth) {
    return "its bottleneck grew from " + detail::short_text(100 * n.share) + "% to " +
           detail::short_text(100 * share) + "%";
  }
  if (!reason && (s.exhausted || why == cause::dependency))
    reason = "other changes have been kept since";
  return reason;
}

}  // namespace pleach
