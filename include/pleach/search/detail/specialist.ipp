#pragma once

#include <pleach/detail/linkage.hpp>
#include <pleach/search/specialist.hpp>
#include <utility>

namespace pleach {

PLEACH_DETAIL_INLINE specialist::specialist(proposals list)
    : specialist([list = std::move(list)](const brief& /*unused*/) { return list; }) {}

PLEACH_DETAIL_INLINE result<action> team::admit(const action& a) const {
  result<action> admitted = a;
  for (auto member = members.begin(); admitted && member != members.end(); ++member)
    admitted = member->admit(*admitted);
  return admitted;
}

PLEACH_DETAIL_INLINE bool team::allows(const state& s) const {
  return std::all_of(members.begin(), members.end(),
                     [&](const specialist& m) { return m.allows(s); });
}

PLEACH_DETAIL_INLINE void team::refine(const brief& b, std::span<detail::belief> beliefs) {
  for (specialist& member : members) member.refine(b, beliefs);
}

PLEACH_DETAIL_INLINE void team::add(specialist member) { members.push_back(std::move(member)); }

}  // namespace pleach
