// Several tuners under one allowance, as one knapsack. Alone, each would keep what it took first.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/search/specialist.hpp>
#include <pleach/space/models/budget_model.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace pleach::detail {

/// A `budget_model` of whole states, on the values that trials have had under every key. It is made
/// afresh from the tree.
class allowance_pool {
 public:
  /// `bounds` are on whole states.
  allowance_pool(const tree& t, const allowance_parts& bounds) {
    const std::span<const usage> all = t.usages();
    std::vector<const usage*> chosen{&all.front()};
    for (const usage& u : all.last(std::min(all.size() - 1, budget_model::most_samples))) {
      if (u.alone == t[u.node].proposal.along.empty() && u.parent == t[u.node].parent)
        chosen.push_back(&u);
    }
    std::vector<state> states;
    states.reserve(chosen.size());
    for (const usage* u : chosen) states.push_back(t.state_of(u->node));
    if (!list_values(states)) return;

    std::vector<result_at> results;
    std::vector<spent_at> spent;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const usage& u = *chosen[i];
      const auto [place, is_new] = places_.try_emplace(u.node, results.size());
      if (is_new) {
        results.push_back({level_of(u, t), point_of(states[i])});
        spent.push_back({.at = results.back().at});
      }
      for (const auto& [name, part] : u.used) spent[place->second].used[name] = part;
    }
    effect_map effects(space_, results.front().at);
    if (effects.size() <= budget_model::most_effects)
      model_.emplace(std::move(effects), results, spent, bounds);
    results_ = std::move(results);
  }

  /// Whether several keys have moved, and their speeds add up.
  [[nodiscard]] bool applies() const { return model_ && model_->adds_up(); }

  /// The most promising state that has not been tried.
  [[nodiscard]] std::optional<proposal> propose(const brief& b) const {
    constexpr int draws = 48;
    random_source random(b.seed);
    std::vector<point> points;
    std::vector<proposal> offers;
    for (int i = 0; i < draws; ++i) {
      auto p = model_->plan(space_, random, 1.5 * random.uniform());
      auto offer = p ? proposal_of(*p, b) : std::nullopt;
      if (!offer) continue;
      points.push_back(std::move(*p));
      offers.push_back(std::move(*offer));
    }
    return offers.empty() ? std::nullopt
                          : std::optional(offers[ranking(model_->merit(points), 1)[0]]);
  }

  void refine(const tree& t, belief& each) const {
    const auto own = places_.find(each.node);
    const auto current = places_.find(t.current());
    if (own == places_.end() || current == places_.end() || t[each.node].parent != t.current())
      return;
    const measured_level level = model_->believed(results_[own->second]);
    const measured_level bar = model_->believed(results_[current->second]);
    if (level.level && bar.level) each = {each.node, *level.level - *bar.level, level.error};
  }

 private:
  struct site {
    std::string key;
    std::string name;
    std::vector<value> values;
  };

  static measured_level level_of(const usage& u, const tree& t) {
    const node& n = t[u.node];
    if (n.status == node_status::kept) return {.level = n.level, .error = tuned::least_shift / 2};
    if (!n.speedup)
      return {.level = u.gain ? std::optional(t[n.parent].level + *u.gain) : std::nullopt,
              .error = u.error};
    return {.level = t[n.parent].level + std::log(n.speedup->value), .error = u.error};
  }

  /// False unless the values differ under several keys.
  bool list_values(std::span<const state> states) {
    for (const action& base : states[0].baseline()) {
      std::vector<site> own;
      for (const setting& s : base.payload) own.push_back({base.key, s.name, {s.value}});
      for (const state& each : states) {
        const configuration settings = each.settings(base.key);
        for (site& s : own) {
          if (std::count(s.values.begin(), s.values.end(), settings[s.name]) == 0)
            s.values.push_back(settings[s.name]);
        }
      }
      std::erase_if(own, [](const site& s) { return s.values.size() < 2; });
      sites_.insert(sites_.end(), own.begin(), own.end());
    }
    // Values go by their places, so that sites with the same ones learn from each other.
    for (const site& s : sites_) {
      std::vector<value> labels;
      labels.reserve(s.values.size());
      for (const value& v : s.values) labels.emplace_back(v.text());
      space_.add({std::to_string(space_.parameters().size()), std::move(labels)});
    }
    return !sites_.empty() && sites_.front().key != sites_.back().key;
  }

  [[nodiscard]] point point_of(const state& s) const {
    point p;
    configuration settings;
    for (std::size_t i = 0; i < sites_.size(); ++i) {
      const site& own = sites_[i];
      if (i == 0 || own.key != sites_[i - 1].key) settings = s.settings(own.key);
      p.push_back(
          static_cast<double>(std::find(own.values.begin(), own.values.end(), settings[own.name]) -
                              own.values.begin()));
    }
    return p;
  }

  [[nodiscard]] std::optional<proposal> proposal_of(const point& p, const brief& b) const {
    std::vector<action> changes;
    for (std::size_t i = 0; i < p.size(); ++i) {
      if (i == 0 || sites_[i].key != sites_[i - 1].key)
        changes.push_back({.kind = "allowance", .key = sites_[i].key});
      changes.back().payload.add(sites_[i].name, sites_[i].values[static_cast<std::size_t>(p[i])]);
    }
    for (action& a : changes) a = b.state.reduced(a);
    std::erase_if(changes, [&](const action& a) { return b.state.hash_with(a) == b.state.hash(); });
    const auto is_refused = [&](const action& a) {
      return b.tree.forbidding(a) != nullptr ||
             std::any_of(b.refused.begin(), b.refused.end(),
                         [&](const refusal& r) { return r.action == a; });
    };
    if (changes.empty() || std::any_of(changes.begin(), changes.end(), is_refused))
      return std::nullopt;
    proposal offer{.action = changes.front(),
                   .expected_gain = 1,
                   .along = {changes.begin() + 1, changes.end()}};
    return b.tree.has_tried(b.state.hash_with_all(offer)) ? std::nullopt
                                                          : std::optional(std::move(offer));
  }

  std::vector<site> sites_;
  space space_{std::vector<parameter>{}};
  std::vector<result_at> results_;
  std::unordered_map<node_id, std::size_t> places_;  ///< Into `results_`.
  std::optional<budget_model> model_;
};

}  // namespace pleach::detail
