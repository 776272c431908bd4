// When a state that has run gets more runs, and when it gets its test.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/search/detail/claims.hpp>
#include <pleach/search/detail/joint_trials.hpp>
#include <pleach/search/detail/standings.hpp>
#include <vector>

namespace pleach::detail {

/// Made afresh for each step of a campaign. Its answers are events.
class agenda {
 public:
  using move = std::optional<events::chosen>;

  agenda(const ledger& book, const campaign_options& options, team& specialists)
      : book_(book),
        tree_(book.tree),
        options_(options),
        specialists_(specialists),
        times_(book, options),
        standings_(book, options.measurement, specialists),
        joint_(book, options, specialists) {
    for (const standing& e : standings_.leaders) offer(e.who, e.lead, more_runs_of(e));
    if (const auto base = joint_.base()) offer(base->who, base->lead, base->run);
    const candidacy* best = largest();
    const claim last = best != nullptr ? best->whole : claim{tree_.best(), tree_.best(), 1};
    spare_s_ = times_.left_s(last.node) - times_.reserve_s(last);
    if (best != nullptr && best->who == nullptr) spare_s_ -= book_.costs.run_s(last.node);
  }

  /// Whether another trial would take the time of the last test or the final measurement.
  [[nodiscard]] bool out_of_time() const {
    const bool first = tree_.trials() == 0 && book_.elapsed_s < times_.budget_s();
    return times_.timed() && !first && spare_s_ < times_.new_trial_s() / 2;
  }

  /// `next` with the state of affairs.
  [[nodiscard]] events::chosen with_outlook(events::chosen next) const {
    outlook& o = next.outlook;
    o.elapsed_s = book_.elapsed_s;
    if (times_.timed()) o.left_s = times_.budget_s() - book_.elapsed_s;
    o.left_trials =
        options_.max_trials - std::min(options_.max_trials, std::max(tree_.trials(), next.node));
    if (const candidacy* best = largest()) {
      o.has_leader = true;
      if (!best->by_parts) o.leader = best->run.node;
      o.speedup = std::exp(tree_[tree_.current()].level + best->lead.gain);
    }
    return next;
  }

  /// What comes before any new trial: a second chance, a failure's trace, or a test that is due.
  [[nodiscard]] move due() const {
    if (out_of_time()) return std::nullopt;
    if (book_.reliability.flaky() && !book_.reliability.doubtful.empty())
      return again(book_.reliability.doubtful.back(), {});
    const bool testing = book_.has_job(job_kind::confirm) || book_.has_job(job_kind::audit);
    if (auto test = testing ? std::nullopt : test_of_bundle()) return test;
    // The leaders of the parts can only become a state while a trial is left.
    for (const candidacy& o : offers_) {
      if (o.by_parts && o.tests == 0 && tree_.trials() + 1 == options_.max_trials)
        return test_of(o, false);
    }
    if (auto run = joint_.due(progress())) return run;
    for (const candidacy& o : offers_) {
      if (!testing && o.tests == 0 && is_clear(o.lead, book_.evidence.noise()) &&
          pays_to_test(book_, options_, o.whole, o.by_parts))
        return test_of(o, false);
    }
    return std::nullopt;
  }

  /// The next trial, or else a further run that promises more for each second. `ranked` are the
  /// open proposals, the best first.
  [[nodiscard]] events::chosen next(std::span<const choice> ranked) const {
    const cost_book& costs = book_.costs;
    const double new_runs = 1 + std::floor(costs.in_runs(costs.prepare_s.get()));
    const double old_runs = 1 + std::floor(costs.in_runs(costs.revisit_s.get()));
    const bool ending = progress() > 1 - tuned::last_stretch;
    const double weight = ending ? 1 / tuned::early_worth : tuned::early_worth;
    if (const auto& e = standings_.next;
        e && book_.evidence.noise().deviation > 0 && (times_.timed() || !ending) &&
        weight * e->worth * (e->who->stale ? 1 : new_runs / old_runs) > ranked[0].gain)
      return more_runs_of(*e);
    const double cheapness =
        times_.timed() ? new_runs / old_runs : 1;  // else trials are the budget
    return joint_.next(ranked, weight * cheapness).value_or(ranked[0].event(tree_));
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
    // A space can hold any number of near ties, so with no clock the race has a limit of its own.
    const bool may_race =
        hurried || book_.costs.reruns < 2 * options_.measurement.max_pairs + book_.costs.builds / 2;
    const auto& e = standings_.unlucky && !hurried ? standings_.unlucky : standings_.next;
    if (e && may_race && spare_s_ >= book_.costs.run_s(e->who->node) / 2) return more_runs_of(*e);
    if (auto run = hurried ? std::nullopt : joint_.settle(may_race)) return run;
    return hurried ? last_test() : unhurried_test();
  }

 private:
  /// A state that leads the current one, and may be tested.
  struct candidacy {
    const contender* who = nullptr;  ///< Null if it has not run as it would be today.
    gain_estimate lead{};
    claim whole{};
    events::chosen run{};
    std::size_t tests = 0;
    bool by_parts = false;
  };

  [[nodiscard]] const candidacy* largest() const {
    const auto gains_less = [](const candidacy& a, const candidacy& b) {
      return a.lead.gain < b.lead.gain;
    };
    return offers_.empty() ? nullptr
                           : &*std::max_element(offers_.begin(), offers_.end(), gains_less);
  }

