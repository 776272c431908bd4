// When a state that has run gets more runs, and when it gets its test.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/search/detail/standings.hpp>
#include <pleach/search/detail/timetable.hpp>
#include <vector>

namespace pleach::detail {

/// Whether a lead of so many standard errors is unlikely to be luck.
inline bool is_clear(double gain, double error, const machine_noise& noise, double level) {
  if (error <= 0) return gain > 0;
  return student_tail(gain / error, std::clamp<std::size_t>(noise.freedom, 1, 30)) < level;
}

/// A tuner's configuration replaces its earlier ones. So it can be tested against the state that
/// they were tested against, and need not prove a lead over them that the noise would hide.
inline claim claim_of(const ledger& book, const timetable& times, node_id id, double lead) {
  const tree& t = book.tree;
  const claim direct{.node = id, .against = t.current(), .gain = lead};
  const std::string& key = t[id].action().key;
  const auto replaced = [&](node_id kept) {
    return kept != tree::root && t[kept].action().key == key && t[kept].proposal.along.empty();
  };
  if (!t.current_state().has_parameters(key) || !t[id].proposal.along.empty()) return direct;
  claim wider = direct;
  for (; replaced(wider.against); wider.against = t[wider.against].parent) {
    if (t[t[wider.against].parent].diagnosis.cause == cause::over_limit) break;
    wider.gain += t[wider.against].level - t[t[wider.against].parent].level;
  }
  const bool shows_anyway = times.pairs_needed(direct, false) <= times.pairs_needed(wider, false);
  return shows_anyway ? direct : wider;
}

/// Whether to confirm a clear leader before the search has ended.
///
/// Other changes build on a kept state, so a keep opens the way for them. For a lone tuner it only
/// secures an answer in case of Ctrl-C, which is worth less of the budget.
inline bool pays_to_confirm(const ledger& book, const campaign_options& o, const claim& c) {
  const timetable times(book, o);
  const cost_book& costs = book.costs;
  const tree& t = book.tree;
  if (!t.current_state().has_parameters(t[c.node].action().key)) return true;
  if (o.target_figure) {
    const double level = book.evidence.runs().of(c.against).level + c.gain;
    if (level >= level_of(*o.target_figure, o.goal)) return true;
  }
  const double share_of_time = book.several_keys ? 0.3 : 0.04;
  const double test_s = times.confirmation_s(c, false);
  // A large lead should not hang on the one last test, where a test costs little.
  const double lead = c.gain - (t[t.current()].level - t[c.against].level);
  const bool secures_much = lead > 0.1 && test_s < 0.03 * times.budget_s();
  if (costs.testing_s + test_s >
      std::max(share_of_time, secures_much ? 0.15 : 0) * times.budget_s())
    return false;
  const double spent =
      static_cast<double>(costs.runs) +
      static_cast<double>(t.trials()) * std::floor(costs.in_runs(costs.prepare_s.get()));
  const double share_of_runs = book.several_keys ? 0.5 : 0.2;
  const bool first_of_its_key = !t.current_state().has(t[c.node].action().key);
  return first_of_its_key || book.evidence.noise().deviation == 0 ||
         static_cast<double>(costs.tested_runs) <= share_of_runs * spent;
}

/// Made afresh for each step of a campaign. Its answers are events.
class race {
 public:
  using move = std::optional<events::chosen>;

  race(const ledger& book, const campaign_options& options, team& specialists)
      : book_(book),
        tree_(book.tree),
        options_(options),
        specialists_(specialists),
        noise_(book.evidence.noise()),
        times_(book, options),
        standings_(standings_reader(book, options, specialists).read()),
        least_gain_(std::log1p(options.measurement.min_gain)) {
    claim last{.node = tree_.best(), .against = tree_.best(), .gain = 1};
    if (!standings_.leaders.empty() && may_test(standings_.leaders[0])) {
      // A leader was picked for looking good, so its lead is likelier to shrink than to grow.
      last = claim_for(standings_.leaders[0]);
      last.gain -= standings_.leaders[0].error;
    }
    spare_s_ = times_.left_s(last.node) - times_.reserve_s(last);
  }

