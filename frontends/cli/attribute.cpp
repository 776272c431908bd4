#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pleach/attribution/display/plots.hpp>
#include <pleach/attribution/display/text.hpp>
#include <pleach/attribution/regression.hpp>
#include <pleach/attribution/sample_reuse.hpp>
#include <pleach/core/text.hpp>
#include <pleach/io/tables/game_table.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <pleach/report/json.hpp>
#include <set>

#include "commands.hpp"
#include "console.hpp"

namespace cli {
namespace {

using pleach::attribution;

constexpr std::size_t most_plotted_groups = 50;

bool has_intervals(const attribution& a) {
  return std::any_of(a.banzhaf.begin(), a.banzhaf.end(), [](const auto& t) { return t && t->low; });
}

pleach::result<> rename_players(pleach::detail::game_table& table,
                                const std::vector<std::string>& names) {
  if (names.empty()) return {};
  const std::size_t count = table.games[0].players.size();
  if (names.size() != count)
    return pleach::error{
        fmt::format("--players gives {} names, and the table has {} players", names.size(), count)};
  if (table.games[0].players[0] != "0")
    return pleach::error{"--players is for a table of bits, and this one names its players"};
  if (std::set(names.begin(), names.end()).size() < count)
    return pleach::error{"--players gives a name twice"};
  for (pleach::observed_game& game : table.games) game.players = names;
  return {};
}

/// For the widest interval of each index that has any. Units do not help against missing
/// coalitions.
json more_units(const attribution& a, double width) {
  json needed = json::object();
  const auto consider = [&](const char* index, const std::optional<pleach::estimate>& t) {
    const auto more = t && a.method == pleach::attribution::method_type::exact
                          ? more_units_for(*t, a.units, width)
                          : std::nullopt;
    if (more) needed[index] = std::max(*more, needed.value(index, std::size_t{0}));
  };
  for (std::size_t i = 0; i < a.players.size(); ++i) {
    consider("banzhaf", a.banzhaf[i]);
    consider("shapley", a.shapley[i]);
  }
  for (const pleach::attribution::pair_terms& p : a.pairs) {
    consider("sigma", p.sigma);
    consider("banzhaf_interaction", p.banzhaf_interaction);
    consider("shapley_interaction", p.shapley_interaction);
  }
  return needed;
}

std::string more_units_text(const json& needed, double width) {
  if (needed.empty())
    return "Saying how many more units a width takes needs every coalition, from at least two "
           "units.\n";
  std::vector<std::string> parts;
  for (const auto& item : needed.items())
    parts.push_back(fmt::format("{} for {}", item.value().get<std::size_t>(), item.key()));
  return fmt::format("More units for a width of {}: {}.\n", width, fmt::join(parts, ", "));
}

pleach::result<> write_files(const std::filesystem::path& dir, const json& document,
                             const std::vector<attribution>& games,
                             const std::vector<std::string>& groups) {
  pleach::detail::output_folder out(dir, console::say);
  out.write("attribution.json", json_line(document, 2)).value();
  out.write("attribution.csv", pleach::detail::attribution_csv(games, groups)).value();
  if (games.size() > 1) out.write("groups.svg", pleach::detail::groups_svg(games, groups)).value();
  if (games.size() > most_plotted_groups)
    console::say(fmt::format("warning: only the first {} groups get plots of their own",
                             most_plotted_groups));
  for (std::size_t g = 0; g < std::min(games.size(), most_plotted_groups); ++g) {
    // Files are numbered, since a group's name may be anything.
    const std::string ending = games.size() > 1 ? fmt::format("-{}.svg", g + 1) : ".svg";
    const std::string group = groups.empty() ? "" : groups[g];
    out.write(("banzhaf" + ending), pleach::detail::banzhaf_svg(games[g], group)).value();
    if (!games[g].pairs.empty())
      out.write(("pairs" + ending), pleach::detail::pairs_svg(games[g], group)).value();
  }
  return {};
}

}  // namespace

pleach::result<int> attribute(const attribute_arguments& arguments) {
  auto table = pleach::detail::read_game_table_with(arguments.game, arguments.columns);
  if (!table) return table.error();
  for (const std::string& w : table->warnings)
    console::say("warning: " + pleach::detail::printable(w));
  rename_players(*table, arguments.players).value();

  const pleach::detail::attribution_options options{.simultaneous = arguments.simultaneous,
                                                    .games = table->games.size(),
                                                    .mobius_order = arguments.mobius};
  std::vector<attribution> games;
  json document{{"players", table->games[0].players},
                {"simultaneous", arguments.simultaneous},
                {"games", json::array()}};
  std::string text;
  for (const pleach::observed_game& game : table->games) {
    auto found = arguments.estimator == "sample_reuse"
                     ? pleach::attribute(game, options, pleach::sample_reuse{})
                     : pleach::attribute(game, options);
    if (!found) return found.error().at(arguments.game);
    for (const std::string& line : found->warnings)
      console::warn({table->groups.empty()
                         ? line
                         : fmt::format("group {}: {}", table->groups[games.size()], line)});
    json entry{{"group", table->groups.empty() ? json() : json(table->groups[games.size()])}};
    entry.update(json::parse(json_text(*found)));
    if (!table->groups.empty())
      text += "group " + pleach::detail::printable(table->groups[games.size()]) + ": ";
    text += pleach::detail::attribution_text(*found);
    if (arguments.width)
      text += more_units_text(entry["more_units"] = more_units(*found, *arguments.width),
                              *arguments.width);
    text += "\n";
    document["games"].push_back(std::move(entry));
    games.push_back(std::move(*found));
  }
  if (std::any_of(games.begin(), games.end(), has_intervals)) {
    text += fmt::format("± is a 95% interval{}; * it excludes 0.\n",
                        arguments.simultaneous ? " for all terms of an index together" : "");
  }
  if (arguments.out) write_files(*arguments.out, document, games, table->groups).value();
  fmt::print("{}", arguments.json ? json_line(document) : text);
  return done;
}

}  // namespace cli
