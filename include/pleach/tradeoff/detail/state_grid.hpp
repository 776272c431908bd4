// Whole states as the points of one space, whichever specialists made their changes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <pleach/search/specialist.hpp>
#include <pleach/space/space.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// It has an axis for each tuner's parameter and for each other key, with the values that some
/// states have. The baseline is the point of zeros.
class state_grid {
 public:
  state_grid(state baseline, std::span<const state> states) : baseline_(std::move(baseline)) {
    for (const action& a : baseline_.baseline()) {
      for (const setting& s : a.payload) axes_.push_back({.key = a.key, .parameter = s.name});
    }
    for (const state& s : states) {
      for (const action& a : s.actions()) {
        const auto has_key = [&](const axis& each) { return each.key == a.key; };
        if (std::none_of(axes_.begin(), axes_.end(), has_key)) axes_.push_back({.key = a.key});
      }
    }
    for (axis& each : axes_) {
      std::map<std::string, std::optional<action>> seen;
      for (const state& s : states) seen.insert(each.choice_in(s));
      each.choices = {each.choice_in(baseline_)};
      seen.erase(each.choices[0].first);
      each.choices.insert(each.choices.end(), seen.begin(), seen.end());
    }
  }

  /// Axes with the same values get the same list, and so share effects in an additive model.
  [[nodiscard]] space as_space() const {
    std::vector<parameter> parameters;
    for (const axis& each : axes_) {
      std::vector<value> labels;
      labels.reserve(each.choices.size());
      for (const auto& [label, change] : each.choices) labels.emplace_back(label);
      parameters.emplace_back(std::to_string(parameters.size()), std::move(labels));
    }
    return space(std::move(parameters));
  }

  /// `s` must be one of the states that the grid was made from.
  [[nodiscard]] point encode(const state& s) const {
    point p;
    for (const axis& each : axes_) {
      const std::string label = each.choice_in(s).first;
      const auto found = std::find_if(each.choices.begin(), each.choices.end(),
                                      [&](const choice& c) { return c.first == label; });
      p.push_back(static_cast<double>(found - each.choices.begin()));
    }
    return p;
  }

  /// None if it breaks a constraint.
  [[nodiscard]] std::optional<state> decode(const point& p, const team& specialists) const {
    std::vector<action> changes;
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const std::optional<action>& part = axes_[i].choices[static_cast<std::size_t>(p[i])].second;
      if (!part) continue;
      if (changes.empty() || changes.back().key != part->key) changes.push_back(*part);
      for (const setting& s : part->payload) changes.back().payload.set(s.name, s.value);
    }
    state built = baseline_;
    for (const action& a : changes) {
      const auto admitted = specialists.admit(a);
      if (!admitted) return std::nullopt;
      built.apply(*admitted);
    }
    return built;
  }

 private:
  /// A label, and the action or the part of one that it stands for.
  using choice = std::pair<std::string, std::optional<action>>;

  struct axis {
    std::string key;
    std::optional<std::string> parameter{};
    std::vector<choice> choices{};

    [[nodiscard]] choice choice_in(const state& s) const {
      const action* own = s.find(key);
      if (!parameter)
        return own == nullptr ? choice{"absent", {}} : choice{std::to_string(own->hash()), *own};
      const value v = s.settings(key)[*parameter];
      return {
          v.is_none() ? "inactive" : "=" + v.text(),
          action{
              .kind = own == nullptr ? key : own->kind, .key = key, .payload = {{*parameter, v}}}};
    }
  };

  state baseline_;
  std::vector<axis> axes_;
};

}  // namespace pleach::detail
