// The searches that are compared: the full campaign, itself less one part, and simpler ones.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <pleach/search/campaign.hpp>
#include <pleach/search/knowledge.hpp>
#include <pleach/space/tuner.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "program.hpp"

namespace bench {

/// The default critic, or none.
struct optional_critic {
  bool on = true;
  pleach::default_critic inner{};

  [[nodiscard]] auto refuse(const pleach::proposal& offer, const pleach::tree& t) const {
    return on ? inner.refuse(offer, t) : std::nullopt;
  }
  [[nodiscard]] auto review(const pleach::trial_evidence& e) const {
    return on ? inner.review(e) : pleach::ruling::approve();
  }
  [[nodiscard]] auto diagnose(const pleach::failure& f, const pleach::node& n,
                              const pleach::tree& t) const {
    return on ? inner.diagnose(f, n, t) : std::nullopt;
  }
  [[nodiscard]] auto inspect(const pleach::situation& s) const {
    return on ? inner.inspect(s) : std::vector<pleach::request>{};
  }
};

using any_heuristic =
    std::function<double(const pleach::action_estimate&, const pleach::search_context&)>;
using any_rule = std::function<pleach::verdict(std::span<const pleach::sample_pair>,
                                               const pleach::comparison_plan&)>;
using any_campaign = pleach::campaign<optional_critic, any_heuristic, any_rule>;

template <class Tuner>
pleach::team tuner_per_part(const world& w) {
  std::vector<pleach::specialist> members;
  members.reserve(w.parts.size());
  for (const part& p : w.parts)
    members.emplace_back(Tuner(p.name, p.space, {p.baseline, {p.name}}));
  return {std::move(members)};
}

/// A tuner that keeps quiet about what it expects to gain.
struct modest_tuner {
  pleach::tuner inner;

  modest_tuner(std::string key, pleach::space s, pleach::tuner_options options)
      : inner(std::move(key), std::move(s), std::move(options)) {}

  [[nodiscard]] auto baseline() const { return inner.baseline(); }
  [[nodiscard]] auto admit(const pleach::action& a) const { return inner.admit(a); }

  void refine(const pleach::brief& b, std::span<pleach::detail::belief> beliefs) {
    inner.refine(b, beliefs);
  }

  pleach::proposals propose(const pleach::brief& b) {
    pleach::proposals offers = inner.propose(b).value();
    for (pleach::proposal& p : offers) p.expected_gain.reset();
    return offers;
  }
};

inline pleach::team joint_tuner(const world& w) {
  std::vector<pleach::parameter> parameters;
  pleach::configuration baseline;
  for (const part& p : w.parts) {
    parameters.insert(parameters.end(), p.space.parameters().begin(), p.space.parameters().end());
    for (const pleach::setting& s : p.baseline) baseline.set(s.name, s.value);
  }
  return {pleach::tuner("all", pleach::space(std::move(parameters)), {baseline})};
}

/// Changes one value in the largest bottleneck that has such a change left.
struct hill_climber {
  const world* w;
  const part* mine;

  [[nodiscard]] pleach::result<pleach::action> baseline() const {
    return pleach::action{mine->name, mine->name, mine->baseline};
  }

  /// One speaks for all; the others only declare their baselines.
  [[nodiscard]] pleach::proposals propose(const pleach::brief& b) const {
    if (mine != w->parts.data()) return {};
    pleach::random_source random(b.seed);
    for (const pleach::bottleneck& largest : b.profile) {
      const part& p = *std::find_if(w->parts.begin(), w->parts.end(),
                                    [&](const part& each) { return each.name == largest.name; });
      for (int attempt = 0; attempt < 200; ++attempt) {
        const auto& changed = p.space.parameters()[random.below(p.space.parameters().size())];
        pleach::action a{p.name, p.name, b.state.settings(p.name)};
        a.payload.set(changed.name(), changed.at(changed.draw(random)));
        a = b.state.reduced(a);
        if (b.state.hash_with(a) != b.state.hash() && !a.payload.empty() &&
            b.tree.trials_of(a).empty())
          return {{a, {p.name}}};
      }
    }
    return {};
  }
};

inline pleach::team single_agent(const world& w) {
  std::vector<pleach::specialist> members;
  members.reserve(w.parts.size());
  for (const part& p : w.parts) members.emplace_back(hill_climber{&w, &p});
  return {std::move(members)};
}

struct arm {
  std::string name;
  pleach::team (*team)(const world&) = tuner_per_part<pleach::tuner>;
  any_heuristic heuristic = pleach::ucb_heuristic{};
  any_rule rule = pleach::sequential_rule{};
  bool critic = true;
  bool reprofiles = true;
  bool learns = true;
  bool recalls = false;  ///< What a campaign on the program of another seed found.
};

inline std::vector<arm> arms() {
  const auto least_tried = [](const pleach::action_estimate&, const pleach::search_context& c) {
    return -static_cast<double>(c.category_trials);
  };
  const auto first_look = [](std::span<const pleach::sample_pair> pairs,
                             const pleach::comparison_plan& plan) {
    return pleach::speedup_of(pairs, plan.goal).value > 1 ? pleach::verdict::better
                                                          : pleach::verdict::not_better;
  };
  return {{.name = "Full campaign"},
          {.name = "Round robin", .heuristic = least_tried},
          {.name = "Flat search", .team = joint_tuner},
          {.name = "Greedy agent", .team = single_agent, .rule = first_look, .critic = false},
          {.name = "No critic", .critic = false},
          {.name = "No exploration", .heuristic = pleach::ucb_heuristic{0}},
          {.name = "No re-profiling", .reprofiles = false},
          {.name = "No learned priors", .team = tuner_per_part<modest_tuner>, .learns = false},
          {.name = "Formula as printed", .heuristic = pleach::printed_heuristic{}},
          {.name = "With a knowledge base", .recalls = true}};
}

struct run_record {
  std::vector<std::pair<double, double>> progress{};  ///< The time and quality of each new state.
  double quality = 0;                                 ///< Of the state that it recommends.
  pleach::detail::knowledge_entry learned{};
};

inline run_record run(const arm& a, const world& w, double budget_s, std::uint64_t seed,
                      const pleach::knowledge& known) {
  program target(w);
  target.reprofiles = a.reprofiles;
  pleach::campaign_options options{
      .max_trials = 100'000,
      .max_time_s = budget_s,
      .seed = seed,
      .host = {[&] { return target.now; }, [&](double s) { target.now += s; }}};
  pleach::team team = a.team(w);
  if (!a.learns) {
    for (const part& p : w.parts) options.priors.push_back({.kind = p.name, .weight = 1e300});
  }
  if (a.recalls) {
    options.priors = known.priors;
    team.members.emplace_back(known);
  }
  any_campaign search(std::move(team), options, {a.critic}, a.heuristic, a.rule);

  run_record record;
  search.observe([&](const auto& /*event*/, const pleach::tree& t) {
    const double quality = target.quality(t.current_state());
    if (record.progress.empty() || quality != record.progress.back().second)
      record.progress.emplace_back(target.now, quality);
  });
  const pleach::summary outcome = search.run(target).value();
  record.quality = outcome.best ? target.quality(*outcome.best) : 0;
  record.learned = pleach::detail::distil(search, {});
  return record;
}

}  // namespace bench