  void offer(const contender* who, const gain_estimate& lead, events::chosen run) {
    const std::size_t tests = who != nullptr ? who->tests : 0;
    if (lead.gain < least_gain() || static_cast<double>(tests) >= tuned::most_tests) return;
    const bool by_parts = run.joint.has_value();
    const claim whole =
        claim_of(book_, times_, who != nullptr ? who->node : tree_.current(), lead.gain, by_parts);
    if (who != nullptr && who->stale) who = nullptr;
    offers_.push_back({who, lead, whole, std::move(run), tests, by_parts});
  }

  [[nodiscard]] double least_gain() const { return std::log1p(options_.measurement.min_gain); }

  /// The part of the budget that is spent or held back.
  [[nodiscard]] double progress() const {
    return std::max(1 - spare_s_ / times_.budget_s(),
                    static_cast<double>(tree_.trials()) / static_cast<double>(options_.max_trials));
  }

  /// Clear leaders go alone, slight ones together, and what is left gets one test if it is likely.
  [[nodiscard]] move unhurried_test() const {
    for (const candidacy& o : offers_) {
      if (o.lead.gain > tuned::clear * o.lead.error) return test_of(o, false);
    }
    if (auto joined = bundle()) return joined;
    for (const candidacy& o : offers_) {
      // A configuration that only replaces another of its key has less to prove.
      const double bar = (o.whole.against != tree_.current() ? 1 : 2) * tuned::likely;
      if (o.tests == 0 && o.lead.gain > bar * o.lead.error) return test_of(o, false);
    }
    return std::nullopt;
  }

  /// The time that was held back goes to a test of all that is likely to pay.
  [[nodiscard]] move last_test() const {
    if (book_.refused_at_last > 0 && book_.elapsed_s >= times_.budget_s()) return std::nullopt;
    const candidacy* best = largest();
    if (best == nullptr || (book_.last_chance_s && !times_.fits_a_confirmation(best->whole)))
      return std::nullopt;
    if (auto joined = best->by_parts ? std::nullopt : bundle()) return joined;
    return test_of(*best, true);
  }

  /// The likely leaders of several keys as one trial.
  [[nodiscard]] move bundle() const {
    std::vector<const standing*> members;
    state joint = tree_.current_state();
    for (const standing& e : standings_.leaders) {
      const node& n = tree_[e.who->node];
      if (e.who->bundled || !n.proposal.along.empty() ||
          e.lead.gain <= tuned::likely * e.lead.error ||
          !specialists_.allows(joint.with(n.action())))
        continue;
      members.push_back(&e);
      joint.apply(n.action());
    }
    if (members.size() < 2 || tree_.has_tried(joint.hash())) return std::nullopt;

    // The weakest carries the others, as its own runs are lost if the bundle fails.
    rerun terms{.against = tree_.current()};
    gain_estimate sum;
    for (const standing* e : members) {
      sum = {.gain = sum.gain + e->lead.gain, .error = std::hypot(sum.error, e->lead.error)};
      if (e != members.back()) terms.along.push_back(tree_[e->who->node].action());
    }
    terms.lead = sum.as_speedup();
    if (sum.gain - sum.error < least_gain()) return std::nullopt;
    return again(members.back()->who->node, std::move(terms));
  }

  /// A state that was put together for a test gets it as soon as it has passed its check, unless
  /// its own run shows that the leads of its members were luck.
  [[nodiscard]] move test_of_bundle(bool last_chance = false) const {
    if (!book_.assembled) return std::nullopt;
    const auto& [id, lead] = *book_.assembled;
    const contender* who = book_.evidence.find(tree_[id]);
    if (who == nullptr || who->stale || book_.trials.contains(id)) return std::nullopt;
    const bool by_parts = book_.parts.has_read(id);
    const gain_estimate own = book_.evidence.lead_of(*who, tree_);
    if (!last_chance && !by_parts && own.gain + own.error < least_gain()) return std::nullopt;
    const claim whole = claim_of(book_, times_, id, std::log(lead.value), by_parts);
    return again(id, {.kind = job_kind::confirm,
                      .against = whole.against,
                      .lead = lead,
                      .last_chance = last_chance});
  }

  [[nodiscard]] move test_of(const candidacy& o, bool last_chance) const {
    if (o.who == nullptr) return o.run;
    return again(o.who->node, {.kind = job_kind::confirm,
                               .against = o.whole.against,
                               .lead = o.lead.as_speedup(),
                               .last_chance = last_chance});
  }

  [[nodiscard]] events::chosen more_runs_of(const standing& e) const {
    return again(e.who->node, {.against = tree_.current(), .lead = e.lead.as_speedup()});
  }

  [[nodiscard]] events::chosen again(node_id id, rerun terms) const {
    return {.node = id, .action = tree_[id].action(), .again = std::move(terms)};
  }

  const ledger& book_;
  const tree& tree_;
  const campaign_options& options_;
  team& specialists_;
  timetable times_;
  standings standings_;
  joint_trials joint_;
  std::vector<candidacy> offers_;
  double spare_s_ = 0;  ///< For the search, once all that must follow it is set aside.
};

/// The roll-back of a kept state that holds a configuration which a trace has blamed.
inline std::optional<events::requested> withdrawal(const ledger& book, const campaign_options& o) {
  const tree& t = book.tree;
  for (const part_group& g : book.parts.groups) {
    const std::size_t arm = g.arm_in(t.current_state()).value_or(0);
    if (!g.arms[arm].failed) continue;
    const auto has_it = [&](node_id id) { return g.arm_in(t.state_of(id)) == arm; };
    const node_id first = *std::find_if(t.path().begin(), t.path().end(), has_it);
    return grant(book, o,
                 {.remedy = remedy::roll_back,
                  .reason = g.arms[arm].change.text() + " fails now and then",
                  .nodes = {first}});
  }
  return std::nullopt;
}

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
