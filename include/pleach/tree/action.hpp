#pragma once

#include <cstdint>
#include <optional>
#include <pleach/core/configuration.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {

/// One change to the program, as data that the target interprets.
struct action {
  /// The category. Gains, costs and risks are learned per kind.
  std::string kind{};
  /// What is changed. A state holds one action per key: a later one replaces an earlier one.
  std::string key{};
  /// How it is changed. Empty for a plain switch.
  configuration payload{};

  /// Identifies the change itself, so the kind plays no part.
  [[nodiscard]] std::uint64_t hash() const noexcept {
    return detail::combine(detail::hash_text(key), payload.hash());
  }

  /// Values of several lines, such as patches, are left out.
  [[nodiscard]] std::string text() const {
    configuration shown;
    for (const setting& s : payload) {
      if (s.value.text().find('\n') == std::string::npos) shown.set(s.name, s.value);
    }
    return shown.empty() ? key : key + ": " + shown.text();
  }

  friend bool operator==(const action&, const action&) = default;
};

/// An action with what its specialist expects of it. Expectations only order the trials.
template <class Action>
struct basic_proposal {
  Action action{};
  /// The entries of the profile that it speeds up. Empty means the whole program.
  std::vector<std::string> bottlenecks{};
  /// The speed-up of those entries alone, if the specialist has a figure for it.
  std::optional<double> claimed_speedup{};
  /// The part of those entries' time that a trial saves on average, if the specialist has a model
  /// that says so. It counts the trials that gain nothing too, and stands in for what the
  /// campaign has learned of the kind's gains.
  std::optional<double> expected_gain{};
  /// Changes under other keys that are tried, and kept, together with `action`.
  std::vector<Action> along{};

  /// Its action under `key`, or null.
  [[nodiscard]] const Action* under(std::string_view key) const {
    for (const Action& a : along) {
      if (a.key == key) return &a;
    }
    return action.key == key ? &action : nullptr;
  }
};

/// A proposal in a campaign.
using proposal = basic_proposal<action>;

namespace detail {

/// A proposal that was turned down without a trial.
struct refusal {
  pleach::action action{};
  std::string reason{};
};

}  // namespace detail
}  // namespace pleach
