// What the coalitions of an incomplete table can speak for.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/attribution/detail/sampled_term.hpp>

namespace pleach::detail {

/// Whether each coalition's complement is there too. Pair interactions then cancel in the values.
inline bool is_paired(const cells& data, std::size_t players) {
  return std::all_of(data.all().begin(), data.all().end(), [&](const cell& c) {
    return data.find(everyone(players) & ~c.members).has_value();
  });
}

/// False for such as leaving each player out in turn: the rows are too few to show their own
/// error, or chance would not have made them so large, so small, or so fond of one player. A player
/// who is in all rows, or in none, is passed over, since the game is then that of the others.
inline bool could_be_a_sample(const cells& data, std::size_t players) {
  constexpr double far = 4.5;  // standard deviations
  if (data.sampled() || is_paired(data, players)) return true;
  const auto rows = static_cast<double>(data.all().size());
  const double deviation = std::sqrt(rows * unseen_part(data, players)) / 2;
  double varied = 0;
  double all_surplus = 0;
  for (std::size_t i = 0; i < players; ++i) {
    const auto with =
        static_cast<double>(std::count_if(data.all().begin(), data.all().end(),
                                          [&](const cell& c) { return has_player(c.members, i); }));
    if (with == 0 || with == rows) continue;
    if (std::abs(with - rows / 2) > far * deviation) return false;
    varied += 1;
    all_surplus += with - rows / 2;
  }
  return rows >= 2 * (varied + 1) && std::abs(all_surplus) <= far * deviation * std::sqrt(varied);
}

}  // namespace pleach::detail
