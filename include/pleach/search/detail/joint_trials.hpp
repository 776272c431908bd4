// Trials that are judged by their parts: each group has a race of its own, and moves with the
// others where that is cheaper than moving alone.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <pleach/detail/sort_by.hpp>
#include <pleach/search/detail/standings.hpp>
#include <pleach/search/history/orchestrator.hpp>
#include <vector>

namespace pleach::detail {

/// Made afresh for each step of a campaign.
class joint_trials {
 public:
  using move = std::optional<events::chosen>;

  /// The groups' leaders as one state.
  struct assembly {
    const contender* who = nullptr;  ///< Null if it has not run.
    gain_estimate lead{};
    events::chosen run{};
  };

  joint_trials(const ledger& book, const campaign_options& options, team& specialists)
      : book_(book),
        tree_(book.tree),
        parts_(book.parts),
        options_(options),
        specialists_(specialists) {
    if (parts_.groups.empty()) return;
    base_ = tree_.current_state();
    for (const auto& [id, notes] : book.trials) out_.push_back(tree_.state_of(id));
    for (std::size_t g = 1; g < parts_.groups.size(); ++g) races_.push_back(race_of(g));
  }

  [[nodiscard]] std::optional<assembly> base() const {
    const state& now = tree_.current_state();
    if (races_.empty() || base_.hash() == now.hash() || book_.traces.doubts_leaders() ||
        is_out(base_))
      return std::nullopt;
    double before = parts_.groups[0].arms[0].time();
    double after = before;
    double error = 0;
    for (const group_race& r : races_) {
      const part_group& g = parts_.groups[r.group];
      const part_arm& old = g.arms[g.arm_in(now).value()];
      before += &old == &g.arms[r.leader] ? r.time : old.time();
      after += r.time;
      if (&old != &g.arms[r.leader])
        error =
            std::hypot(error, std::hypot(r.time * r.error, old.time() * parts_.noise_of(g) /
                                                               std::sqrt(std::max(old.runs, 1.0))));
    }
    before = parts_.total_of(now).value_or(before);
    const gain_estimate lead{.gain = std::log(before / after), .error = error / after};
    move run = trial_of(base_, {}, {.lead = lead.as_speedup()});
    if (!run) return std::nullopt;
    return assembly{contender_of(base_), lead, std::move(*run)};
  }

  /// What the parts need before any group moves on. `progress` is the part of the budget spent.
  [[nodiscard]] move due(double progress) const {
    if (!book_.traces.pending.empty()) {
      const failure_trace& trace = book_.traces.pending[0];
      state s = tree_.current_state();
      for (const group_race& r : trace.comes_and_goes ? races_ : std::vector<group_race>{})
        s.apply(parts_.groups[r.group].arms[0].change);
      for (const auto& each : std::span(trace.suspects).first(trace.next())) s.apply(each.change);
      return trace.probe ? std::nullopt : trial_of(s, {}, {.traces = true});
    }
    if (races_.empty() || !out_.empty() || !may_rerun()) return std::nullopt;
    if (parts_.has_harm && !parts_.counts_harm && progress > tuned::forgiving_share)
      return run_of_base({.counts_harm = true});
    // A leader that is like those which failed late must show that it lasts.
    for (const group_race& r : races_) {
      const part_group& g = parts_.groups[r.group];
      const part_arm& a = g.arms[r.leader];
      const auto has = [&](const setting& s) { return a.change.payload.holds(s); };
      if (g.flaky && !a.soaked && std::any_of(g.flaky->begin(), g.flaky->end(), has))
        return run_of_base({.soaks = true});
    }
    const auto unsettles = [&](const group_race& r) {
      return !parts_.follows_quietly(parts_.groups[r.group], r.leader);
    };
    const bool settled = parts_.settled && std::none_of(races_.begin(), races_.end(), unsettles);
    const auto acts = [](const part_group& g) { return g.alone_for > 0; };
    const bool alone = !book_.costs.moves_together() ||
                       std::any_of(parts_.groups.begin(), parts_.groups.end(), acts);
    return !settled && alone ? run_of_base({}) : std::nullopt;
  }

