// How much faster, how sure, and what to apply.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <pleach/credit/credit_result.hpp>
#include <pleach/report/detail/trial_text.hpp>
#include <pleach/report/detail/view.hpp>
#include <pleach/report/terminal.hpp>
#include <pleach/search/history/summarise.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// Why the search has more to do; empty if it has not.
inline std::string unfinished_text(const ledger& book) {
  if (book.stop == stop_reason::baseline_failed) return {};
  if (is_abrupt(book.stop))
    return "The campaign was stopped early (" + spaced(name(book.stop)) +
           "). The command that began it resumes it.";
  const bool ended = book.stop != stop_reason::unfinished && book.jobs.empty();
  return ended ? "" : "The campaign has not ended: it is running, or was killed.";
}

/// For a search with nothing to apply: the trial that came closest, or else the first failure.
inline void add_near_miss(const tree& t, answer& out) {
  const node* shown = nullptr;
  const auto gain = [](const node& n) { return n.speedup ? n.speedup->value : 0; };
  for (const node_id id : t.finished()) {
    if (shown == nullptr || gain(t[id]) > gain(*shown)) shown = &t[id];
  }
  if (shown != nullptr)
    out.facts.push_back({shown->speedup ? "The closest" : "The first failure",
                         "",
                         {std::string(trim(trial_text(*shown, t.state_of(shown->parent))))}});
}

inline std::string figures_text(const summary& s) {
  std::string text = fmt::format("{}: ", s.metric);
  text += s.best && !s.best->actions().empty() && s.best_figure
              ? fmt::format("from {:.4g} to {:.4g}.", *s.baseline_figure, *s.best_figure)
              : fmt::format("{:.4g} in the baseline.", *s.baseline_figure);
  for (const auto& [other, x] : s.metrics) text += fmt::format(" {}: {:.4g}.", other, x);
  return text;
}

inline std::string headline_of(const summary& s, bool running) {
  if (s.stop == stop_reason::baseline_failed) return "The baseline failed";
  if (!s.best) return running ? "No result yet" : "No candidate can be used";
  if (s.best->actions().empty())
    return running ? "Nothing has beaten the baseline yet" : "Nothing beat the baseline";
  const std::string factor = factor_text(s.speedup.value);
  if (s.speedup.below(1) || (!s.speedup.low && s.speedup.value < 1))
    return factor + ": slower than the baseline";
  if (s.confirmed && s.speedup.above(1)) return factor + " faster";
  return factor + (running ? " faster so far" : ", not confirmed");
}

inline std::string certainty_of(const summary& s, const ledger& book) {
  if (!s.speedup.low || !s.speedup.high || !book.measured)
    return "This is the product of the kept gains, and has not been measured afresh.";
  return fmt::format("The 95% interval is {} to {}, from {} fresh pairs against the baseline.",
                     factor_text(*s.speedup.low), factor_text(*s.speedup.high),
                     book.measured->pairs.size());
}

inline answer campaign_answer(const ledger& book, const std::optional<credit>& earned,
                              const std::filesystem::path& dir) {
  const summary s = summarise(book);
  const std::string unfinished = unfinished_text(book);
  const bool running = !unfinished.empty();
  answer out{.headline = headline_of(s, running),
             .origin = book.baseline ? std::string(name(s.origin)) : ""};
  if (running) out.warnings.push_back(unfinished);
  for (const std::string& note : s.notes) out.warnings.push_back("Note: " + clip(note, 2000));
  for (const auto& [place, why] : s.set_aside) out.warnings.push_back(set_aside_text(place, why));
  if (s.best && !s.checked) out.warnings.emplace_back("Correctness was not checked.");

  if (s.baseline_figure) out.facts.push_back({"How much", figures_text(s)});
  if (!s.best || s.best->actions().empty()) {
    add_near_miss(book.tree, out);
  } else {
    const std::string checks =
        s.checks > 0 ? " At the end it passed " + counted(s.checks, "check") + "." : "";
    out.facts.push_back(
        {"How sure",
         certainty_of(s, book) + (s.checked ? " Each kept state passed the check." : "") + checks});
    out.facts.push_back({"What to apply", "", changes_of(*s.best)});
    answer::fact spare{"Optional", "You may leave these out, and it is about as fast:"};
    for (std::size_t i = 0; earned && i < earned->changes.size(); ++i) {
      if (!earned->changes[i].in_smallest) spare.items.push_back(earned->game.players[i]);
    }
    if (!spare.items.empty()) out.facts.push_back(std::move(spare));
    answer::fact files{"Ready to use", ""};
    for (const char* file : {"best.patch", "best.json", "best.sh", "best.hpp", "tuned.hpp"}) {
      if (std::error_code ignored; std::filesystem::exists(dir / file, ignored))
        files.items.emplace_back(file);
    }
    if (!running && !files.items.empty()) out.facts.push_back(std::move(files));
  }
  out.facts.push_back(
      {"The search", fmt::format("{} kept, {} reverted and {} crashed in {:.1f} s.{}", s.kept,
                                 s.reverted, s.crashed, s.elapsed_s,
                                 running ? "" : " Reason to stop: " + spaced(name(s.stop)) + ".")});
  return out;
}

}  // namespace pleach::detail
