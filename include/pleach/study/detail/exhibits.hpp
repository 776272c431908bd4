// What a paper shows of a study. Each exhibit becomes a figure and a table.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <pleach/study/study.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

inline constexpr std::array shown_rungs{rung::compiled, rung::pass, rung::fast};

/// An estimate for each row, model and rung.
struct exhibit {
  struct mark {
    std::string row;
    std::string model;
    rung metric = rung::pass;
    estimate value{};
    std::optional<estimate> simultaneous{};
  };

  std::string name;  ///< Of its files.
  std::string caption;
  std::string heading;  ///< Of the rows.
  std::string axis;
  std::vector<mark> marks{};

  /// The rows or the models, in the order in which they first come.
  [[nodiscard]] std::vector<std::string> distinct(std::string mark::* member) const {
    std::vector<std::string> all;
    for (const mark& m : marks) {
      if (std::find(all.begin(), all.end(), m.*member) == all.end()) all.push_back(m.*member);
    }
    return all;
  }

  [[nodiscard]] const mark* find(const std::string& row, const std::string& model,
                                 rung metric) const {
    const auto found = std::find_if(marks.begin(), marks.end(), [&](const mark& m) {
      return m.metric == metric && m.row == row && m.model == model;
    });
    return found == marks.end() ? nullptr : &*found;
  }
};

inline void add_pooled_exhibits(const study_result& r, std::vector<exhibit>& all) {
  exhibit values{.name = "tools",
                 .caption = "Each tool's Banzhaf value over all trajectories",
                 .heading = "Tool",
                 .axis = "Banzhaf value"};
  exhibit changes{
      .name = "late-less-early",
      .caption = "Each tool's Banzhaf value in late generations, less that in early ones",
      .heading = "Tool",
      .axis = "Late less early"};
  for (const study_effect& e : r.effects)
    (e.late_less_early ? changes : values)
        .marks.push_back({e.tool, e.model, e.metric, e.effect, e.simultaneous});
  all.push_back(std::move(values));
  all.push_back(std::move(changes));
}

inline void add_exhibits_of(const std::string& trajectory, const study_result& r,
                            std::vector<exhibit>& all) {
  const auto blank = [&](const char* kind, const char* caption, const char* heading,
                         const char* axis) {
    std::string file = fmt::format("{}-{}", kind, trajectory);
    std::replace(file.begin(), file.end(), '/', '_');
    return exhibit{file, fmt::format("{}, in {}", caption, trajectory), heading, axis};
  };
  exhibit terms = blank("terms", "The Banzhaf values of the tools, and the interactions of pairs",
                        "Term", "Banzhaf term");
  exhibit generations = blank("generations", "Each tool's Banzhaf value by generation",
                              "Tool, generation", "Banzhaf value");
  exhibit conditions = blank("conditions", "The share of programs at each rung, by condition",
                             "Condition", "Share of programs");
  constexpr std::size_t most_paired = 5;  // more would not fit a page
  for (std::size_t i = 0; i < r.players.size(); ++i) {
    for (const study_result::game& g : r.games) {
      const std::optional<estimate>& t = g.terms.banzhaf[i];
      if (g.trajectory != trajectory || !t) continue;
      if (g.generation)
        generations.marks.push_back(
            {fmt::format("{}, {}", r.players[i], *g.generation), g.model, g.metric, *t});
      else
        terms.marks.push_back({r.players[i], g.model, g.metric, *t});
    }
  }
  for (const study_result::game& g : r.games) {
    if (g.trajectory != trajectory || g.generation || r.players.size() > most_paired) continue;
    for (const attribution::pair_terms& p : g.terms.pairs) {
      if (const std::optional<estimate>& t = p.banzhaf_interaction)
        terms.marks.push_back({r.players[p.i] + " + " + r.players[p.j], g.model, g.metric, *t});
    }
  }
  for (const study_result::condition_share& s : r.shares) {
    if (s.trajectory == trajectory)
      conditions.marks.push_back({std::string(name(s.condition)), s.model, s.metric, s.share});
  }
  all.push_back(std::move(terms));
  if (generations.distinct(&exhibit::mark::row).size() > r.players.size())
    all.push_back(std::move(generations));
  all.push_back(std::move(conditions));
}

inline std::vector<exhibit> exhibits_of(const study_result& r) {
  std::vector<exhibit> all;
  add_pooled_exhibits(r, all);
  for (const checkpoint& c : r.checkpoints) add_exhibits_of(c.name, r, all);
  std::erase_if(all, [](const exhibit& e) { return e.marks.empty(); });
  for (exhibit& e : all) {
    e.caption += fmt::format(". Percentage points ({}), with 95% intervals.", name(r.origin));
    e.axis += ", points";
  }
  return all;
}

}  // namespace pleach::detail
