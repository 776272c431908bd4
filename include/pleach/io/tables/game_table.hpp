// Reads the table of `pleach attribute`: coalition, value, and optionally unit and group.
#pragma once

#include <filesystem>
#include <pleach/attribution/attribution.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// The experiments that one file holds.
struct game_table {
  std::vector<observed_game> games{};  ///< One for each group, all with the same players.
  std::vector<std::string> groups{};   ///< In order of appearance; empty with no such column.
  std::vector<std::string> warnings{};
};

/// The names of a table's columns, in any letter case.
struct game_columns {
  /// Each holds 0 or 1, or True or False. With none, the table has the column `coalition`.
  std::vector<std::string> players{};
  std::string value = "value";
  std::string unit{};   ///< By default `unit`, if there is such a column.
  std::string group{};  ///< Likewise `group`.
};

/// Reads a table as `pleach attribute` does. A value that is empty or NaN is a missing observation.
result<game_table> read_game_table(const std::filesystem::path& path);

/// The same for a table with other columns.
result<game_table> read_game_table_with(const std::filesystem::path& path,
                                        const game_columns& columns);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/game_table.ipp>
#endif
