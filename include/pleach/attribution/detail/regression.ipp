#pragma once

#include <cstddef>
#include <pleach/attribution/detail/regression_fit.hpp>
#include <pleach/attribution/regression.hpp>
#include <pleach/detail/linkage.hpp>

namespace pleach {

PLEACH_DETAIL_INLINE void regression::operator()(const detail::cells& data, std::size_t players,
                                                 const detail::term_sink& emit) const {
  detail::regression_fit{.max_interactions = max_interactions, .shrink = shrink}(data, players,
                                                                                 emit);
}

PLEACH_DETAIL_INLINE result<attribution> attribute(const observed_game& game,
                                                   const attribution_options& options) {
  return attribute(game, options, regression{});
}

}  // namespace pleach
