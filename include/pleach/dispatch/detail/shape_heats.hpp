// A shape's leaders run again in rounds, and those that fall clearly behind drop out.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <pleach/search/bench/race.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// What a run in a heat gave.
struct heat_run {
  bool pending = false;
  std::optional<double> level{};  ///< None if it may not count.
};

/// `run(i, round)` asks for a run of leader i. `levels` are what the search believes, and count as
/// one run each unless the first round contradicts them, as when the machine has drifted. The
/// answer is none while runs are pending; in it, a leader that failed has no level.
inline std::optional<std::vector<std::optional<double>>> run_heats(
    std::span<const double> levels, std::size_t rounds, double noise,
    const std::function<heat_run(std::size_t, std::size_t)>& run) {
  std::vector<entrant> table;
  std::vector<std::size_t> racing;
  for (const double level : levels) {
    racing.push_back(table.size());
    table.push_back({level, noise, 1});
  }
  for (std::size_t round = 0; round < rounds && racing.size() > 1; ++round) {
    std::vector<heat_run> runs;
    runs.reserve(racing.size());
    for (const std::size_t i : racing) runs.push_back(run(i, round));
    if (std::any_of(runs.begin(), runs.end(), [](const heat_run& r) { return r.pending; }))
      return std::nullopt;
    // What all of a round's runs share is the machine's.
    std::vector<double> surprises;
    for (std::size_t j = 0; j < runs.size(); ++j) {
      if (runs[j].level) surprises.push_back(*runs[j].level - table[racing[j]].level);
    }
    const double shared = surprises.empty() ? 0 : median(surprises);
    for (std::size_t j = 0; j < runs.size(); ++j) {
      entrant& e = table[racing[j]];
      const double surprise = runs[j].level.value_or(0) - shared - e.level;
      if (round == 0 && std::abs(surprise) > 2 * tuned::far * noise) e.runs = 0;
      e.runs += 1;
      e = {runs[j].level ? e.level + surprise / e.runs : -HUGE_VAL, noise / std::sqrt(e.runs),
           e.runs};
    }
    const entrant best = table[race(table, {}).leader];
    std::erase_if(racing, [&](std::size_t i) {
      return !(best.level - table[i].level <= tuned::clear * table[i].error) || noise == 0;
    });
  }
  std::vector<std::optional<double>> found;
  found.reserve(table.size());
  for (const entrant& e : table)
    found.push_back(e.level > -HUGE_VAL ? std::optional(e.level) : std::nullopt);
  return found;
}

}  // namespace pleach::detail
