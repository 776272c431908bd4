#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <pleach/detail/linkage.hpp>
#include <pleach/search/knowledge.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

PLEACH_DETAIL_INLINE double nearness(const knowledge_key& a, const knowledge_key& b) {
  const auto shared = [](const std::string& x, const std::string& y) {
    return !x.empty() && x == y;
  };
  return (a.workload == b.workload     ? 1
          : shared(a.family, b.family) ? 0.95
                                       : 0.3) *
         (a.hardware == b.hardware                       ? 1
          : shared(a.instruction_set, b.instruction_set) ? 0.85
                                                         : 0.5) *
         (a.versions == b.versions ? 1 : 0.72);
}

}  // namespace detail

PLEACH_DETAIL_INLINE proposals knowledge::propose(const brief& b) const {
  for (const std::vector<detail::recipe_step>& recipe : recipes) {
    if (!recipe.empty() && recipe[0].origin && b.origin && recipe[0].origin != b.origin) continue;
    int doubt = 0;
    for (auto step = recipe.begin(); step != recipe.end() && doubt < 3; ++step) {
      proposal offer = step->proposal;
      offer.action.kind = recipe_kind;
      const auto trials = b.tree.trials_of(offer.action);
      const std::uint64_t hash = b.state.reduced(offer.action).hash();
      const auto is_it = [&](const detail::refusal& r) { return r.action.hash() == hash; };
      if (trials.empty() && std::none_of(b.refused.begin(), b.refused.end(), is_it)) return {offer};
      if (!trials.empty()) doubt += doubt_from(b.tree[trials.front()]);
    }
  }
  return {};
}

PLEACH_DETAIL_INLINE std::vector<std::string> knowledge::shortfalls(const tree& t) const {
  std::set<std::string> lines;
  for (const std::vector<detail::recipe_step>& recipe : recipes) {
    for (const detail::recipe_step& step : recipe) {
      const auto trials = t.trials_of(step.proposal.action);
      if (trials.empty() || t[trials.front()].status == node_status::running) continue;
      const node& n = t[trials.front()];
      if (n.speedup && n.speedup->value - 1 >= 0.8 * (step.speedup - 1)) continue;
      lines.insert(step.proposal.action.text() + " was recorded at " +
                   detail::short_text(step.speedup) + "x, but " +
                   (n.speedup ? "gave " + detail::short_text(n.speedup->value) + "x" : "failed"));
    }
  }
  return {lines.begin(), lines.end()};
}

PLEACH_DETAIL_INLINE int knowledge::doubt_from(const node& trial) {
  if (trial.status == node_status::kept) return -1;
  const bool ahead =
      trial.diagnosis.cause == cause::inconclusive && trial.speedup && trial.speedup->value > 1;
  return trial.status == node_status::running || ahead ? 0 : 1;
}

