#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <pleach/tree/action.hpp>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {

/// A version of the program: the baseline plus an ordered list of actions.
class state {
 public:
  using action_type = action;

  state() = default;

  /// `baseline` gives, for each key that has parameters, their values before any change.
  explicit state(std::vector<action> baseline)
      : baseline_(std::make_shared<const std::vector<action>>(std::move(baseline))) {}

  [[nodiscard]] std::span<const action> baseline() const noexcept {
    return baseline_ ? std::span(*baseline_) : std::span<const action>{};
  }
  [[nodiscard]] std::span<const action> actions() const noexcept { return actions_; }

  /// This state with `change` as its last action, in place of any other of the same key.
  [[nodiscard]] state with(const action& change) const {
    state next = *this;
    next.apply(change);
    return next;
  }

  /// The same with all the changes of a proposal.
  [[nodiscard]] state with_all(const proposal& changes) const {
    state next = *this;
    for (const action& a : changes.along) next.apply(a);
    next.apply(changes.action);
    return next;
  }

  /// The same as `with`, in place.
  void apply(const action& change) {
    std::erase_if(actions_, [&](const action& a) { return a.key == change.key; });
    action shortest = reduced(change);
    if (!shortest.payload.empty() || !has_parameters(change.key)) {
      actions_.push_back(std::move(shortest));
    }
  }

  /// The same baseline with no actions.
  [[nodiscard]] state original() const {
    state bare;
    bare.baseline_ = baseline_;
    return bare;
  }

  /// `change` less the settings that the baseline has already. States store actions in this form.
  [[nodiscard]] action reduced(const action& change) const {
    const action* base = find_in(baseline(), change.key);
    if (base == nullptr) return change;
    action shortest{change.kind, change.key, {}};
    for (const setting& s : change.payload) {
      if (!base->payload.holds(s)) shortest.payload.set(s.name, s.value);
    }
    return shortest;
  }

  /// All settings of `change`'s key, once `change` is applied.
  [[nodiscard]] configuration expanded(const action& change) const {
    const action* base = find_in(baseline(), change.key);
    configuration all = base != nullptr ? base->payload : configuration{};
    for (const setting& s : change.payload) all.set(s.name, s.value);
    return all;
  }

  [[nodiscard]] const action* find(std::string_view key) const { return find_in(actions_, key); }
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }
  [[nodiscard]] bool has_parameters(std::string_view key) const {
    return find_in(baseline(), key) != nullptr;
  }

  /// All settings of one key. Use it when two tuners have parameters of the same name.
  [[nodiscard]] configuration settings(std::string_view key) const {
    const action* changed = find(key);
    return expanded(changed != nullptr ? *changed : action{.key = std::string(key)});
  }

  /// The settings of all keys that have parameters, together.
  [[nodiscard]] configuration settings() const {
    configuration all;
    for (const std::span<const action> list : {baseline(), actions()}) {
      for (const action& a : list) {
        if (!has_parameters(a.key)) continue;
        for (const setting& s : a.payload) all.set(s.name, s.value);
      }
    }
    return all;
  }

  /// The latest value of a parameter. Raises if there is none of that name.
  const value& operator[](std::string_view name) const {
    for (const std::span<const action> list : {actions(), baseline()}) {
      for (auto a = list.rbegin(); a != list.rend(); ++a) {
        if (const value* found = a->payload.find(name)) return *found;
      }
    }
    detail::raise("no parameter is named " + detail::quote(name));
  }

  /// The same for the same actions in any order, and 0 for the baseline.
  [[nodiscard]] std::uint64_t hash() const noexcept {
    std::uint64_t sum = 0;
    for (const action& a : actions_) sum += a.hash();
    return sum;
  }

  /// `with(change).hash()`, without the copy.
  [[nodiscard]] std::uint64_t hash_with(const action& change) const {
    const action* replaced = find(change.key);
    const action shortest = reduced(change);
    const bool vanishes = shortest.payload.empty() && has_parameters(change.key);
    return hash() - (replaced != nullptr ? replaced->hash() : 0) + (vanishes ? 0 : shortest.hash());
  }

  /// `with_all(changes).hash()`, without the copy. Each change must have a key of its own.
  [[nodiscard]] std::uint64_t hash_with_all(const proposal& changes) const {
    std::uint64_t sum = hash_with(changes.action);
    for (const action& a : changes.along) sum += hash_with(a) - hash();
    return sum;
  }

 private:
  static const action* find_in(std::span<const action> list, std::string_view key) {
    const auto at =
        std::find_if(list.begin(), list.end(), [&](const action& a) { return a.key == key; });
    return at == list.end() ? nullptr : &*at;
  }

  std::shared_ptr<const std::vector<action>> baseline_;
  std::vector<action> actions_;
};

}  // namespace pleach
