#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/detail/player_columns.hpp>
#include <pleach/io/tables/game_table.hpp>
#include <pleach/io/tables/summary_rows.hpp>
#include <pleach/io/tables/table.hpp>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// The coalition of each row, and the players' names.
class coalition_column {
 public:
  std::vector<std::string> players;
  std::vector<coalition> rows;

  static result<coalition_column> read(const table& t, std::size_t column) {
    coalition_column out;
    // One mistyped cell among bits is a mistake, and not a player's name.
    std::size_t long_bits = 0;
    bool all_bits = true;
    for (const table_row& row : t.rows()) {
      const std::string_view cell = digits_of(row.cells[column]);
      all_bits = all_bits && is_bits(cell);
      if (cell.size() > 1 && is_bits(cell)) ++long_bits;
    }
    PLEACH_DETAIL_TRY(all_bits || 3 * long_bits >= t.rows().size() ? out.read_bits(t, column)
                                                                   : out.read_names(t, column));
    return out;
  }

 private:
  static bool is_bits(std::string_view cell) {
    return !cell.empty() && cell.find_first_not_of("01") == std::string_view::npos;
  }

  /// A program that took 110 for a number may have written 110.0 or 110,00.
  static std::string_view digits_of(std::string_view cell) {
    const auto mark = cell.find_first_of(".,");
    const bool zeros = mark != std::string_view::npos && cell.size() - mark != 4 &&
                       cell.find_first_not_of('0', mark + 1) == std::string_view::npos;
    return zeros ? cell.substr(0, mark) : cell;
  }

  result<> read_bits(const table& t, std::size_t column) {
    std::size_t width = 0;
    for (const table_row& row : t.rows()) {
      const std::string_view cell = digits_of(row.cells[column]);
      if (!is_bits(cell))
        return t.problem(row, column,
                         quote(cell) + " is not a string of bits, as other coalitions are");
      if (cell.size() > max_players) return t.problem(row, column, "a game has at most 64 players");
      width = std::max(width, cell.size());
    }
    const table_row* short_row = nullptr;
    bool leading_zeros = false;
    for (const table_row& row : t.rows()) {
      const std::string_view cell = digits_of(row.cells[column]);
      if (cell.size() < width && short_row == nullptr) short_row = &row;
      leading_zeros = leading_zeros || (cell.size() > 1 && cell[0] == '0');
      coalition members = 0;
      for (std::size_t i = 0; i < cell.size(); ++i)
        members |= cell[i] == '1' ? only(width - cell.size() + i) : 0;
      rows.push_back(members);
    }
    // Spreadsheets drop leading zeros. Only a complete game shows how many there were.
    if (short_row != nullptr &&
        (leading_zeros ||
         std::unordered_set(rows.begin(), rows.end()).size() - 1 != everyone(width))) {
      return t.problem(*short_row, column,
                       fmt::format("{} is shorter than the {} bits of other rows; if leading zeros "
                                   "were lost, save the column as text",
                                   quote(short_row->cells[column]), width));
    }
    for (std::size_t i = 0; i < width; ++i) players.push_back(std::to_string(i));
    return {};
  }

  result<> read_names(const table& t, std::size_t column) {
    std::unordered_map<std::string, std::size_t> numbers;
    for (const table_row& row : t.rows()) {
      const std::string& cell = row.cells[column];
      rows.push_back(0);
      if (const std::string word = lower(cell);
          word.empty() || word == "none" || word == "-" || word == "{}")
        continue;
      if (cell.find_first_of(",;&|") != std::string::npos)
        return t.problem(row, column, quote(cell) + ": join the names with '+'");
      for (const std::string_view piece : split(cell, '+')) {
        const std::string_view name = trim(piece);
        if (name.empty()) return t.problem(row, column, quote(cell) + " has an empty name");
        const auto [at, added] = numbers.try_emplace(lower(name), players.size());
        if (added) players.emplace_back(name);
        if (players.size() > max_players)
          return t.problem(row, column, "a game has at most 64 players");
        if (has_player(rows.back(), at->second))
          return t.problem(row, column, quote(name) + " is named twice");
        rows.back() |= only(at->second);
      }
    }
    if (players.empty()) return error{"no coalition names a player"};
    return {};
  }
};

/// Numbers each distinct cell of an optional column. A column with nothing in it counts as absent.
struct label_column {
  std::vector<std::string> labels;
  std::vector<std::size_t> rows;