  /// Whether another trial would take the time of the last confirmation or the final measurement.
  [[nodiscard]] bool out_of_time() const {
    if (!times_.timed()) return false;
    const bool first = tree_.trials() == 0 && book_.elapsed_s < times_.budget_s();
    return !first && spare_s_ < times_.new_trial_s() / 2;
  }

  /// What comes before any new trial: a second chance, or a keep that is due.
  [[nodiscard]] move due() const {
    if (out_of_time()) return std::nullopt;
    if (book_.reliability.flaky() && !book_.reliability.doubtful.empty())
      return again(book_.reliability.doubtful.back(), {});
    for (const contender* c : book_.evidence.blocked(tree_)) {
      if (c->stale && book_.can_run_again(*c) && !book_.trials.contains(c->node))
        return again(c->node, {.against = tree_.current()});
    }
    if (book_.has_job(job_kind::confirm) || book_.has_job(job_kind::audit)) return std::nullopt;
    if (auto test = test_of_bundle(false)) return test;
    for (const entrant& e : standings_.leaders) {
      const claim c = claim_for(e);
      if (!is_sure(e) || is_slight(c) || !pays_to_confirm(book_, options_, c)) continue;
      return test_of(e, false);
    }
    if (auto more = runs_of_a_likely_keep()) return more;
    // Only a model of each key makes slight leads trustworthy before they have been raced.
    if (auto joined = bundle(2.5, true); joined && pays_to_confirm(book_, options_, joined->second))
      return joined->first;
    return std::nullopt;
  }

  /// More runs of a contender, if they would teach more for their cost than a new trial that is
  /// expected to gain `gain`.
  [[nodiscard]] move instead_of(double gain) const {
    if (!standings_.most_telling || noise_.deviation == 0) return std::nullopt;
    const cost_book& costs = book_.costs;
    const bool last_stretch = times_.timed() && spare_s_ < last_stretch_share * times_.budget_s();
    if (const auto& e = standings_.most_telling_open) {
      // Most leaders are overtaken later, so until the last stretch their runs are worth far less.
      constexpr double early_weight = 0.02;
      const double new_runs = 1 + std::floor(costs.in_runs(costs.prepare_s.get()));
      const double more_runs =
          e->who->stale ? new_runs : 1 + std::floor(costs.in_runs(costs.revisit_s.get()));
      if (last_stretch || early_weight * e->worth / more_runs > gain / new_runs)
        return more_runs_of(*e);
    }
    // Only a state that has run before can show how the machine has drifted.
    const std::size_t since = book_.evidence.runs().runs_since_repeat(0);
    const bool adrift = since != run_model::never && since >= runs_between_repeats;
    return adrift && !standings_.most_telling->who->stale ? more_runs_of(*standings_.most_telling)
                                                          : std::nullopt;
  }

  /// With no new trial to come: the runs and tests that settle who wins. None once that is done.
  [[nodiscard]] move settle() const {
    const bool hurried = out_of_time();
    if (auto test = test_of_bundle(hurried)) return test;
    const reliability& machine = book_.reliability;
    if (!hurried && !machine.doubtful.empty()) {
      if (machine.flaky()) return again(machine.doubtful.back(), {});
      if (machine.undecided()) return again(tree::root, {.kind = job_kind::survey});
    }
    if (const auto e = unsettled(); e && spare_s_ >= book_.costs.run_s(e->who->node) / 2)
      return more_runs_of(*e);
    if (hurried) return last_test();
    for (const entrant& e : standings_.leaders) {
      if (is_likely(e) && !is_slight(claim_for(e))) return test_of(e, false);
    }
    if (auto joined = bundle(2, false)) return joined->first;
    // With time to spare, a leader that the race could not settle gets one test. Each test that
    // fails shows that such leads are mostly luck here.
    const double least_z = 1.3 + 0.15 * static_cast<double>(book_.failed_tests);
    for (const entrant& e : standings_.leaders) {
      const bool plausible = may_test(e) && e.who->tests == 0 && e.gain > least_z * e.error;
      if (is_likely(e) || (plausible && &e == standings_.leaders.data())) return test_of(e, false);
    }
    return std::nullopt;
  }

