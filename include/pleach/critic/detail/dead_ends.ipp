#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <pleach/critic/detail/dead_ends.hpp>
#include <pleach/detail/linkage.hpp>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::optional<constraint> detail::dead_ends::operator()(const diagnosis& why,
                                                                             const node& failed,
                                                                             const tree& t) const {
  const action& a = failed.action();
  const bool is_tuned = t.current_state().has_parameters(a.key);
  const bool of_direction = why.cause == cause::resources || why.cause == cause::unsupported ||
                            why.cause == cause::wrong_target || why.cause == cause::communication;
  if (detail::blames_machine(why.cause) || (!of_direction && !is_tuned)) return std::nullopt;
  constraint c{.key = a.key, .reason = why.finding, .scope = failed.parent, .provisional = true};
  if (!is_tuned) {
    c.equal = a.payload;
  } else if (!draw_region(c, t.current_state().expanded(a), why, of_direction, t)) {
    return std::nullopt;
  }
  c.until_trial = t.trials() + life_trials * (c.provisional ? 1 : 4);
  return c;
}

PLEACH_DETAIL_INLINE bool detail::dead_ends::draw_region(constraint& c,
                                                         const configuration& crashed,
                                                         const diagnosis& why, bool of_direction,
                                                         const tree& t) const {
  const state& now = t.current_state();
  std::vector<configuration> ran{now.settings(c.key), now.original().settings(c.key)};
  std::vector<configuration> alike;
  for (const node_id id : t.recent(window)) {
    const node& n = t[id];
    if (const action* own = n.proposal.under(c.key); own != nullptr && n.speedup)
      ran.push_back(now.expanded(*own));
    if (n.action().key == c.key && n.status == node_status::crashed &&
        n.diagnosis.signature == why.signature)
      alike.push_back(now.expanded(n.action()));
  }
  configuration shared;
  for (const setting& s : crashed) {
    const auto has = [&](const configuration& other) { return other.holds(s); };
    if (why.cause == cause::resources) {
      // What is at least as large in every size will not fit either.
      const bool is_size = s.value.is_number() && s.value.held() != value::type::boolean;
      (is_size ? c.at_least : c.equal).set(s.name, s.value);
    } else if (std::all_of(alike.begin(), alike.end(), has)) {
      shared.set(s.name, s.value);
      // A value that has only ever failed in this way.
      if (of_direction && std::none_of(ran.begin(), ran.end(), has)) c.equal.set(s.name, s.value);
    }
  }
  if (why.cause != cause::resources && c.equal.empty() && alike.size() + 1 >= firm_after)
    c.equal = shared;
  const auto inside = [&](const configuration& other) { return c.forbids(c.key, other); };
  // That more means larger is only a guess: more shards need less memory.
  c.provisional =
      why.cause == cause::resources || !of_direction ||
      1 + static_cast<std::size_t>(std::count_if(alike.begin(), alike.end(), inside)) < firm_after;
  return std::none_of(ran.begin(), ran.end(), inside);
}

}  // namespace pleach
