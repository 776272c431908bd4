#pragma once

#include <algorithm>
#include <cstdint>
#include <pleach/detail/linkage.hpp>
#include <pleach/tree/state.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace pleach {

PLEACH_DETAIL_INLINE state state::with(const action& change) const {
  state next = *this;
  next.apply(change);
  return next;
}

PLEACH_DETAIL_INLINE state state::with_all(const proposal& changes) const {
  state next = *this;
  for (const action& a : changes.along) next.apply(a);
  next.apply(changes.action);
  return next;
}

PLEACH_DETAIL_INLINE void state::apply(const action& change) {
  std::erase_if(actions_, [&](const action& a) { return a.key == change.key; });
  action shortest = reduced(change);
  if (!shortest.payload.empty() || !has_parameters(change.key)) {
    actions_.push_back(std::move(shortest));
  }
}

PLEACH_DETAIL_INLINE state state::original() const {
  state bare;
  bare.baseline_ = baseline_;
  return bare;
}

PLEACH_DETAIL_INLINE action state::reduced(const action& change) const {
  const action* base = find_in(baseline(), change.key);
  if (base == nullptr) return change;
  action shortest{.kind = change.kind, .key = change.key, .payload = {}};
  for (const setting& s : change.payload) {
    if (!base->payload.holds(s)) shortest.payload.add(s.name, s.value);
  }
  return shortest;
}

PLEACH_DETAIL_INLINE configuration state::expanded(const action& change) const {
  const action* base = find_in(baseline(), change.key);
  configuration all = base != nullptr ? base->payload : configuration{};
  for (const setting& s : change.payload) all.set(s.name, s.value);
  return all;
}

PLEACH_DETAIL_INLINE configuration state::settings(std::string_view key) const {
  const action* changed = find(key);
  return expanded(changed != nullptr ? *changed : action{.key = std::string(key)});
}

PLEACH_DETAIL_INLINE configuration state::settings() const {
  configuration all;
  for (const std::span<const action> list : {baseline(), actions()}) {
    for (const action& a : list) {
      if (!has_parameters(a.key)) continue;
      for (const setting& s : a.payload) all.set(s.name, s.value);
    }
  }
  return all;
}

PLEACH_DETAIL_INLINE const value& state::operator[](std::string_view name) const {
  for (const std::span<const action> list : {actions(), baseline()}) {
    for (auto a = list.rbegin(); a != list.rend(); ++a) {
      if (const value* found = a->payload.find(name)) return *found;
    }
  }
  detail::raise("no parameter is named " + detail::quote(name));
}

PLEACH_DETAIL_INLINE std::uint64_t state::hash() const noexcept {
  std::uint64_t sum = 0;
  for (const action& a : actions_) sum += a.hash();
  return sum;
}

PLEACH_DETAIL_INLINE std::uint64_t state::hash_with(const action& change) const {
  const action* replaced = find(change.key);
  const action shortest = reduced(change);
  const bool vanishes = shortest.payload.empty() && has_parameters(change.key);
  return hash() - (replaced != nullptr ? replaced->hash() : 0) + (vanishes ? 0 : shortest.hash());
}

PLEACH_DETAIL_INLINE std::uint64_t state::hash_with_all(const proposal& changes) const {
  std::uint64_t sum = hash_with(changes.action);
  for (const action& a : changes.along) sum += hash_with(a) - hash();
  return sum;
}

PLEACH_DETAIL_INLINE const action* state::find_in(std::span<const action> list,
                                                  std::string_view key) {
  const auto at =
      std::find_if(list.begin(), list.end(), [&](const action& a) { return a.key == key; });
  return at == list.end() ? nullptr : &*at;
}

}  // namespace pleach
