// Cooperative games: what each set of players is worth.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <pleach/core/result.hpp>
#include <pleach/detail/finite.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

/// A set of players: player i is bit i.
using coalition = std::uint64_t;

namespace detail {

/// A `coalition` has one bit for each.
inline constexpr std::size_t max_players = 64;

/// The most that a table of all coalitions may have. Such a table takes 8 GiB.
inline constexpr std::size_t max_exact_players = 30;

/// The coalition of one player.
constexpr coalition only(std::size_t player) noexcept { return coalition{1} << player; }

}  // namespace detail
/// Whether `player` is in the coalition.
constexpr bool has_player(coalition members, std::size_t player) noexcept {
  return (members & detail::only(player)) != 0;
}
namespace detail {

/// The coalition of all the players.
constexpr coalition everyone(std::size_t players) noexcept {
  return players == 0 ? 0 : ~coalition{0} >> (max_players - players);
}

/// "debugger+profiler"; empty for no one.
inline std::string coalition_text(coalition members, std::span<const std::string> players) {
  std::string text;
  for (std::size_t i = 0; i < players.size(); ++i) {
    if (has_player(members, i)) text += (text.empty() ? "" : "+") + players[i];
  }
  return text;
}

}  // namespace detail

/// The worth of every coalition, indexed by the coalition. Too many players are refused before
/// anything is allocated or called.
template <std::invocable<coalition> Worth>
result<std::vector<double>> tabulate(std::size_t players, Worth&& worth) {
  if (players > detail::max_exact_players) {
    return error{"an exact table takes at most " + std::to_string(detail::max_exact_players) +
                 " players, not " + std::to_string(players) + "; sample the game instead"};
  }
  std::vector<double> table(detail::only(players));
  for (coalition members = 0; members < table.size(); ++members) {
    table[members] = static_cast<double>(worth(members));
    if (!detail::is_finite(table[members]))
      return error{"the worth of coalition " + std::to_string(members) + " is not finite"};
  }
  return table;
}

/// One number for each player and one for each pair.
class indices {
 public:
  explicit indices(std::size_t players = 0) : players_(players), terms_(players * players) {}

  [[nodiscard]] std::size_t players() const noexcept { return players_; }
  [[nodiscard]] double value(std::size_t i) const { return pair(i, i); }
  double& value(std::size_t i) { return pair(i, i); }
  /// The same in either order.
  [[nodiscard]] double pair(std::size_t i, std::size_t j) const { return terms_[place(i, j)]; }
  double& pair(std::size_t i, std::size_t j) { return terms_[place(i, j)]; }

 private:
  [[nodiscard]] std::size_t place(std::size_t i, std::size_t j) const noexcept {
    return i < j ? i * players_ + j : j * players_ + i;
  }

  std::size_t players_;
  std::vector<double> terms_;
};

namespace detail {

inline result<std::size_t> players_of(std::span<const double> table) {
  if (!std::has_single_bit(table.size())) {
    return error{"a game's table has 2^n entries, not " + std::to_string(table.size())};
  }
  return static_cast<std::size_t>(std::countr_zero(table.size()));
}

inline std::size_t size_of(coalition members) noexcept {
  return static_cast<std::size_t>(std::popcount(members));
}

/// +1 if an even number of `players` is missing from `members`, else -1.
inline double parity(coalition players, coalition members) noexcept {
  return size_of(players & ~members) % 2 == 0 ? 1 : -1;
}

}  // namespace detail
}  // namespace pleach