  static result<label_column> read(const table& t, std::string_view name) {
    label_column out;
    const auto column = t.column(name);
    if (!column || std::all_of(t.rows().begin(), t.rows().end(),
                               [&](const table_row& r) { return r.cells[*column].empty(); }))
      return out;
    std::unordered_map<std::string, std::size_t> numbers;
    std::unordered_map<std::string, std::size_t> folded;
    for (const table_row& row : t.rows()) {
      const std::string& cell = row.cells[*column];
      if (cell.empty()) return t.problem(row, *column, "the cell is empty, and others are not");
      const auto [at, added] = numbers.try_emplace(cell, out.labels.size());
      if (added) {
        const std::size_t twin = folded.try_emplace(lower(cell), at->second).first->second;
        if (twin != at->second)
          return t.problem(row, *column,
                           quote(cell) + " and " + quote(out.labels[twin]) +
                               " differ only in letter case; spell them alike, or apart");
        out.labels.push_back(cell);
      }
      out.rows.push_back(at->second);
    }
    return out;
  }
};

inline result<double> value_cell(const table& t, const table_row& row, std::size_t column) {
  const std::string word = lower(row.cells[column]);
  if (word == "true" || word == "pass" || word == "yes") return 1.0;
  if (word == "false" || word == "fail" || word == "no") return 0.0;
  auto number = t.number(row, column);
  constexpr double max_magnitude = 1e100;  // sums of squares stay finite
  if (number && std::abs(*number) > max_magnitude)
    return t.problem(row, column, "a value must be between -1e100 and 1e100");
  return number;
}

/// A slip in a name makes a new player or group, which then stands in a single row.
inline result<> look_for_strays(game_table& read, const std::vector<coalition>& rows) {
  const std::vector<std::string>& players = read.games[0].players;
  const bool has_no_one = std::count(rows.begin(), rows.end(), 0) > 0;
  for (std::size_t i = 0; i < players.size(); ++i) {
    const auto named =
        std::count_if(rows.begin(), rows.end(), [&](coalition c) { return has_player(c, i); });
    if (!has_no_one && named > 0 && named == std::count(rows.begin(), rows.end(), only(i))) {
      return error{
          "the player " + quote(players[i]) +
          " only stands alone, and no row is for no one; if that is what it means, write 'none'"};
    }
    if (named == 1 && rows.size() >= 8) {
      read.warnings.push_back("the player " + quote(players[i]) +
                              " is in only one row; is it misspelt?");
    }
  }
  for (std::size_t g = 0; g < read.groups.size(); ++g) {
    if (read.games[g].observations.size() == 1)
      read.warnings.push_back("the group " + quote(read.groups[g]) +
                              " has only one row; is it misspelt?");
  }
  return {};
}

/// Whether a unit has some of the game's coalitions and not others.
inline bool has_partial_units(const observed_game& game) {
  std::set<std::pair<std::size_t, coalition>> seen;
  std::unordered_set<std::size_t> units;
  std::unordered_set<coalition> coalitions;
  for (const observed_game::observation& o : game.observations) {
    if (!o.unit) return false;
    seen.emplace(*o.unit, o.members);
    units.insert(*o.unit);
    coalitions.insert(o.members);
  }
  return seen.size() > units.size() && seen.size() < units.size() * coalitions.size();
}

/// As pandas, R and spreadsheets write it.
inline bool is_missing(const std::string& cell) {
  const std::string word = lower(cell);
  return word.empty() || word == "nan" || word == "na" || word == "n/a" || word == "#n/a" ||
         word == "<na>" || word == "null" || word == "none";
}

inline void warn_of_gaps(game_table& read, std::size_t missing, std::size_t rows) {
  if (missing > 0)
    read.warnings.push_back(
        fmt::format("{} of {} values are missing, and their rows are left out", missing, rows));
  if (std::any_of(read.games.begin(), read.games.end(), has_partial_units))
    read.warnings.emplace_back(
        "some units lack some coalitions; the terms are right only if chance decided which");
  for (std::size_t g = read.groups.size(); g-- > 0;) {
    if (!read.games[g].observations.empty()) continue;
    read.warnings.push_back("the group " + quote(read.groups[g]) +
                            " has no value, and is left out");
    read.games.erase(read.games.begin() + static_cast<std::ptrdiff_t>(g));
    read.groups.erase(read.groups.begin() + static_cast<std::ptrdiff_t>(g));
  }
}