 private:
  /// The end of the search's time, as a part of the budget, in which an open race comes first.
  static constexpr double last_stretch_share = 0.05;
  static constexpr std::size_t runs_between_repeats = 16;
  /// In standard errors: three chances in four that a lead is real.
  static constexpr double likelier_than_not = 0.7;

  [[nodiscard]] claim claim_for(const entrant& e) const {
    return claim_of(book_, times_, e.who->node, e.gain);
  }

  [[nodiscard]] bool may_test(const entrant& e) const {
    constexpr std::size_t most_tests = 2;
    return e.gain >= least_gain_ && e.who->tests < most_tests;
  }
  [[nodiscard]] bool is_sure(const entrant& e) const {
    return may_test(e) && e.who->tests == 0 && is_clear(e.gain, e.error, noise_, 0.005);
  }
  /// After the race. A configuration that only replaces another of its key needs just to be ahead.
  [[nodiscard]] bool is_likely(const entrant& e) const {
    const bool replaces = claim_for(e).against != tree_.current();
    const double level = e.who->tests > 0 ? 0.002 : replaces ? 0.3 : 0.03;
    return may_test(e) && is_clear(e.gain, e.error, noise_, level);
  }
  /// Whether it would take a long test on its own, where other keys could share one.
  [[nodiscard]] bool is_slight(const claim& c) const {
    return times_.pairs_needed(c, false) > static_cast<double>(options_.measurement.max_pairs);
  }

  /// Where other keys wait to build on a keep, a leader that is nearly clear runs again at once.
  [[nodiscard]] move runs_of_a_likely_keep() const {
    constexpr double promising = 2;  // standard errors
    if (!book_.several_keys) return std::nullopt;
    for (const entrant& e : standings_.leaders) {
      const bool nearly = may_test(e) && e.who->tests == 0 && e.gain > promising * e.error;
      if (!nearly || is_sure(e)) continue;
      const claim c = claim_for(e);
      const bool has_runs_left =
          book_.evidence.runs().of(c.node).runs < options_.measurement.max_pairs;
      if (has_runs_left && !is_slight(c) && pays_to_confirm(book_, options_, c))
        return more_runs_of(e);
    }
    return std::nullopt;
  }

  /// The contender to run while the result is open.
  [[nodiscard]] std::optional<entrant> unsettled() const {
    // A few runs that agree do not show that the machine has no noise, or only one speed.
    const std::size_t enough_freedom = noise_.slow_share > 0 ? 20 : 10;
    const bool unknown = noise_.freedom < enough_freedom && book_.costs.reruns < 2 * enough_freedom;
    if (unknown && !standings_.most_telling_open && !out_of_time() && standings_.most_telling &&
        !standings_.most_telling->who->stale)
      return standings_.most_telling;
    const auto& e = standings_.most_telling_open;
    // A space can hold any number of near ties, so with no clock the race has a limit of its own.
    const std::size_t allowed = 2 * options_.measurement.max_pairs + tree_.trials() / 2;
    if (e && e->tuned && !out_of_time() && book_.costs.reruns >= allowed) return std::nullopt;
    return e;
  }

  /// The time that was held back goes to a test of all that is likely to pay.
  [[nodiscard]] move last_test() const {
    if (book_.refused_at_last > 0 && book_.elapsed_s >= times_.budget_s()) return std::nullopt;
    for (const entrant& e : standings_.leaders) {
      if (!may_test(e)) continue;
      if (book_.last_chance_s && !times_.fits_a_confirmation(claim_for(e))) continue;
      if (auto joined = bundle(likelier_than_not, false)) return joined->first;
      return test_of(e, true);
    }
    return std::nullopt;
  }