  /// None if the best of `ranked` is no group's, and no further run is worth more. A further run
  /// counts `weight` times its worth.
  [[nodiscard]] move next(std::span<const choice> ranked, double weight) const {
    if (!parts_.is_open()) return std::nullopt;
    std::vector<step> steps;
    for (const group_race& r : races_) {
      const auto own = std::find_if(ranked.begin(), ranked.end(), [&](const choice& c) {
        return c.offer->action.key == parts_.groups[r.group].key && c.offer->along.empty();
      });
      const double promised = own != ranked.end() ? own->gain : 0;
      const double worth = weight * r.worth * parts_.share_of(r.group);
      if (r.next && worth >= promised && (may_rerun() || r.worth == HUGE_VAL)) {
        steps.push_back({r.group, &parts_.groups[r.group].arms[*r.next].change, worth});
      } else if (own != ranked.end()) {
        steps.push_back({r.group, &own->offer->action, std::min(promised, ranked[0].gain), &*own});
      }
    }
    // The score chooses among new trials, and a further run must beat its choice.
    const auto rank = [&](const step& s) {
      return std::pair(s.worth, !ranked.empty() && s.fresh == ranked.data());
    };
    sort_by(steps, [&](const step& s) { return !rank(s).second; });
    sort_by(steps, [](const step& s) { return -s.worth; });
    if (steps.empty() || (!ranked.empty() && rank(steps[0]) <= std::pair(ranked[0].gain, false)))
      return std::nullopt;
    return take(steps);
  }

  /// With no new trial to come.
  [[nodiscard]] move settle(bool may_race) const {
    if (auto run = due(0)) return run;
    if (auto run = may_race ? next({}, 1) : std::nullopt) return run;
    return parts_.has_harm && !parts_.counts_harm && !base() ? due(1) : std::nullopt;
  }

 private:
  struct group_race {
    std::size_t group = 0;
    std::size_t leader = 0;
    double time = 0;  ///< The leader's own, with its relative error.
    double error = 0;
    std::optional<std::size_t> next{};
    double worth = 0;  ///< As a part of the group's time.
  };

  struct step {
    std::size_t group = 0;
    const action* change = nullptr;
    double worth = 0;
    const choice* fresh = nullptr;
  };

  /// Groups that act on each other may never agree, and with no clock nothing else would end that.
  [[nodiscard]] bool may_rerun() const {
    const cost_book& costs = book_.costs;
    return costs.reruns < 2 * options_.measurement.max_pairs + parts_.groups.size() * costs.builds;
  }

  /// Those of a group's arms that have run and may run again, as its tuner sees them.
  [[nodiscard]] std::vector<belief> beliefs_of(const part_group& g,
                                               std::vector<std::size_t>& arms) const {
    std::vector<belief> beliefs;
    for (std::size_t i = 0; i < g.arms.size(); ++i) {
      const part_arm& a = g.arms[i];
      if (a.runs == 0 || a.failed || (i > 0 && tree_.forbidding(a.change) != nullptr)) continue;
      arms.push_back(i);
      beliefs.push_back(
          {a.node, -std::log(parts_.cost_of(a)) - g.first_level, parts_.error_of(g, a), g.key});
    }
    specialists_.refine({.tree = tree_, .state = base_, .profile = book_.profile()}, beliefs);
    return beliefs;
  }

  /// Also adds the group's leader to the base.
  group_race race_of(std::size_t index) {
    const part_group& g = parts_.groups[index];
    const std::size_t current = g.arm_in(tree_.current_state()).value();
    std::vector<std::size_t> arms;
    const std::vector<belief> beliefs = beliefs_of(g, arms);
    std::vector<entrant> table;
    group_race found{.group = index, .leader = current, .time = g.arms[current].time()};
    double best = -HUGE_VAL;
    for (std::size_t i = 0; i < arms.size(); ++i) {
      const part_arm& a = g.arms[arms[i]];
      entrant& e = table.emplace_back(beliefs[i].gain, beliefs[i].error, a.runs);
      // Harm that was measured beside other leaders may have been undone since.
      const bool is_old = parts_.counts_harm && a.context != parts_.context_of(index);
      const double undone = is_old ? (a.harm - g.arms[g.leader].harm) / parts_.cost_of(a) : 0;
      const bool unknown = a.context == 0 && arms[i] != g.leader && g.alone_for > 0;
      const double doubt = std::hypot(undone, unknown ? g.most_harm / parts_.cost_of(a) : 0);
      if (doubt != 0) e = {e.level - std::log1p(-undone), std::hypot(e.error, doubt), 1};
      if (a.doubt > 0) e.runs = 1;
      if (doubt != 0 || (a.doubt > 0 && arms[i] != g.leader) || e.level <= best ||
          g.arms[current].runs == 0 || !specialists_.allows(base_.with(a.change)))
        continue;
      best = e.level;
      found = {index, arms[i], a.time() * std::exp(-e.level - g.first_level) / parts_.cost_of(a),
               e.error};
    }
    base_.apply(g.arms[found.leader].change);
    if (!table.empty()) {
      const race_standing r = race(table, terms_for(parts_.noise_of(g), options_.measurement));
      if (r.next) found.next = arms[*r.next];
      found.worth = r.worth;
    }
    // One whose trial taught nothing, because of another's fault, comes first.
    for (std::size_t i = 0; i < g.arms.size(); ++i) {
      const part_arm& a = g.arms[i];
      const auto has_it = [&](const state& s) { return g.arm_in(s) == i; };
      if (a.runs > 0 || a.failed || a.tries >= options_.max_attempts ||
          std::any_of(out_.begin(), out_.end(), has_it) ||
          (i != current && !book_.traces.pending.empty()))
        continue;
      found.next = i;
      found.worth = HUGE_VAL;
    }
    return found;
  }

