// What a leader has to prove, and whether it should prove it now.
#pragma once

#include <algorithm>
#include <cmath>
#include <pleach/search/detail/timetable.hpp>

namespace pleach::detail {

/// Whether a lead is unlikely to be luck, by Student's distribution.
inline bool is_clear(const gain_estimate& lead, const machine_noise& noise) {
  if (lead.error <= 0) return lead.gain > 0;
  return student_tail(lead.gain / lead.error, std::max<std::size_t>(noise.freedom, 1)) <
         normal_cdf(-tuned::clear);
}

/// A tuner's configuration replaces its earlier ones, and so do the leaders of the parts. So it can
/// be tested against the state that they were tested against, and need not prove a lead over them
/// that the noise would hide.
inline claim claim_of(const ledger& book, const timetable& times, node_id id, double lead,
                      bool by_parts) {
  const tree& t = book.tree;
  const std::string& key = t[id].action().key;
  const auto replaces = [&](const node& kept) {
    if (kept.id == tree::root || t[kept.parent].diagnosis.cause == cause::over_limit) return false;
    if (by_parts) return book.parts.has_read(kept.id);
    const auto is_tuned = [&](const action& a) { return t.current_state().has_parameters(a.key); };
    const auto is_moved = [&](const action& a) {
      return is_tuned(a) && t[id].proposal.under(a.key) != nullptr;
    };
    return t.current_state().has_parameters(key) && is_moved(kept.action()) &&
           std::all_of(kept.proposal.along.begin(), kept.proposal.along.end(), is_moved);
  };
  const claim direct{.node = id, .against = t.current(), .gain = lead};
  claim wider = direct;
  for (; replaces(t[wider.against]); wider.against = t[wider.against].parent)
    wider.gain += t[wider.against].level - t[t[wider.against].parent].level;
  const bool shows_anyway =
      times.confirmation_s(direct, false) <= times.confirmation_s(wider, false);
  return shows_anyway ? direct : wider;
}

/// Whether to test a clear leader before the search has ended.
///
/// Other changes build on a kept state, so a keep opens the way for them. For a lone tuner, or for
/// tuners that move together, it only secures an answer in case of Ctrl-C.
inline bool pays_to_test(const ledger& book, const campaign_options& o, const claim& c,
                         bool by_parts) {
  const cost_book& costs = book.costs;
  const tree& t = book.tree;
  if (!by_parts && !t.current_state().has_parameters(t[c.node].action().key)) return true;
  if (o.target_figure &&
      book.evidence.runs().of(c.against).level + c.gain >= level_of(*o.target_figure, o.goal))
    return true;
  const timetable times(book, o);
  const bool is_built_on = book.several_keys && !by_parts;
  const double share = is_built_on ? tuned::building_share : tuned::safety_share;
  if (costs.testing_s + times.confirmation_s(c, false) > share * times.budget_s()) return false;
  // Runs, unlike seconds, are the same on every clock.
  const double spent =
      static_cast<double>(costs.runs) +
      static_cast<double>(t.trials()) * std::floor(costs.in_runs(costs.prepare_s.get()));
  return is_built_on || book.evidence.noise().deviation == 0 ||
         static_cast<double>(costs.tested_runs) <= 2 * tuned::safety_share * spent;
}

}  // namespace pleach::detail
