// What is said of a dispatch table as a whole, in the terminal and on the page.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <pleach/core/text.hpp>
#include <pleach/dispatch/dispatch_table.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Labels, each with its text.
inline std::vector<std::pair<std::string, std::string>> dispatch_facts(const dispatch_table& t) {
  std::set<std::size_t> used;
  std::size_t trials = 0;
  std::size_t changed = 0;
  for (const dispatch_table::entry& e : t.entries) {
    trials += e.trials;
    if (e.kernel == 0) continue;
    used.insert(e.kernel);
    ++changed;
  }
  std::vector<std::pair<std::string, std::string>> facts;
  if (t.speedup)
    facts.emplace_back("speed-up", fmt::format("{} of the weighted total, {}",
                                               speedup_text(*t.speedup), name(t.origin)));
  facts.emplace_back(
      "choices", fmt::format("{} for {} of {}, from {}", counted(used.size(), "kernel"), changed,
                             counted(t.entries.size(), "shape"), counted(trials, "trial")));
  facts.emplace_back("fallback", t.kernels.at(0).text());
  if (t.limit_cost)
    facts.emplace_back("limit",
                       speedup_text(*t.limit_cost) + " the time that any number of kernels takes");
  if (t.unseen_fraction)
    facts.emplace_back(
        "unseen", fmt::format("a shape that is left out gets {:.2f} of its best speed, modelled",
                              *t.unseen_fraction));
  facts.emplace_back("stop", name(t.stop));
  if (t.confirmed) facts.emplace_back("confirmed", "by each shape's final measurement");
  for (const std::string& note : t.notes) facts.emplace_back("note", note);
  if (!t.checked && !is_abrupt(t.stop)) facts.emplace_back("note", "correctness was not checked");
  return facts;
}

}  // namespace pleach::detail