  /// The first step, with as many of the others as can go along.
  [[nodiscard]] move take(std::span<const step> steps) const {
    const auto can_join = [&](const step& each) {
      return parts_.groups[each.group].alone_for == 0;
    };
    const bool together = book_.costs.moves_together() &&
                          (parts_.taken > 0 || !parts_.from_profiles()) && can_join(steps[0]);
    const auto period = static_cast<std::size_t>(tuned::stay_period);
    if (!book_.costs.knows_joint_cost()) steps = steps.first(std::min(steps.size(), period));
    // The groups take turns to stay, in the first round and then ever more rarely.
    const std::size_t round = parts_.taken / period;
    const bool watches = together && (round == 0 || (round > 1 && std::has_single_bit(round)));
    const auto stays = [&](const step& each) {
      if (parts_.voids > 0) return each.worth < HUGE_VAL;
      return watches && (each.group + parts_.taken) % period == 0;
    };
    if (parts_.voids == 0 && steps.size() > 1 && stays(steps[0]) && can_join(steps[1]))
      steps = steps.subspan(1);
    state s = base_.with(*steps[0].change);
    if (!specialists_.allows(s)) return std::nullopt;
    double survival = 1;
    for (const step& each : together ? steps.subspan(1) : steps.first(0)) {
      // Those behind a failure learn nothing.
      const double chance =
          each.fresh == nullptr ? 1 : 1 - parts_.groups[each.group].failure_chance();
      if (stays(each) || !can_join(each) || survival * chance < 0.5 ||
          !specialists_.allows(s.with(*each.change)))
        continue;
      survival *= chance;
      s.apply(*each.change);
    }
    move run = trial_of(s, steps[0].change->key, {});
    if (run && steps[0].fresh != nullptr) {
      run->terms = steps[0].fresh->terms;
      run->score = steps[0].fresh->score;
    }
    return run;
  }

  [[nodiscard]] move run_of_base(joint_terms terms) const {
    return trial_of(base_, {}, std::move(terms));
  }

  [[nodiscard]] bool is_out(const state& s) const {
    return std::any_of(out_.begin(), out_.end(),
                       [&](const state& each) { return each.hash() == s.hash(); });
  }

  [[nodiscard]] const contender* contender_of(const state& s) const {
    for (const auto& [key, rivals] : book_.evidence.contenders()) {
      for (const contender& c : rivals) {
        if (c.state_hash == s.hash() && !c.stale && parts_.has_read(c.node)) return &c;
      }
    }
    return nullptr;
  }

  /// More runs of the trial that has this state, or else a new one, if one is left. Its changes
  /// begin with the leaders, and end with the one under `last_key`.
  [[nodiscard]] move trial_of(const state& s, const std::string& last_key,
                              joint_terms terms) const {
    std::vector<action> movers;
    for (const group_race& r : races_) {
      const part_group& g = parts_.groups[r.group];
      if (r.leader != g.leader) terms.leaders.push_back(g.arms[r.leader].change);
      const action* given = s.find(g.key);
      const action& a = given != nullptr ? *given : g.arms[0].change;
      if (tree_.current_state().hash_with(a) != tree_.current_state().hash())
        (g.arm_in(s) == r.leader ? terms.along : movers).push_back(a);
    }
    sort_by(movers, [&](const action& a) { return a.key == last_key; });
    terms.along.insert(terms.along.end(), movers.begin(), movers.end());
    if (is_out(s)) return std::nullopt;
    if (const contender* known = contender_of(s)) {
      terms.along.clear();
      return events::chosen{.node = known->node,
                            .action = tree_[known->node].action(),
                            .again = rerun{.against = tree_.current()},
                            .joint = std::move(terms)};
    }
    if (tree_.trials() >= options_.max_trials) return std::nullopt;
    const part_group& any = parts_.groups[1];
    action last = terms.along.empty() ? any.arms[any.arm_in(s).value()].change : terms.along.back();
    if (!terms.along.empty()) terms.along.pop_back();
    return events::chosen{
        .node = tree_.size(), .action = std::move(last), .joint = std::move(terms)};
  }

  const ledger& book_;
  const tree& tree_;
  const part_book& parts_;
  const campaign_options& options_;
  team& specialists_;
  state base_;
  std::vector<state> out_;
  std::vector<group_race> races_;
};

}  // namespace pleach::detail