  /// The leaders of several keys as one trial, with its claim. Each must be `least_z` standard
  /// errors ahead.
  [[nodiscard]] std::optional<std::pair<events::chosen, claim>> bundle(double least_z,
                                                                       bool tuned_only) const {
    std::vector<entrant> members;
    state joint = tree_.current_state();
    for (const entrant& e : standings_.leaders) {
      const node& n = tree_[e.who->node];
      if (e.who->bundled || !n.proposal.along.empty() || (tuned_only && !e.tuned)) continue;
      if (e.gain < least_z * e.error || e.gain < least_gain_ / 10) continue;
      members.push_back(e);
      if (const state wider = joint.with(n.action()); all_allow(members, wider)) {
        joint = wider;
      } else {
        members.pop_back();
      }
    }
    if (members.size() < 2 || tree_.has_tried(joint.hash())) return std::nullopt;

    // The weakest carries the others, as its own runs are lost if the bundle fails.
    rerun terms{.against = tree_.current()};
    gain_estimate sum;
    for (const entrant& e : members) {
      sum = {.gain = sum.gain + e.gain, .error = std::hypot(sum.error, e.error)};
      if (&e != &members.back()) terms.along.push_back(tree_[e.who->node].action());
    }
    const claim whole{
        .node = members.back().who->node, .against = tree_.current(), .gain = sum.gain};
    if (sum.gain < least_gain_ || (tuned_only && is_slight(whole))) return std::nullopt;
    terms.lead = interval_of(sum);
    return std::pair(*again(whole.node, std::move(terms)), whole);
  }

  [[nodiscard]] bool all_allow(const std::vector<entrant>& members, const state& joint) const {
    std::vector<belief> beliefs;
    beliefs.reserve(members.size());
    for (const entrant& e : members) beliefs.push_back({.node = e.who->node});
    for (specialist& member : specialists_.members)
      member.refine({.tree = tree_, .state = joint, .profile = book_.profile()}, beliefs);
    return std::all_of(beliefs.begin(), beliefs.end(),
                       [](const belief& b) { return b.gain > ruled_out; });
  }

  /// A bundle that has passed its check is tested at once.
  [[nodiscard]] move test_of_bundle(bool last_chance) const {
    for (const entrant& e : standings_.leaders) {
      if (e.who->bundled && !tree_[e.who->node].proposal.along.empty() && e.who->tests == 0 &&
          may_test(e))
        return test_of(e, last_chance);
    }
    return std::nullopt;
  }

  static estimate interval_of(const gain_estimate& g) {
    return {.value = std::exp(g.gain),
            .low = std::exp(g.gain - 1.96 * g.error),
            .high = std::exp(g.gain + 1.96 * g.error)};
  }

  /// A state that has changed since it ran must pass its check first.
  [[nodiscard]] move test_of(const entrant& e, bool last_chance) const {
    if (e.who->stale) return more_runs_of(e);
    return again(e.who->node, {.kind = job_kind::confirm,
                               .against = claim_for(e).against,
                               .lead = interval_of({.gain = e.gain, .error = e.error}),
                               .last_chance = last_chance});
  }

  [[nodiscard]] move more_runs_of(const entrant& e) const {
    return again(e.who->node, {.against = tree_.current(),
                               .lead = interval_of({.gain = e.gain, .error = e.error})});
  }

  [[nodiscard]] move again(node_id id, rerun terms) const {
    return events::chosen{.node = id, .action = tree_[id].action(), .again = std::move(terms)};
  }

  const ledger& book_;
  const tree& tree_;
  const campaign_options& options_;
  team& specialists_;
  const machine_noise& noise_;
  timetable times_;
  standings standings_;
  double least_gain_;
  double spare_s_ = 0;  ///< For the search, once all that must follow it is set aside.
};

/// After a failure that came and went: a survey of the baseline, to see if the machine is at fault,
/// and if it is not, of the current state.
inline std::optional<events::chosen> probe(const ledger& book) {
  const reliability& r = book.reliability;
  const node_id current = book.tree.current();
  const bool doubts = r.doubts_current && !r.flaky() && current != tree::root;
  if (!book.baseline || book.has_job(job_kind::survey) || !(r.needs_probe() || doubts)) return {};
  const node_id id = r.needs_probe() ? tree::root : current;
  return events::chosen{
      .node = id, .action = book.tree[id].action(), .again = rerun{.kind = job_kind::survey}};
}

}  // namespace pleach::detail
