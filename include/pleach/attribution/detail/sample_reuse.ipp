#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <pleach/attribution/detail/design.hpp>
#include <pleach/attribution/sample_reuse.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/statistics.hpp>
#include <span>

namespace pleach {

PLEACH_DETAIL_INLINE void sample_reuse::operator()(const detail::cells& data, std::size_t players,
                                                   const detail::term_sink& emit) const {
  if (!detail::could_be_a_sample(data, players)) return;
  for (std::size_t i = 0; i < players; ++i) {
    for (std::size_t j = i; j < players; ++j)
      contrast(data, i, j, detail::unseen_part(data, players), emit);
  }
}

PLEACH_DETAIL_INLINE void sample_reuse::contrast(const detail::cells& data, std::size_t i,
                                                 std::size_t j, double unseen,
                                                 const detail::term_sink& emit) {
  std::array<detail::moments, 4> groups{};
  const auto group_of = [&](const detail::cell& c) -> detail::moments& {
    return groups[(has_player(c.members, i) ? 1U : 0U) +
                  (i != j && has_player(c.members, j) ? 2U : 0U)];
  };
  for (const detail::cell& c : data.all()) group_of(c).add(c.mean);

  detail::spread_sum error;
  bool known = true;
  for (const detail::moments& g : std::span(groups).first(i == j ? 2 : 4)) {
    if (g.count == 0) return;  // undefined, which is not 0
    known = known && g.count > 1;
    if (known) error.add({.variance = unseen * g.variance() / g.count, .freedom = g.count - 1});
  }
  detail::sampled_term t{.players = detail::only(i) | detail::only(j),
                         .weights = {},
                         .sampling = known ? std::optional(error.total()) : std::nullopt};
  for (const detail::cell& c : data.all())
    t.weights.push_back(detail::parity(t.players, c.members) / group_of(c).count);
  emit(t);
}

}  // namespace pleach
