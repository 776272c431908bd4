#pragma once

#include <cstddef>
#include <pleach/attribution/detail/pairwise_fit.hpp>
#include <pleach/attribution/detail/regression_fit.hpp>
#include <pleach/attribution/regression.hpp>
#include <pleach/detail/linkage.hpp>

namespace pleach {

PLEACH_DETAIL_INLINE void regression::operator()(const detail::cells& data, std::size_t players,
                                                 const detail::term_sink& emit) const {
  // With few coalitions missing, the little that is left to chance is too little to estimate from
  // a jackknife, and the noise of repeats would count twice.
  constexpr double few_missing = 0.25;
  constexpr std::size_t few_players = 5;
  const bool is_nearly_whole = !data.sampled() &&
                               detail::unseen_part(data, players) <= few_missing &&
                               (data.repeats() || players <= few_players);
  const bool is_sample = detail::could_be_a_sample(data, players);
  const detail::pairwise_fit plain(data, players);
  if ((is_nearly_whole || !is_sample) && plain.is_affordable()) return plain(emit);
  if (!is_sample) return;
  detail::regression_fit{.max_interactions = max_interactions, .shrink = shrink}(data, players,
                                                                                 emit);
}

PLEACH_DETAIL_INLINE result<attribution> attribute(const observed_game& game,
                                                   const detail::attribution_options& options) {
  return attribute(game, options, regression{});
}

}  // namespace pleach
