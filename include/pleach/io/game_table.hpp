// Reads the table of `pleach attribute`: coalition, value, and optionally unit and group.
#pragma once

#include <filesystem>
#include <pleach/attribution/attribution.hpp>
#include <string>
#include <vector>

namespace pleach {

/// The experiments that one file holds.
struct game_table {
  std::vector<observed_game> games{};  ///< One for each group, all with the same players.
  std::vector<std::string> groups{};   ///< In order of appearance; empty with no such column.
  std::vector<std::string> warnings{};
};

/// Reads a table with a column for each player, as `pleach attribute` does.
result<game_table> read_game_table(const std::filesystem::path& path);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/game_table.ipp>
#endif
