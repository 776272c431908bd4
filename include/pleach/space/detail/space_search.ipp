#pragma once

#include <cstdint>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/space/detail/point_search.hpp>
#include <pleach/space/space_search.hpp>
#include <span>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE space_search::space_search(pleach::space s,
                                                std::vector<detail::hint_function> hints,
                                                surrogate guide)
    : search_(std::in_place, std::move(s), std::move(hints), std::move(guide)) {}

PLEACH_DETAIL_INLINE std::optional<configuration> space_search::ask(
    std::uint64_t seed, std::span<const configuration> pending, const filter& allowed) {
  return search_->ask(seed, pending, allowed);
}

PLEACH_DETAIL_INLINE void space_search::tell(const configuration& c,
                                             std::optional<double> performance) {
  search_->tell(c, performance);
}

PLEACH_DETAIL_INLINE void space_search::revise(const configuration& c,
                                               std::optional<double> performance, double error) {
  search_->revise(c, performance, error);
}

PLEACH_DETAIL_INLINE std::optional<estimate> space_search::believed(const configuration& c) {
  return search_->believed(c);
}

PLEACH_DETAIL_INLINE std::optional<double> space_search::expected_gain() const {
  return search_->expected_gain();
}

PLEACH_DETAIL_INLINE std::vector<pleach::detail::importance> space_search::importance() const {
  return search_->importance();
}

}  // namespace pleach
