#pragma once

#include <pleach/detail/linkage.hpp>
#include <pleach/spec/detail/spelt_json.hpp>
#include <pleach/spec/spec.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// Proposes states that span several keys, in order, each from wherever the search stands.
struct whole_starts {
  std::vector<std::vector<action>> wanted;

  [[nodiscard]] proposals propose(const brief& b) const {
    for (const std::vector<action>& parts : wanted) {
      proposal offer{.expected_gain = 1};
      for (const action& a : parts) {
        if (b.state.hash_with(a) != b.state.hash()) offer.along.push_back(a);
      }
      if (offer.along.empty()) continue;
      offer.action = offer.along.back();
      offer.along.pop_back();
      if (!b.tree.has_tried(b.state.hash_with_all(offer))) return {offer};
    }
    return {};
  }
};

}  // namespace detail

PLEACH_DETAIL_INLINE state spec::original() const {
  std::vector<action> settings;
  if (!baseline.empty()) settings.push_back({.key = key, .payload = baseline});
  return state(std::move(settings));
}

PLEACH_DETAIL_INLINE std::string spec::json_text(const configuration& c) const {
  return detail::dump(detail::to_json(c, commands.spelt));
}

PLEACH_DETAIL_INLINE team spec::tuners() const {
  team all;
  for (detail::parameter_group g : groups) {
    if (groups.size() == 1) g.options.start = start;
    if (groups.size() > 1)
      g.options.allows = [whole = space](const state& s) {
        return static_cast<bool>(whole.complete(s.settings()));
      };
    all.members.emplace_back(tuner(g.name, g.space, g.options));
  }
  return all;
}

PLEACH_DETAIL_INLINE specialist spec::starts() const {
  std::vector<std::vector<action>> wanted;
  for (const configuration& whole : groups.size() > 1 ? start : std::vector<configuration>{}) {
    std::vector<action>& parts = wanted.emplace_back();
    for (const detail::parameter_group& g : groups) {
      action& part = parts.emplace_back(action{.kind = "start", .key = g.name});
      for (const parameter& p : g.space.parameters()) part.payload.set(p.name(), whole[p.name()]);
    }
  }
  return detail::whole_starts{std::move(wanted)};
}

}  // namespace pleach
