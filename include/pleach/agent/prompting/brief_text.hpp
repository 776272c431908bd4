// Where a campaign stands, in words for whoever writes its next patch.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <pleach/agent/prompting/compose.hpp>
#include <pleach/core/text.hpp>
#include <pleach/score.hpp>
#include <pleach/search/priors.hpp>
#include <pleach/search/specialist.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// The profile's large entries by the campaign's own score, with each entry as a kind of action. So
/// one falls back as trials on it come to nothing.
inline std::string places_to_work(const tree& t, const profile& shares) {
  constexpr double least_share = 0.01;
  experience learned;
  for (const node_id id : t.finished()) {
    node trial = t[id];
    trial.proposal.action.kind = join(trial.proposal.bottlenecks, ", ");
    learned.learn(trial);
  }
  std::vector<bottleneck> entries;
  std::vector<score_terms> terms;
  for (const bottleneck& entry : shares) {
    if (entry.share < least_share) continue;
    entries.push_back(entry);
    terms.push_back(learned.expect({.action = {.kind = entry.name}}, entry.share, 1));
  }
  scale_gains(terms);
  std::vector<std::pair<double, std::string>> lines;
  lines.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const double score = ucb_heuristic{}(terms[i].estimate, terms[i].context);
    lines.emplace_back(score,
                       fmt::format("- {:.0f}% {}: score {:.2f}, after {}\n", 100 * entries[i].share,
                                   printable(clip(entries[i].name, 200)), score,
                                   counted(terms[i].context.category_trials, "trial")));
  }
  std::ranges::sort(lines, std::greater{});
  std::string text;
  for (const auto& [unused, line] : lines) text += line;
  return text;
}

/// All that is kept, and the latest of the rest.
inline std::string trials_so_far(const tree& t) {
  constexpr std::size_t latest = 20;
  std::string text;
  for (const node& n : t) {
    if (n.id == tree::root || (!t.on_path(n.id) && n.id + latest < t.size())) continue;
    text += fmt::format("- {}. {}: {}, {}", n.id, printable(n.action().text()), name(n.status),
                        name(n.diagnosis.cause));
    if (n.speedup) text += ", " + speedup_text(*n.speedup);
    if (!n.diagnosis.finding.empty()) text += ": " + printable(n.diagnosis.finding);
    text += '\n';
  }
  return text;
}

inline std::string brief_text(const brief& b) {
  std::string limits;
  for (const constraint& c : b.constraints)
    limits += "- Avoid " + c.text() + ": " + c.reason + "\n";
  return section("Settings", b.state.settings().text()) +
         section(
             "Where the time goes, by a score of its share and of what trials there have gained",
             places_to_work(b.tree, b.profile)) +
         section("Earlier changes", trials_so_far(b.tree)) + section("Constraints", limits);
}

}  // namespace pleach::detail
