#pragma once

#include <pleach/agent/source_tree.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/text/attribution_json.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/memory/dispatch_file.hpp>
#include <pleach/report/json.hpp>
#include <string>

namespace pleach {

PLEACH_DETAIL_INLINE std::string json_text(const configuration& c) {
  return detail::dump(detail::to_json(c));
}

PLEACH_DETAIL_INLINE std::string json_text(const summary& s) {
  using detail::json;
  using detail::to_json;
  return detail::dump({{"best", s.best ? to_json(s.best->settings()) : json()},
                       {"speedup", s.best ? to_json(s.speedup) : json()},
                       {"kept", s.kept},
                       {"reverted", s.reverted},
                       {"crashed", s.crashed},
                       {"stop", name(s.stop)},
                       {"note", s.note.empty() ? json() : json(s.note)},
                       {"notes", s.notes},
                       {"confirmed", s.confirmed},
                       {"checked", s.checked},
                       {"checks", s.checks},
                       {"origin", name(s.origin)},
                       {"baseline_figure", to_json(s.baseline_figure)},
                       {"best_figure", to_json(s.best_figure)},
                       {"metrics", s.metrics},
                       {"runs", s.runs},
                       {"noise", s.noise},
                       {"unseen_gain", to_json(s.unseen_gain)},
                       {"set_aside", s.set_aside}});
}

PLEACH_DETAIL_INLINE std::string json_text(const credit& c) {
  using detail::to_json;
  detail::json out{{"players", c.game.players}};
  out.update(to_json(c.game));
  for (const credit::change& k : c.changes) {
    const bool sets_a_parameter =
        !k.action.payload.empty() && source_tree::diff_of(k.action) == nullptr;
    out["changes"].push_back(
        {{"parameter", sets_a_parameter ? k.action.payload.begin()->name : k.action.key},
         {"still_gives", to_json(k.still_gives)},
         {"pays", k.pays},
         {"in_smallest", k.in_smallest}});
  }
  out.update({{"smallest", to_json(c.smallest.settings())},
              {"smallest_speedup", to_json(c.smallest_speedup)},
              {"subsets", c.subsets},
              {"failed_subsets", c.failed_subsets},
              {"origin", name(c.origin)}});
  return detail::dump(out);
}

PLEACH_DETAIL_INLINE std::string json_text(const dispatch_table& table) {
  return detail::dump(detail::json::parse(detail::dispatch_json(table)));
}

PLEACH_DETAIL_INLINE std::string json_text(const tradeoff& t) {
  detail::json points = detail::json::array();
  for (const tradeoff::point& p : t.points) {
    points.push_back({{"parameters", detail::to_json(p.state.settings())},
                      {"speedup", detail::to_json(p.speedup)},
                      {"used", p.used},
                      {"metrics", p.metrics},
                      {"is_best", p.is_best}});
  }
  return detail::dump({{"against", t.against}, {"points", points}, {"origin", name(t.origin)}});
}

PLEACH_DETAIL_INLINE std::string json_text(const attribution& a) {
  return detail::dump(detail::to_json(a));
}

}  // namespace pleach