inline result<coalition_column> coalitions_of(const table& t,
                                              const std::vector<std::string>& players) {
  if (players.empty()) return coalition_column::read(t, t.column("coalition").value_or(0));
  auto rows = coalitions_in_columns(t, players);
  PLEACH_DETAIL_TRY(rows);
  return coalition_column{.players = players, .rows = std::move(*rows)};
}

/// `used` are the columns that have a part.
inline result<game_table> game_table_of(const table& t, const game_columns& names,
                                        const std::vector<std::string>& used) {
  // A column that is a player, or the value, is no unit for having that name.
  const auto labels = [&](const std::string& given, const std::string& usual) {
    const bool taken = given.empty() && std::count(used.begin(), used.end(), usual) > 0;
    return taken ? label_column{}
                 : label_column::read(t, plain_name(given.empty() ? usual : given));
  };
  const std::size_t value_column = t.column(plain_name(names.value)).value_or(0);
  const auto unit_column = t.column(plain_name(names.unit.empty() ? "unit" : names.unit));
  for (const auto& column :
       {unit_column, names.players.empty() ? t.column("coalition") : std::nullopt}) {
    if (column) PLEACH_DETAIL_TRY(check_no_summary(t, *column, value_column));
  }
  const auto coalitions = coalitions_of(t, names.players);
  const result<label_column> units = labels(names.unit, "unit");
  const result<label_column> groups = labels(names.group, "group");
  PLEACH_DETAIL_TRY(coalitions);
  PLEACH_DETAIL_TRY(units);
  PLEACH_DETAIL_TRY(groups);
  if (groups->labels.size() > 10'000) return error{"it has more than 10,000 groups"};

  game_table out{.games = std::vector(std::max<std::size_t>(1, groups->labels.size()),
                                      observed_game{.players = coalitions->players}),
                 .groups = groups->labels};
  std::size_t missing = 0;
  for (std::size_t i = 0; i < t.rows().size(); ++i) {
    if (is_missing(t.rows()[i].cells[value_column])) {
      ++missing;
      continue;
    }
    const auto value = value_cell(t, t.rows()[i], value_column);
    PLEACH_DETAIL_TRY(value);
    const auto unit = units->rows.empty() ? std::nullopt : std::optional(units->rows[i]);
    out.games[groups->rows.empty() ? 0 : groups->rows[i]].observations.push_back(
        {.members = coalitions->rows[i], .value = *value, .unit = unit});
  }
  if (missing == t.rows().size()) return error{"every value is missing"};
  warn_of_gaps(out, missing, t.rows().size());
  if (!names.players.empty()) return out;
  PLEACH_DETAIL_TRY(look_for_strays(out, coalitions->rows));
  for (const std::string& column : t.columns()) {
    const std::string name = plain_name(column);
    if (!name.empty() && std::count(used.begin(), used.end(), name) == 0 &&
        !(name == "unit" && names.unit.empty()) && !(name == "group" && names.group.empty()))
      out.warnings.push_back("the column " + quote(column) +
                             " is not used; the optional ones are 'unit' and 'group'");
  }
  return out;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<detail::game_table> detail::read_game_table(
    const std::filesystem::path& path) {
  return detail::read_game_table_with(path, {});
}

PLEACH_DETAIL_INLINE result<detail::game_table> detail::read_game_table_with(
    const std::filesystem::path& path, const detail::game_columns& columns) {
  if (columns.players.size() > detail::max_players) return error{"a game has at most 64 players"};
  std::vector<std::string> used = columns.players;
  if (used.empty()) used.emplace_back("coalition");
  used.push_back(columns.value);
  for (const std::string& name : {columns.unit, columns.group}) {
    if (!name.empty()) used.push_back(name);
  }
  for (std::string& name : used) name = detail::plain_name(name);
  for (const std::string& name : used) {
    if (name.empty()) return error{"a column's name is empty"};
    if (std::count(used.begin(), used.end(), name) > 1)
      return error{"the column " + detail::quote(name) + " is given two parts"};
  }
  return detail::read_table(
      path, used, [&](const detail::table& t) { return detail::game_table_of(t, columns, used); });
}

}  // namespace pleach
