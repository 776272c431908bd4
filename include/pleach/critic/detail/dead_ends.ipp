#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <pleach/critic/dead_ends.hpp>
#include <pleach/detail/linkage.hpp>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::optional<constraint> dead_ends::operator()(const diagnosis& why,
                                                                     const node& failed,
                                                                     const tree& t) const {
  if (why.cause != cause::resources && why.cause != cause::unsupported &&
      why.cause != cause::wrong_target && why.cause != cause::communication) {
    return std::nullopt;
  }
  const action& a = failed.action();
  constraint c{.key = a.key, .reason = why.finding, .scope = failed.parent, .provisional = true};
  if (!t.current_state().has_parameters(a.key)) {
    c.equal = a.payload;
  } else if (!draw_region(c, t.current_state().expanded(a), why, t)) {
    return std::nullopt;
  }
  c.until_trial = t.trials() + life_trials * (c.provisional ? 1 : 4);
  return c;
}

PLEACH_DETAIL_INLINE bool dead_ends::draw_region(constraint& c, const configuration& crashed,
                                                 const diagnosis& why, const tree& t) const {
  const state& now = t.current_state();
  std::vector<configuration> ran{now.settings(c.key), now.original().settings(c.key)};
  std::vector<configuration> alike;
  for (const node_id id : t.recent(window)) {
    const node& n = t[id];
    if (n.action().key != c.key) continue;
    if (n.speedup) ran.push_back(now.expanded(n.action()));
    if (n.diagnosis.signature == why.signature) alike.push_back(now.expanded(n.action()));
  }
  for (const setting& s : crashed) {
    const auto has = [&](const configuration& other) { return other.holds(s); };
    if (why.cause == cause::resources) {
      // What is at least as large in every size will not fit either.
      const bool is_size = s.value.is_number() && s.value.held() != value::type::boolean;
      (is_size ? c.at_least : c.equal).set(s.name, s.value);
    } else if (std::none_of(ran.begin(), ran.end(), has) &&
               std::all_of(alike.begin(), alike.end(), has)) {
      c.equal.set(s.name, s.value);  // a value that has only ever failed in this way
    }
  }
  const auto inside = [&](const configuration& other) { return c.forbids(c.key, other); };
  // That more means larger is only a guess: more shards need less memory.
  c.provisional =
      why.cause == cause::resources ||
      1 + static_cast<std::size_t>(std::count_if(alike.begin(), alike.end(), inside)) < firm_after;
  return std::none_of(ran.begin(), ran.end(), inside);
}

}  // namespace pleach
