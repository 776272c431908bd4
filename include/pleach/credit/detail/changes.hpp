// The players of a campaign's game, and the state that each set of them stands for.
#pragma once

#include <pleach/attribution/game.hpp>
#include <pleach/search/specialist.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Each action of a state is a player, but a tuner's is split into its parameters.
///
/// A parameter that is inactive in the baseline or in the best state is no player, since it cannot
/// be changed alone. Wherever it is active, it takes its value from the side that has one.
class change_set {
 public:
  change_set(state best, const team& specialists) : best_(std::move(best)), team_(specialists) {
    for (const action& a : best_.actions()) {
      if (!best_.has_parameters(a.key)) {
        changes_.push_back(a);
        continue;
      }
      action start{.kind = a.kind, .key = a.key, .payload = best_.original().settings(a.key)};
      const action before = start;
      const action after{.kind = a.kind, .key = a.key, .payload = best_.settings(a.key)};
      for (const setting& s : a.payload) {
        const value* old = before.payload.find(s.name);
        if (old != nullptr && old->is_none() && stays_inactive(before, s)) {
          start.payload.set(s.name, s.value);
        } else if (old == nullptr || !s.value.is_none() || !stays_inactive(after, {s.name, *old})) {
          changes_.push_back({.kind = a.kind, .key = a.key, .payload = {s}});
        }
      }
      starts_.push_back(std::move(start));
    }
  }

  [[nodiscard]] const std::vector<action>& all() const noexcept { return changes_; }

  /// With one space and nothing else, its key would only be noise.
  [[nodiscard]] std::string name(std::size_t i) const {
    return best_.actions().size() == 1 && !starts_.empty() ? changes_[i].payload.text()
                                                           : changes_[i].text();
  }

  /// The error says which constraint the subset breaks.
  result<state> state_of(coalition members) const {
    state built = best_.original();
    auto start = starts_.begin();
    for (const action& a : best_.actions()) {
      const bool split = best_.has_parameters(a.key);
      action part = split ? *start++ : a;
      bool present = split;
      for (std::size_t i = 0; i < changes_.size(); ++i) {
        if (!has_player(members, i) || changes_[i].key != a.key) continue;
        present = true;
        for (const setting& s : changes_[i].payload) part.payload.set(s.name, s.value);
      }
      if (!present) continue;
      const auto admitted = team_.admit(part);
      PLEACH_DETAIL_TRY(admitted);
      built.apply(*admitted);
    }
    return built;
  }

 private:
  [[nodiscard]] bool stays_inactive(action a, const setting& s) const {
    a.payload.set(s.name, s.value);
    const auto admitted = team_.admit(a);
    return admitted && admitted->payload[s.name].is_none();
  }

  state best_;
  const team& team_;
  std::vector<action> changes_;
  std::vector<action> starts_;  ///< For each split action, its settings with no player in.
};

}  // namespace pleach::detail
