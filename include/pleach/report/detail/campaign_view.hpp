// A campaign's folder as data for the page, as CSV and for Graphviz.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <optional>
#include <pleach/detail/csv.hpp>
#include <pleach/memory/credit_file.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/memory/tradeoff_file.hpp>
#include <pleach/report/detail/campaign_answer.hpp>
#include <pleach/report/detail/campaign_history.hpp>
#include <pleach/report/detail/trial_text.hpp>
#include <pleach/report/graphviz.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

inline json rounded(const estimate& e) {
  json out{{"value", rounded(e.value)}};
  if (e.low && e.high) out.update({{"low", rounded(*e.low)}, {"high", rounded(*e.high)}});
  return out;
}

/// It takes the node's jobs out of `history`.
inline json node_data(campaign_history& history, const node& n, const std::string& change) {
  const tree& t = history.book.tree;
  node_history& own = history.nodes[n.id];
  json out{{"parent", n.parent},
           {"status", name(n.status)},
           {"change", clip(change, 2000)},
           {"cause", name(n.diagnosis.cause)},
           {"finding", history.excerpt(n.diagnosis.finding)},
           {"jobs", std::move(own.jobs)}};
  if (!own.refused.empty()) out["refused"] = std::move(own.refused);
  if (!n.metrics.empty()) out["metrics"] = n.metrics;
  if (n.id == tree::root) return out;

  out.update({{"kind", n.action().kind},
              {"score", rounded(own.score)},
              {"terms", encode(own.terms)},
              {"at_s", rounded(own.ended_s)},
              {"trial", own.ended_as}});
  for (json& x : out["terms"]) x = rounded(x.get<double>());
  if (!n.proposal.bottlenecks.empty()) out["aims_at"] = n.proposal.bottlenecks;
  if (n.speedup) {
    out["speedup"] = rounded(*n.speedup);
    out["total"] = rounded(std::exp(t[n.parent].level) * n.speedup->value);
  }
  for (const setting& s : n.action().payload) {
    // The change's own line leaves out or cuts such values, which are mostly patches.
    if (const std::string text = s.value.text(); text.size() > 48 || text.find('\n') < text.size())
      out["texts"].push_back({s.name, history.excerpt(text)});
  }
  return out;
}

/// The profiles on the way to the best state, each cut to its largest entries.
inline json profiles_data(const ledger& book) {
  json profiles = json::array();
  for (node_id id = book.tree.best();; id = book.tree[id].parent) {
    json shares = json::array();
    for (const bottleneck& b : book.kept.at(id).profile) {
      if (shares.size() < 24) shares.push_back({clip(b.name, 2000), rounded(b.share)});
    }
    if (!shares.empty()) profiles.push_back({{"node", id}, {"shares", std::move(shares)}});
    if (id == tree::root) break;
  }
  std::reverse(profiles.begin(), profiles.end());
  return profiles;
}

inline std::string trials_csv(const campaign_history& history,
                              const std::vector<std::string>& changes, origin source) {
  std::string out = "node,parent,status,kind,change,speedup,low,high,origin,cause,finding,log\n";
  for (const node& n : history.book.tree) {
    if (n.id == tree::root) continue;
    out += fmt::format(
        "{},{},{},{},{},{},{},{},{},{},{},{}\n", n.id, n.parent, name(n.status),
        csv_text(n.action().kind), csv_text(changes[n.id]),
        n.speedup ? exact_text(n.speedup->value) : "", n.speedup ? csv_number(n.speedup->low) : "",
        n.speedup ? csv_number(n.speedup->high) : "", n.speedup ? name(source) : "",
        name(n.diagnosis.cause), csv_text(n.diagnosis.finding), csv_text(history.nodes[n.id].log));
  }
  return out;
}

/// The stored credit, unless the campaign has found a better state since. A file that cannot be
/// read is a warning, since the journal has the result.
inline std::optional<credit> credit_for(const summary& s, const std::filesystem::path& dir,
                                        std::vector<std::string>& warnings) {
  if (std::error_code ignored; !s.best || !std::filesystem::exists(dir / "credit.json", ignored))
    return std::nullopt;
  auto stored = read_credit(dir);
  if (!stored) warnings.push_back("No credit is shown: " + stored.error().message);
  if (!stored || stored->best.hash() != s.best->hash() || stored->changes.empty())
    return std::nullopt;
  return std::move(*stored);
}

/// Null if none is stored. Its points stay true when the campaign finds a better state.
inline json tradeoff_data(const summary& s, const std::filesystem::path& dir,
                          std::vector<std::string>& warnings) {
  if (std::error_code ignored; !std::filesystem::exists(dir / "tradeoff.json", ignored)) return {};
  const auto stored = read_tradeoff(dir);
  if (!stored) warnings.push_back("No trade-off is shown: " + stored.error().message);
  if (!stored || stored->points.empty()) return {};
  json out{{"against", stored->against}, {"origin", name(stored->origin)}};
  for (const tradeoff::point& p : stored->points) {
    out["points"].push_back({{"changes", clip(join(changes_of(p.state), "; "), 2000)},
                             {"speedup", rounded(p.speedup)},
                             {"used", p.used},
                             {"metrics", p.metrics},
                             {"best", s.best && s.best->hash() == p.state.hash()}});
  }
  return out;
}

inline result<view> campaign_view(const std::filesystem::path& dir) {
  constexpr std::size_t max_journal_mb = 1024;
  const std::filesystem::path path = dir / "journal.jsonl";
  std::error_code unknown;
  if (const auto size = std::filesystem::file_size(path, unknown);
      !unknown && size > max_journal_mb << 20U)
    return too_large(max_journal_mb).at(path.string());
  campaign_history history;
  PLEACH_DETAIL_TRY(journal::read(path, [&](const event& e) { return history.take(e); }));

  const ledger& book = history.book;
  const summary s = summarise(book);
  std::vector<std::string> warnings;
  const std::optional<credit> earned = credit_for(s, dir, warnings);
  const json traded = tradeoff_data(s, dir, warnings);
  const std::vector<std::string> changes = changes_of(book.tree);
  view out{.kind = "campaign", .answer = campaign_answer(book, earned, dir)};
  if (history.abridged)
    warnings.emplace_back("To keep this page small, later samples are left out.");
  out.answer.warnings.insert(out.answer.warnings.end(), warnings.begin(), warnings.end());
  out.csv = trials_csv(history, changes, s.origin);
  out.dot = tree_dot(book.tree, s.origin);
  out.data = {{"metric", s.metric},
              {"origin", name(s.origin)},
              {"best", book.tree.best()},
              {"final", s.speedup.low ? rounded(s.speedup) : json()},
              {"elapsed_s", s.elapsed_s},
              {"progress", std::move(history.best)},
              {"requests", std::move(history.requests)},
              {"profiles", profiles_data(book)},
              {"tradeoff", traded}};
  if (earned) {
    json& game = out.data["credit"] = encode(*earned);
    for (const char* state_key : {"best", "smallest"}) game.erase(state_key);
    for (json& change : game["changes"]) change.erase("action");
  }
  json& nodes = out.data["nodes"];
  for (const node& n : book.tree) nodes.push_back(node_data(history, n, changes[n.id]));
  return out;
}

}  // namespace pleach::detail