namespace detail {

inline knowledge recall_one_origin(std::vector<knowledge_entry> entries, const knowledge_key& key) {
  constexpr double recipe_nearness = 0.7;
  constexpr std::size_t max_recipes = 3;
  constexpr double max_weight = 4;  // so that a few trials can overrule any history

  const auto rank = [&](const knowledge_entry& e) {
    return std::pair(nearness(e.key, key), e.speedup);
  };
  std::sort(entries.begin(), entries.end(),
            [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  knowledge known;
  std::map<std::string, prior> sums;
  for (knowledge_entry& e : entries) {
    const double near = nearness(e.key, key);
    for (const prior& p : e.priors) {
      // The default takes part too, so far-off entries move it little.
      prior& sum = sums.try_emplace(p.kind, default_prior(p.kind)).first->second;
      const double weight = near * near * std::min(p.weight, 2 * max_weight);
      sum.weight += weight;
      for (const auto member :
           {&prior::gain, &prior::cost, &prior::accuracy_risk, &prior::crash_risk}) {
        sum.*member += (p.*member - sum.*member) * weight / sum.weight;
      }
    }
    if (near < recipe_nearness) continue;
    if (!e.recipe.empty() && known.recipes.size() < max_recipes)
      known.recipes.push_back(std::move(e.recipe));
    known.failures.insert(known.failures.end(), e.failures.begin(), e.failures.end());
    for (std::string& lesson : e.lessons) {
      if (std::count(known.lessons.begin(), known.lessons.end(), lesson) == 0)
        known.lessons.push_back(std::move(lesson));
    }
  }
  for (auto& [kind, p] : sums) {
    p.weight = std::min(p.weight, max_weight);
    known.priors.push_back(p);
  }
  if (!known.recipes.empty()) {
    known.priors.push_back({.kind = knowledge::recipe_kind,
                            .gain = 1,
                            .accuracy_risk = 0.02,
                            .crash_risk = 0.02,
                            .weight = 8});
  }
  return known;
}

}  // namespace detail

PLEACH_DETAIL_INLINE knowledge detail::recall(std::vector<detail::knowledge_entry> entries,
                                              const knowledge_key& key,
                                              std::optional<origin> only) {
  std::optional<knowledge> all;
  for (const origin each : {origin::measured, origin::recorded, origin::modelled}) {
    std::vector<detail::knowledge_entry> own;
    for (detail::knowledge_entry& e : entries) {
      if (e.origin == each) own.push_back(std::move(e));
    }
    if (own.empty() || each != only.value_or(each)) continue;
    knowledge known = detail::recall_one_origin(std::move(own), key);
    if (!all) all = {.failures = std::move(known.failures), .lessons = std::move(known.lessons)};
    for (detail::prior& p : known.priors) {
      p.origin = each;
      all->priors.push_back(std::move(p));
    }
    for (std::vector<detail::recipe_step>& recipe : known.recipes) {
      for (detail::recipe_step& step : recipe) step.origin = each;
      all->recipes.push_back(std::move(recipe));
    }
  }
  return all.value_or(knowledge{});
}

PLEACH_DETAIL_INLINE detail::knowledge_entry detail::distil(const campaign_base& search,
                                                            knowledge_key key) {
  constexpr std::size_t max_failures = 100;
  const tree& t = search.tree();
  const auto outcome = search.summary();
  detail::knowledge_entry entry{
      .key = std::move(key), .origin = outcome.origin, .speedup = outcome.speedup.value};

  std::map<std::string, detail::recipe_step> steps;  // a key's last action stands for all its keeps
  for (node_id id = t.best(); id != tree::root; id = t[id].parent) {
    detail::recipe_step& step =
        steps.try_emplace(t[id].action().key, detail::recipe_step{.proposal = t[id].proposal})
            .first->second;
    step.speedup *= t[id].speedup.value_or(estimate{.value = 1}).value;
    step.proposal.along.clear();  // each is a step of its own
    for (const action& a : t[id].proposal.along)
      steps.try_emplace(a.key, detail::recipe_step{.proposal = {.action = a}});
  }
  const state best = t.state_of(t.best());
  for (const action& a : best.actions()) {
    entry.recipe.push_back(steps[a.key]);
    entry.recipe.back().proposal.action.payload = best.expanded(a);
    entry.recipe.back().proposal.expected_gain.reset();  // it was a guess, and this is a result
  }

  std::set<std::string> kinds;
  for (const node_id id : t.finished()) {
    const node& n = t[id];
    if (n.action().kind != knowledge::recipe_kind) kinds.insert(n.action().kind);
    if (n.status != node_status::crashed || detail::blames_machine(n.diagnosis.cause)) continue;
    const auto same = std::find_if(entry.failures.begin(), entry.failures.end(),
                                   [&](const detail::known_failure& f) {
                                     return f.diagnosis.signature == n.diagnosis.signature;
                                   });
    if (same != entry.failures.end()) {
      ++same->count;
    } else if (entry.failures.size() < max_failures) {
      entry.failures.push_back({.action = {.kind = n.action().kind,
                                           .key = n.action().key,
                                           .payload = best.expanded(n.action())},
                                .diagnosis = n.diagnosis,
                                .count = 1});
    }
  }
  for (const std::string& kind : kinds) {
    entry.priors.push_back(search.experience().belief(kind));
    entry.priors.back().origin.reset();  // it is the entry's
  }
  for (const constraint& c : t.constraints()) {
    if (!c.provisional) entry.lessons.push_back("avoid " + c.text() + " (" + c.reason + ")");
  }
  return entry;
}

}  // namespace pleach
