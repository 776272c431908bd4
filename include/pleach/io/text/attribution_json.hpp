// An attribution as the JSON that the command line prints.
#pragma once

#include <pleach/attribution/attribution.hpp>
#include <pleach/io/text/json.hpp>
#include <vector>

namespace pleach::detail {

inline json to_json(const std::optional<estimate>& t) { return t ? to_json(*t) : json(); }

inline json to_json(const std::vector<std::optional<estimate>>& terms) {
  json list = json::array();
  for (const std::optional<estimate>& t : terms) list.push_back(to_json(t));
  return list;
}

/// Without the players' names, which the games of one table share.
inline json to_json(const attribution& a) {
  json game{
      {"method", name(a.method)},      {"coalitions", a.coalitions},    {"units", a.units},
      {"banzhaf", to_json(a.banzhaf)}, {"shapley", to_json(a.shapley)}, {"pairs", json::array()}};
  game["assumes"] = name(a.assumes);
  if (!a.warnings.empty()) game["warnings"] = a.warnings;
  for (const attribution::pair_terms& p : a.pairs) {
    game["pairs"].push_back({{"i", p.i},
                             {"j", p.j},
                             {"sigma", to_json(p.sigma)},
                             {"banzhaf_interaction", to_json(p.banzhaf_interaction)},
                             {"shapley_interaction", to_json(p.shapley_interaction)}});
  }
  for (const attribution::mobius_term& m : a.mobius) {
    std::vector<std::size_t> members;
    for (std::size_t i = 0; i < a.players.size(); ++i) {
      if (has_player(m.members, i)) members.push_back(i);
    }
    game["mobius"].push_back({{"players", members}, {"coefficient", to_json(m.coefficient)}});
  }
  return game;
}

}  // namespace pleach::detail
