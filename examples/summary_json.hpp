// The JSON that `pleach tune` and `pleach-hip` print.
#pragma once

#include <pleach/agent/source_tree.hpp>
#include <pleach/credit/credit_result.hpp>
#include <pleach/io/detail/attribution_json.hpp>

namespace console {

using pleach::detail::json;
using pleach::detail::to_json;

/// `best` is the best state as the program spells it.
inline json summary_json(const pleach::summary& s, const json& best) {
  return {{"best", s.best ? best : json()},
          {"speedup", s.best ? to_json(s.speedup) : json()},
          {"kept", s.kept},
          {"reverted", s.reverted},
          {"crashed", s.crashed},
          {"stop", name(s.stop)},
          {"note", s.note.empty() ? json() : json(s.note)},
          {"checked", s.checked},
          {"origin", name(s.origin)},
          {"baseline_figure", to_json(s.baseline_figure)},
          {"best_figure", to_json(s.best_figure)},
          {"metrics", s.metrics},
          {"runs", s.runs},
          {"noise", s.noise},
          {"unseen_gain", to_json(s.unseen_gain)}};
}

inline json credit_json(const pleach::credit& c, const json& smallest) {
  json out{{"players", c.game.players}};
  out.update(to_json(c.game));
  for (const pleach::kept_change& k : c.changes) {
    out["changes"].push_back(
        {{"parameter", k.action.payload.empty() || pleach::source_tree::diff_of(k.action) != nullptr
                           ? k.action.key
                           : k.action.payload.begin()->name},
         {"still_gives", to_json(k.still_gives)},
         {"pays", k.pays},
         {"in_smallest", k.in_smallest}});
  }
  out.update({{"smallest", smallest},
              {"smallest_speedup", to_json(c.smallest_speedup)},
              {"subsets", c.subsets},
              {"failed_subsets", c.failed_subsets},
              {"origin", name(c.origin)}});
  return out;
}

}  // namespace console
