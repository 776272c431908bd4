#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/study/study_text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {
namespace detail {

PLEACH_DETAIL_INLINE std::string generation_text(const study_result::game& g) {
  return g.generation ? std::to_string(*g.generation) : "all";
}

inline std::string games_text(const study_result& r) {
  std::string out;
  for (auto from = r.games.begin(); from != r.games.end();) {
    const auto to = std::find_if(from + 1, r.games.end(),
                                 [](const study_result::game& g) { return !g.generation; });
    std::vector<std::vector<std::string>> rows{{"generation", "programs"}};
    for (std::size_t i = 0; i < r.players.size(); ++i)
      rows[0].push_back(fmt::format("{} {}", i + 1, r.players[i]));
    const bool pairs = r.players.size() <= 4;
    for (const attribution::pair_terms& p :
         pairs ? from->terms.pairs : std::vector<attribution::pair_terms>{})
      rows[0].push_back(fmt::format("{}+{}", p.i + 1, p.j + 1));
    // A single generation would repeat the row of all.
    for (auto g = from; g != (to - from == 2 ? from + 1 : to); ++g) {
      auto& row = rows.emplace_back(
          std::vector{generation_text(*g), fmt::format("{:.0f}", g->terms.units)});
      for (const std::optional<estimate>& t : g->terms.banzhaf) row.push_back(term_text(t, 1));
      for (const attribution::pair_terms& p :
           pairs ? g->terms.pairs : std::vector<attribution::pair_terms>{})
        row.push_back(term_text(p.banzhaf_interaction, 1));
    }
    out += printable(
               fmt::format("{}: {}, model {}", name(from->metric), from->trajectory, from->model)) +
           "\n" + text_table(rows);
    from = to;
  }
  return out;
}

/// With one trajectory, a value would repeat that of its game.
inline std::string effects_text(const study_result& r) {
  std::vector<std::vector<std::string>> rows{
      {"rung", "model", "tool", "effect", "kernels", " alone", " simultaneous"}};
  if (r.width) rows[0].insert(rows[0].end(), {"more programs", "or kernels"});
  for (const study_effect& e : r.effects) {
    if (!e.late_less_early && r.checkpoints.size() < 2 && !r.width) continue;
    rows.push_back({std::string(name(e.metric)), e.model, e.tool,
                    e.late_less_early ? "late less early" : "value", std::to_string(e.kernels),
                    term_text(e.effect, 1), term_text(e.simultaneous, 1)});
    if (!r.width) continue;
    for (const auto& more : {e.more_programs, e.more_kernels})
      rows.back().push_back(more ? std::to_string(*more) : "-");
  }
  const std::string needs =
      r.width ? fmt::format(", and what an interval {} wide needs (modelled)", *r.width) : "";
  return rows.size() == 1 ? ""
                          : fmt::format("\nOver all trajectories{}\n{}", needs, text_table(rows));
}

inline std::string shares_text(const study_result& r) {
  std::vector<std::vector<std::string>> rows{
      {"trajectory", "model", "condition", "compiled", "pass", "fast", "fast, less P+F"}};
  const std::size_t count = r.shares.size() / 3;
  for (std::size_t i = 0; i < count; ++i) {
    const study_result::condition_share& s = r.shares[i];
    auto& row =
        rows.emplace_back(std::vector{s.trajectory, s.model, std::string(name(s.condition))});
    for (std::size_t metric = 0; metric < 3; ++metric)
      row.push_back(fmt::format("{:.2f}", r.shares[i + metric * count].share.value));
    const std::string_view coder = split(s.model, '>').back();
    for (const study_result::comparison& d : r.differences) {
      if (d.metric == rung::fast && d.a.trajectory == s.trajectory &&
          d.b.trajectory == s.trajectory && d.a.model == s.model && d.a.of == name(s.condition) &&
          d.b.model == coder && d.b.of == "P+F")
        row.push_back(term_text(d.difference, 1));
    }
  }
  return "Shares of programs, by condition\n" + text_table(rows);
}

inline std::string contrasts_text(const study_result& r) {
  std::vector<std::vector<std::string>> rows;
  for (const study_result::comparison& d : r.differences) {
    if (d.a.of != d.b.of || d.a.model.find('>') != std::string::npos ||
        (!d.difference.above(0) && !d.difference.below(0)))
      continue;
    rows.push_back({std::string(name(d.metric)), d.a.of,
                    fmt::format("{} with {}, less {} with {}", d.a.trajectory, d.a.model,
                                d.b.trajectory, d.b.model),
                    term_text(d.difference, 1)});
  }
  return rows.empty() ? ""
                      : "Clear differences between models and trajectories\n" + text_table(rows);
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string study_text(const study_result& r) {
  std::vector<std::string> calls;
  for (const auto& [status, count] : r.calls)
    calls.push_back(fmt::format("{} {}", count, name(status)));
  std::size_t unusable = 0;
  std::string first;
  for (const std::vector<detail::episode>& each : r.episodes) {
    for (const detail::episode& e : each) {
      for (const detail::code_sample& s : e.samples) {
        if (!s.problem.empty() && unusable++ == 0)
          first = " (the first: " + detail::printable(detail::clip(s.problem, 200)) + ")";
      }
    }
  }
  return fmt::format(
      "Banzhaf values and interactions, in shares of programs ({})\n{}\n{}{}\ncalls     {}; {} "
      "answers "
      "gave no patch that applies{}. Failures stay in every share.\n"
      "± is a 95% interval, for one term unless it is simultaneous; * it excludes 0.\n",
      name(r.origin), detail::games_text(r) + detail::effects_text(r), detail::shares_text(r),
      detail::contrasts_text(r), detail::join(calls, ", "), unusable, first);
}

}  // namespace pleach
