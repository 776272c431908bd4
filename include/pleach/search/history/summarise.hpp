#pragma once

#include <cmath>
#include <pleach/search/bench/verdicts.hpp>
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
  const double detectable = tuned::clear + 1;  // in standard errors: five tests in six pass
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

/// Fills in the best state's figures, and says what its final measurement leaves open.
inline void add_best(const ledger& l, summary& s) {
  const node_id best = l.tree.best();
  s.best = l.tree.state_of(best);
  s.metrics = l.tree[best].metrics;
  if (l.costs.new_run_s.get() > 0) s.costs = l.costs.of(best);
  s.best_figure = l.kept.at(best).figure;
  s.speedup = {.value = std::exp(l.tree[best].level)};
  s.unseen_gain = unseen_gain(l);
  if (l.measured && l.measured->node == best) {
    s.speedup = final_speedup(l.measured->pairs, l.start->goal, l.measured->noise);
    s.baseline_figure = median_of(l.measured->pairs, &sample_pair::reference);
    s.best_figure = median_of(l.measured->pairs, &sample_pair::candidate);
    s.checks = l.measured->checks;
    s.confirmed = l.measured->breach.empty() && (s.speedup.above(1) || l.baseline_is_over_limit());
    if (!l.measured->breach.empty())
      s.notes.push_back("in the final measurement " + l.measured->breach);
    if (!s.speedup.above(1) && !s.confirmed)
      s.notes.emplace_back("the final measurement does not confirm a gain");
  } else if (best != tree::root && is_abrupt(l.stop)) {
    s.notes.emplace_back("the best state has not had its final measurement");
  } else if (best == tree::root && s.unseen_gain) {
    s.notes.push_back("noise of " + short_text(100 * s.noise, 2) +
                      "% leaves the answer open: a gain under " +
                      short_text(100 * *s.unseen_gain, 2) + "% could not have been seen");
  }
  if (s.baseline_figure && s.best_figure)
    s.best_figure =
        figure_after(*s.baseline_figure, s.speedup.value, l.start->goal, *s.best_figure);
}

inline void add_findings(const ledger& l, summary& s) {
  const tree& t = l.tree;
  s.origin = l.baseline->origin;
  s.baseline_figure = l.kept.at(tree::root).figure;
  if (const auto holding = t.constraints(); l.stop == stop_reason::exhausted && !holding.empty())
    s.notes.push_back("not all was tried: " + holding[0].text() + " is ruled out (" +
                      holding[0].reason + ")");
  constexpr std::size_t most_named = 5;
  for (const node_id id : std::span(l.withdrawn).last(std::min(l.withdrawn.size(), most_named)))
    s.notes.push_back("trial " + std::to_string(id) + " was withdrawn: " + t[id].diagnosis.finding);

  const auto was_timed = [&](node_id id) { return t[id].speedup.has_value(); };
  const bool any_timed = std::any_of(t.finished().begin(), t.finished().end(), was_timed);
  if (!t.finished().empty() && !any_timed) {
    s.notes.push_back(veto_note(t, true));
    if (s.notes.back().empty())
      s.notes.back() = "every candidate failed; the first: " + t[t.finished()[0]].diagnosis.finding;
    // If they ran and were wrong, the baseline stands. If none ran, the set-up is most likely
    // broken.
    const auto crashed = [&](node_id id) { return t[id].status == node_status::crashed; };
    if (std::all_of(t.finished().begin(), t.finished().end(), crashed)) return;
  }
  if (l.baseline_is_over_limit()) {
    s.notes.push_back((t.best() == tree::root ? "no state is within the limits; in the baseline "
                                              : "the baseline is beyond a limit: ") +
                      t[tree::root].diagnosis.finding);
    if (t.best() == tree::root) return;
  }
  add_best(l, s);
  if (any_timed) s.notes.push_back(veto_note(t, false));
  if (l.stop != stop_reason::unfinished) s.notes.push_back(unmatched_note(l));
}

/// What the events so far amount to. A stored result that `awaits_recheck` is not confirmed.
inline summary summarise(const ledger& l, bool awaits_recheck = false) {
  summary s{.stop = l.stop,
            .checked = l.baseline_checked,
            .elapsed_s = l.elapsed_s,
            .notes = {l.stop_note}};
  if (l.start) s.metric = l.start->metric;
  s.failure_rate = l.reliability.failure_rate();
  s.runs = l.costs.runs;
  s.set_aside = l.set_aside;
  s.noise = l.evidence.noise().deviation;
  for (const node_id id : l.tree.finished()) {
    const node_status status = l.tree[id].status;
    ++(status == node_status::kept      ? s.kept
       : status == node_status::crashed ? s.crashed
                                        : s.reverted);
  }
  if (l.baseline && l.start && l.stop != stop_reason::baseline_failed) add_findings(l, s);
  if (awaits_recheck && std::exchange(s.confirmed, false))
    s.notes.emplace_back("the stored result has not been checked again");
  std::erase(s.notes, "");
  s.note = join(s.notes, "; ");
  return s;
}

}  // namespace pleach::detail
