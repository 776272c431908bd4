#pragma once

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
  [[nodiscard]] state with(const action& change) const;

  /// The same with all the changes of a proposal.
  [[nodiscard]] state with_all(const proposal& changes) const;

  /// The same as `with`, in place.
  void apply(const action& change);

  /// The same baseline with no actions.
  [[nodiscard]] state original() const;

  /// `change` less the settings that the baseline has already. States store actions in this form.
  [[nodiscard]] action reduced(const action& change) const;

  /// All settings of `change`'s key, once `change` is applied.
  [[nodiscard]] configuration expanded(const action& change) const;

  [[nodiscard]] const action* find(std::string_view key) const { return find_in(actions_, key); }
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }
  [[nodiscard]] bool has_parameters(std::string_view key) const {
    return find_in(baseline(), key) != nullptr;
  }

  /// All settings of one key. Use it when two tuners have parameters of the same name.
  [[nodiscard]] configuration settings(std::string_view key) const;

  /// The settings of all keys that have parameters, together.
  [[nodiscard]] configuration settings() const;

  /// The latest value of a parameter. Raises if there is none of that name.
  const value& operator[](std::string_view name) const;

  /// The same for the same actions in any order, and 0 for the baseline.
  [[nodiscard]] std::uint64_t hash() const noexcept;

  /// `with(change).hash()`, without the copy.
  [[nodiscard]] std::uint64_t hash_with(const action& change) const;

  /// `with_all(changes).hash()`, without the copy. Each change must have a key of its own.
  [[nodiscard]] std::uint64_t hash_with_all(const proposal& changes) const;

 private:
  static const action* find_in(std::span<const action> list, std::string_view key);

  std::shared_ptr<const std::vector<action>> baseline_;
  std::vector<action> actions_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/tree/detail/state.ipp>
#endif
