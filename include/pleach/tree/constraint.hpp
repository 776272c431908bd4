#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <pleach/core/configuration.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {

/// A node's place in its tree, in the order in which trials began.
using node_id = std::size_t;

/// A region in which no action is tried. It holds at its scope and in every state below.
struct constraint {
  std::string key{};         ///< It concerns the actions of this key
  configuration equal{};     ///< that have all of these values
  configuration at_least{};  ///< and reach all of these.
  std::string reason{};
  node_id scope = 0;
  /// It lapses once the campaign has begun this many trials,
  std::optional<std::size_t> until_trial{};
  /// or when an action is kept for one of these keys.
  std::vector<std::string> until_changed{};
  /// It rests on little evidence, so it may be lifted when nothing else is left to try.
  bool provisional = false;

  /// `settings` are all settings of `changed_key`: see `state::expanded`.
  [[nodiscard]] bool forbids(std::string_view changed_key, const configuration& settings) const {
    const auto same = [&](const setting& s) { return settings.holds(s); };
    const auto reached = [&](const setting& bound) {
      const value* v = settings.find(bound.name);
      return v != nullptr && v->is_number() && bound.value.is_number() &&
             v->as<double>() >= bound.value.as<double>();
    };
    return changed_key == key && std::all_of(equal.begin(), equal.end(), same) &&
           std::all_of(at_least.begin(), at_least.end(), reached);
  }

  /// "gemm: layout=row tile>=64"
  [[nodiscard]] std::string text() const {
    std::string region = equal.text();
    for (const setting& s : at_least) {
      region += (region.empty() ? "" : " ") + s.name + ">=" + s.value.text();
    }
    return region.empty() ? key : key + ": " + region;
  }
};

}  // namespace pleach
