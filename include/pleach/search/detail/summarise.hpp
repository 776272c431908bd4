#pragma once

#include <cmath>
#include <pleach/search/detail/ledger.hpp>
#include <pleach/search/summary.hpp>

namespace pleach::detail {

/// A misspelt bottleneck has no share, so its proposal waits for ever behind all others.
inline std::string unmatched_note(const ledger& l) {
  const profile& first = l.kept.at(tree::root).profile;
  for (const frontier::entry& open : l.frontier.open()) {
    const proposal& p = open.offer;
    if (l.profile().share_of(p.bottlenecks) == 0 && first.share_of(p.bottlenecks) == 0 &&
        l.tree.trials_of(p.action).empty())
      return quote(p.action.text()) + " was never tried: the profile has no entry " +
             quote(p.bottlenecks[0]);
  }
  return {};
}

/// Of the contenders that may be better, the one that ran most shows what the runs could resolve.
inline std::optional<double> unseen_gain(const ledger& l) {
  constexpr double detectable = 3.3;  // standard errors: a test at 1%, passed five times in six
  const double own_error = l.evidence.runs().error_of(l.tree.current());
  std::optional<double> least;
  for (const auto& [key, rivals] : l.evidence.contenders()) {
    for (const contender& c : rivals) {
      const gain_estimate lead = l.evidence.lead_of(c, l.tree);
      const double error = std::hypot(lead.error, own_error);
      if (error > 0 && lead.gain + 2 * error > 0) least = std::min(error, least.value_or(error));
    }
  }
  return least ? std::optional(std::expm1(detectable * *least)) : std::nullopt;
}

/// A veto is no failure, and may hide the best state. One that came after a test matters most; one
/// that came earlier is named only if `any`.
inline std::string veto_note(const tree& t, bool any) {
  const node* shown = nullptr;
  for (const node_id id : t.finished()) {
    const node& n = t[id];
    if (n.diagnosis.cause == cause::vetoed && (n.pairs > 0 || (any && shown == nullptr)))
      shown = &n;
  }
  if (shown == nullptr) return {};
  return "the critic vetoed trial " + std::to_string(shown->id) + ": " + shown->diagnosis.finding;
}

/// What the events so far amount to.
inline summary summarise(const ledger& l) {
  summary s{
      .stop = l.stop, .note = l.stop_note, .checked = l.baseline_checked, .elapsed_s = l.elapsed_s};
  if (l.start) s.metric = l.start->metric;
  s.failure_rate = l.reliability.failure_rate();
  s.runs = l.costs.runs;
  s.set_aside = l.set_aside;
  s.noise = l.evidence.noise().deviation;
  std::size_t measured = 0;
  for (const node_id id : l.tree.finished()) {
    const node& n = l.tree[id];
    ++(n.status == node_status::kept      ? s.kept
       : n.status == node_status::crashed ? s.crashed
                                          : s.reverted);
    if (n.speedup) ++measured;
  }
  if (!l.baseline || !l.start || l.stop == stop_reason::baseline_failed) return s;
  if (const auto holding = l.tree.constraints();
      l.stop == stop_reason::exhausted && !holding.empty()) {
    s.note =
        "not all was tried: " + holding[0].text() + " is ruled out (" + holding[0].reason + ")";
  }
  s.origin = l.baseline->origin;
  s.baseline_figure = l.kept.at(tree::root).figure;
  if (measured == 0 && !l.tree.finished().empty()) {
    if (s.note.empty()) s.note = veto_note(l.tree, true);
    if (s.note.empty()) s.note = "every candidate failed";
    return s;
  }
  const node_id best = l.tree.best();
  if (const diagnosis& start = l.tree[tree::root].diagnosis;
      start.cause == cause::over_limit && s.note.empty())
    s.note = (best == tree::root ? "no state is within the limits; in the baseline "
                                 : "the baseline is beyond a limit: ") +
             start.finding;
  if (l.tree[best].diagnosis.cause == cause::over_limit) return s;
  s.best = l.tree.state_of(best);
  s.metrics = l.tree[best].metrics;
  if (l.costs.new_run_s.get() > 0) s.costs = l.costs.of(best);
  s.best_figure = l.kept.at(best).figure;
  s.speedup = {.value = std::exp(l.tree[best].level)};
  if (l.measured && l.measured->node == best) {
    // Two pairs alone give an interval too wide to be of use.
    const machine_noise known = l.measured->pairs.size() < 4 ? l.measured->noise : machine_noise{};
    s.speedup = as_speedup(log_speedup(l.measured->pairs, l.start->goal, known));
    s.baseline_figure = median_of(l.measured->pairs, &sample_pair::reference);
    s.best_figure = median_of(l.measured->pairs, &sample_pair::candidate);
    if (!l.measured->breach.empty()) s.note = "in the final measurement " + l.measured->breach;
    if (!s.speedup.above(1) && s.note.empty())
      s.note = "the final measurement does not confirm a gain";
  }
  s.unseen_gain = unseen_gain(l);
  if (s.note.empty()) s.note = veto_note(l.tree, false);
  if (s.note.empty() && l.stop != stop_reason::unfinished) s.note = unmatched_note(l);
  if (s.note.empty() && best == tree::root && s.unseen_gain) {
    s.note = "noise of " + short_text(100 * s.noise, 2) +
             "% leaves the answer open: a gain under " + short_text(100 * *s.unseen_gain, 2) +
             "% could not have been seen";
  }
  return s;
}

}  // namespace pleach::detail
