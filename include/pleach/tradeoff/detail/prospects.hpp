// Which states are worth measuring for a trade-off.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <pleach/search/campaign.hpp>
#include <pleach/space/models/budget_model.hpp>
#include <pleach/tradeoff/detail/state_grid.hpp>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace pleach::detail {

/// What is known or expected of a state.
struct prospect {
  pleach::state state;
  double used = 0;                ///< Of the allowance that is traded.
  std::optional<double> level{};  ///< The logarithm of its speed-up.
  bool meets_others = true;
  bool is_tried = true;  ///< And not only predicted.
};

/// The baseline first, then the kept states and the latest trials that said what they use.
inline std::vector<prospect> tried_states(const tree& t, const std::string& allowance) {
  const std::vector<usage>& usages = t.usages();
  std::vector<prospect> tried;
  std::map<std::uint64_t, std::size_t> places;
  const auto any_beyond = [&](const auto& entry) {
    return entry.first != allowance && entry.first != usage::of_held_out && entry.second > 1;
  };
  for (std::size_t i = 0; i < usages.size(); ++i) {
    const usage& u = usages[i];
    const node& n = t[u.node];
    const bool is_old = i + budget_model::most_samples < usages.size();
    const bool is_suspect = n.status == node_status::crashed ||
                            n.diagnosis.cause == cause::vetoed ||
                            n.diagnosis.cause == cause::unstable || !t.sound(u.parent);
    if (!u.alone || is_suspect || (is_old && n.status != node_status::kept)) continue;
    state s = t.state_of(u.parent);
    if (n.id != tree::root) s.apply(n.action());
    if (u.used.contains(allowance) && places.try_emplace(s.hash(), tried.size()).second)
      tried.push_back({.state = s, .used = u.used.at(allowance)});
    if (!places.contains(s.hash())) continue;

    prospect& p = tried[places.at(s.hash())];
    p.meets_others = p.meets_others && std::none_of(u.used.begin(), u.used.end(), any_beyond);
    if (n.id == tree::root) p.level = 0;
    if (u.gain) p.level = t[u.parent].level + *u.gain;
    if (n.speedup && t.state_of(n.id).hash() == s.hash())
      p.level = t[n.parent].level + std::log(n.speedup->value);
  }
  return tried;
}

/// For each price of the allowance, the point whose values each pay best.
inline std::vector<point> best_at_each_price(const effect_map& effects, const additive_model& speed,
                                             const additive_model& usage) {
  constexpr int steps = 100;  // to either side of a price of 1, each a tenth dearer
  std::vector<point> points;
  for (int step = -steps; step <= steps; ++step) {
    const double price = std::pow(1.1, step);
    const auto pays = [&](const effect_row& row) {
      return speed.mean(row) - price * usage.mean(row);
    };
    point p;
    for (std::size_t i = 0; i < effects.parameters(); ++i) {
      const auto choices = effects.choices(i);
      p.push_back(
          std::max_element(choices.begin(), choices.end(), [&](const auto& a, const auto& b) {
            return pays(a.second) < pays(b.second);
          })->first);
    }
    if (points.empty() || points.back() != p) points.push_back(std::move(p));
  }
  return points;
}

inline bool is_forbidden(const state& s, const tree& t) {
  return std::any_of(s.actions().begin(), s.actions().end(),
                     [&](const action& a) { return t.forbidding(a) != nullptr; });
}

/// Fits the speed and the usage as sums of effects, and so gives a speed to the states that were
/// never timed. If the sums fit well, they also replace each state's own lucky or unlucky speed,
/// and add states that nobody has tried. `noise` is that of one run.
inline void add_predictions(std::vector<prospect>& known, const campaign_base& search,
                            double noise) {
  std::vector<state> states;
  states.reserve(known.size());
  for (const prospect& p : known) states.push_back(p.state);
  const state_grid grid(states.front().original(), states);
  const point origin = grid.encode(states.front().original());
  const effect_map effects(grid.as_space(), origin);
  if (effects.size() > budget_model::most_effects) return;

  std::vector<effect_sample> levels;
  std::vector<effect_sample> usages;
  for (const prospect& p : known) {
    const effect_row row = effects(grid.encode(p.state));
    if (p.level)
      levels.push_back({.row = row, .value = *p.level, .error = noise, .may_be_slow = noise > 0});
    usages.push_back({.row = row, .value = p.used, .scale = std::max(1.0, std::abs(p.used))});
  }
  const additive_model speed(effects.size(), levels, budget_model::usual_gain,
                             budget_model::usual_misfit);
  const bool adds_up = budget_model::adds_up(speed, effects);
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (adds_up || !known[i].level) known[i].level = speed.mean(usages[i].row);
  }
  // With several keys, a tuner may refuse a mixture that only its own `allows` knows of.
  if (!adds_up || states.front().baseline().size() > 1) return;

  const additive_model usage(effects.size(), usages, budget_model::usual_usage,
                             budget_model::usual_misfit);
  for (const point& p : best_at_each_price(effects, speed, usage)) {
    if (auto s = grid.decode(p, search.specialists()); s && !is_forbidden(*s, search.tree())) {
      known.push_back({.state = std::move(*s),
                       .used = usage.mean(effects(p)),
                       .level = speed.mean(effects(p)),
                       .is_tried = false});
    }
  }
}

/// The states that no other beats in both ways, by rising usage.
inline std::vector<prospect> front_of(std::vector<prospect> all) {
  std::erase_if(all, [](const prospect& p) { return !p.level || !p.meets_others; });
  const auto rank = [](const prospect& p) {
    return std::tuple(p.used, -p.level.value_or(0), p.state.hash());
  };
  std::sort(all.begin(), all.end(),
            [&](const prospect& a, const prospect& b) { return rank(a) < rank(b); });
  std::vector<prospect> front;
  for (prospect& p : all) {
    if (front.empty() || p.level > front.back().level) front.push_back(std::move(p));
  }
  return front;
}

/// At most `count` of a front: its two ends, and those nearest to even steps in speed between them.
inline std::vector<state> spread_along(const std::vector<prospect>& front, std::size_t count) {
  const auto level = [](const prospect& p) { return p.level.value_or(0); };
  std::vector<state> chosen;
  for (std::size_t k = 0; k < count && !front.empty(); ++k) {
    const double part = static_cast<double>(k) / static_cast<double>(count - 1);
    const double wanted = std::lerp(level(front.front()), level(front.back()), part);
    const auto is_nearer = [&](const prospect& a, const prospect& b) {
      return std::abs(level(a) - wanted) < std::abs(level(b) - wanted);
    };
    chosen.push_back(front.size() <= count
                         ? front[std::min(k, front.size() - 1)].state
                         : std::min_element(front.begin(), front.end(), is_nearer)->state);
  }
  return chosen;
}

}  // namespace pleach::detail
