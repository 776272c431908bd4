// A game as pandas writes it, with a column for each player.
#pragma once

#include <cstddef>
#include <pleach/attribution/game.hpp>
#include <pleach/io/tables/table.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

inline result<bool> presence_cell(const table& t, const table_row& row, std::size_t column) {
  const std::string word = lower(row.cells[column]);
  if (word == "true" || word == "yes") return true;
  if (word == "false" || word == "no") return false;
  if (const auto number = t.number(row, column); number && (*number == 0 || *number == 1))
    return *number == 1;
  return t.problem(row, column,
                   (word.empty() ? "the cell is empty" : quote(row.cells[column]) + " is there") +
                       ", and a player needs 0, 1, True or False");
}

/// The coalition of each row. The table has a column for each of `players`.
inline result<std::vector<coalition>> coalitions_in_columns(
    const table& t, const std::vector<std::string>& players) {
  std::vector<coalition> rows(t.rows().size());
  for (std::size_t i = 0; i < players.size(); ++i) {
    const std::size_t column = t.column(plain_name(players[i])).value();
    for (std::size_t r = 0; r < rows.size(); ++r) {
      const result<bool> present = presence_cell(t, t.rows()[r], column);
      PLEACH_DETAIL_TRY(present);
      rows[r] |= *present ? only(i) : 0;
    }
  }
  return rows;
}

}  // namespace pleach::detail
