// A journal, folded into the ledger and into what the ledger forgets.
#pragma once

#include <cmath>
#include <cstddef>
#include <pleach/memory/codecs/event_codec.hpp>
#include <pleach/report/detail/view.hpp>
#include <pleach/search/history/bookkeeper.hpp>
#include <string>
#include <variant>
#include <vector>

namespace pleach::detail {

struct node_history {
  score_terms terms{};
  double score = 0;
  double ended_s = 0;
  std::size_t ended_as = 0;  ///< Its place among the finished trials, from 1.
  json jobs = json::array();
  json refused = json::array();  ///< The first few proposals that were turned down at this state.
  std::string log{};             ///< Of its last failure.
};

class campaign_history {
 public:
  ledger book;
  std::vector<node_history> nodes{1};
  json best = json::array();      ///< A point for each change of the best state.
  json requests = json::array();  ///< The critic's, as they were granted.
  bool abridged = false;          ///< Some samples were left out.

  result<> take(const event& e) {
    PLEACH_DETAIL_TRY(event_check{book}.admits(e));
    const node_id best_before = book.tree.best();
    const std::size_t finished_before = book.tree.finished().size();
    bookkeeper(book).apply(e);
    nodes.resize(book.tree.size());
    std::visit([&](const auto& body) { note(body); }, e.body);

    const std::size_t finished = book.tree.finished().size();
    if (finished != finished_before) {
      node_history& ended = nodes[book.tree.finished().back()];
      ended.ended_s = e.at_s;
      ended.ended_as = finished;
    }
    if (const node_id now = book.tree.best(); now != best_before) {
      best.push_back({{"at_s", rounded(e.at_s)},
                      {"trial", finished},
                      {"total", rounded(std::exp(book.tree[now].level))}});
    }
    return {};
  }

  std::string excerpt(std::string_view text) { return allowance_.excerpt(text); }

 private:
  static void note(const auto& /*other*/) {}

  void note(const events::chosen& e) {
    if (e.again) return;
    nodes[e.node].terms = e.terms;
    nodes[e.node].score = e.score;
  }

  void note(const events::proposed& e) {
    json& shown = nodes[book.tree.current()].refused;
    for (const refusal& r : e.refused) {
      if (shown.size() < 20) shown.push_back(clip(r.action.text() + ": " + r.reason, 400));
    }
  }

  void note(const events::requested& e) {
    json& entry = requests.emplace_back(encode(e.request));
    entry.update({{"at_s", rounded(book.elapsed_s)}, {"cost", encode(e.cost)}});
    if (e.request.constraint) entry["constraint"] = e.request.constraint->text();
  }

  void note(const events::told& e) {
    const job_result& r = e.result;
    const decision& d = e.decision;
    json told{{"kind", name(e.kind)}, {"outcome", name(d.outcome)}};
    if (d.next == job_kind::audit) told["audit"] = true;
    if (!d.diagnosis.finding.empty()) told["finding"] = excerpt(d.diagnosis.finding);
    if (d.constraint) told["constraint"] = d.constraint->text();
    if (r.gate) {
      told["gate"] = encode(*r.gate);
      told["gate"]["reason"] = excerpt(r.gate->reason);
    }
    if (r.failure) {
      told["failure"] = excerpt(r.failure->message);
      told["log"] = nodes[e.node].log = excerpt(r.failure->log);
    }
    if (r.figure || has_samples(r)) told["origin"] = name(r.conditions.origin);
    if (r.figure) told["figure"] = *r.figure;
    if (e.kind == job_kind::screen && r.pairs.empty()) {
      for (const single_run& run : r.runs) {
        if (!run.of_reference) told["runs"].push_back(rounded(run.figure));
      }
    }
    // Samples of kept trials are the evidence, so only first comparisons are ever left out.
    if (!r.pairs.empty() && e.kind == job_kind::compare && allowance_.spent()) {
      abridged = true;
    } else {
      for (const sample_pair& p : r.pairs)
        told["pairs"].push_back({rounded(p.reference), rounded(p.candidate)});
      allowance_.spend(20 * r.pairs.size());
    }
    // A leader may run again dozens of times, and its runs read better as one list.
    json& jobs = nodes[e.node].jobs;
    if (told.contains("runs") && !r.gate && !r.failure && !jobs.empty() &&
        jobs.back().contains("runs") && d.outcome == outcome::noted) {
      for (const json& figure : told["runs"]) jobs.back()["runs"].push_back(figure);
    } else {
      jobs.push_back(std::move(told));
    }
  }

  allowance allowance_;
};

}  // namespace pleach::detail
