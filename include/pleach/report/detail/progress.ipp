#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <pleach/detail/linkage.hpp>
#include <pleach/report/detail/trial_text.hpp>
#include <pleach/report/terminal.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

inline constexpr std::size_t progress_width = 80;

/// "3 min left", or "40 trials left".
inline std::string left_text(const outlook& o) {
  if (!o.left_s) return counted(o.left_trials, "trial") + " left";
  const double s = std::max(*o.left_s, 0.0);
  if (s < 100) return fmt::format("{:.0f} s left", s);
  return s < 6000 ? fmt::format("{:.0f} min left", s / 60) : fmt::format("{:.1f} h left", s / 3600);
}

/// Set in below the trials' lines, and broken at spaces.
inline void add_aside(std::vector<std::string>& lines, const std::string& text) {
  const std::string clean = printable(clip(text, 400));
  std::string line = "   ";
  for (const std::string_view word : split(clean, ' ')) {
    if (line.size() > 5 && line.size() + 1 + word.size() > progress_width)
      lines.push_back(std::exchange(line, "     "));
    line += " " + clip(word, progress_width - 9);
  }
  lines.push_back(std::move(line));
}

inline std::string progress_row(std::optional<node_id> id, std::string_view what,
                                std::optional<double> speedup, const std::string& change,
                                const outlook& o) {
  const std::string start = fmt::format("{:>3} {:<8} {:>6}  ", id ? std::to_string(*id) : "", what,
                                        speedup ? factor_text(*speedup) : "");
  const std::string end = "  " + left_text(o);
  const std::size_t room = progress_width - start.size() - end.size();
  const std::string shown = printable(change);
  return fmt::format("{}{:<{}}{}", start, shown.size() <= room ? shown : clip(shown, room - 3),
                     room, end);
}

PLEACH_DETAIL_INLINE std::vector<std::string> progress_text::of(const events::chosen& e,
                                                                const tree& t) {
  std::vector<std::string> lines;
  now_ = e.outlook;
  const double gain = std::abs(std::log(now_.speedup / shown_speedup_));
  // The groups' leaders change with almost every run, and show only when they have moved on.
  if (now_.has_leader &&
      (now_.leader ? now_.leader != shown_leader_ && gain > 0.005 : gain > 0.02)) {
    const std::string change =
        now_.leader ? change_text(t.state_of(t[*now_.leader].parent), t[*now_.leader].proposal)
                    : "each group's best so far";
    lines.push_back(progress_row(now_.leader, "leads", now_.speedup, change, now_));
    shown_leader_ = now_.leader;
    shown_speedup_ = now_.speedup;
    shown_s_ = now_.elapsed_s;
  }
  if (e.again && e.again->kind == job_kind::confirm)
    add_aside(lines, fmt::format("testing trial {} on fresh pairs", e.node));
  if (e.again && e.again->kind == job_kind::survey)
    add_aside(lines, fmt::format("a failure came and went; running {} to see whose it is",
                                 e.node == tree::root ? "the baseline" : "the current state"));
  return lines;
}

PLEACH_DETAIL_INLINE std::vector<std::string> progress_text::of(const events::told& e,
                                                                const tree& t) {
  std::vector<std::string> lines;
  for (const auto& [place, why] : e.result.set_aside) add_aside(lines, set_aside_text(place, why));
  const decision& d = e.decision;
  if (d.outcome == outcome::kept || d.outcome == outcome::reverted ||
      d.outcome == outcome::crashed) {
    add_trial(lines, e, t);
  } else if (d.outcome == outcome::retried || d.outcome == outcome::condemned) {
    add_aside(lines, fmt::format(
                         "{} {}: {}", d.outcome == outcome::condemned ? "withdrawn" : "retried",
                         d.blamed ? "after a failure of state " + std::to_string(*d.blamed) : "job",
                         d.diagnosis.finding));
  } else if (d.next == job_kind::audit) {
    add_aside(lines, fmt::format("critic: measure {} again: {}", e.node, d.diagnosis.finding));
  } else if (d.next == job_kind::confirm) {
    add_aside(lines, fmt::format("trial {} leads; testing it on fresh pairs", e.node));
  } else if (e.kind == job_kind::survey && t.trials() == 0 && e.result.figure) {
    add_aside(lines, "the baseline gives " + short_text(*e.result.figure, 4));
  }
  if (d.constraint) add_aside(lines, "critic: avoid " + d.constraint->text());
  return lines;
}

PLEACH_DETAIL_INLINE void progress_text::add_trial(std::vector<std::string>& lines,
                                                   const events::told& e, const tree& t) {
  constexpr double quiet_s = 5;
  constexpr std::size_t most_repeats = 3;
  const node& n = t[e.node];
  const diagnosis& why = n.diagnosis;
  const bool only_ran = e.kind == job_kind::screen && n.speedup && !e.result.cut_off_s &&
                        why.cause != cause::over_limit;
  // A tuner's many losers, and a failure that keeps coming, only show that the search is alive.
  const bool is_routine =
      only_ran ? t.current_state().has_parameters(n.action().key)
               : n.status != node_status::kept &&
                     ++repeats_[combine(why.signature, static_cast<std::uint64_t>(why.cause))] >
                         most_repeats;
  const double ended_s = now_.elapsed_s + e.result.cost_s;
  if (is_routine && ended_s - shown_s_ < quiet_s) return;
  shown_s_ = ended_s;
  const double over_baseline = n.speedup ? n.speedup->value * std::exp(t[n.parent].level) : 0;
  if (n.status == node_status::kept) shown_speedup_ = over_baseline;
  lines.push_back(progress_row(n.id, only_ran ? "ran" : name(n.status),
                               n.speedup ? std::optional(over_baseline) : std::nullopt,
                               change_text(t.state_of(n.parent), n.proposal), now_));
  if (!only_ran && !is_routine &&
      (why.cause != cause::faster && (why.cause != cause::none || !why.finding.empty())))
    add_aside(lines, (why.cause == cause::none
                          ? ""
                          : spaced(name(why.cause)) + (why.finding.empty() ? "" : ": ")) +
                         why.finding);
}

PLEACH_DETAIL_INLINE std::vector<std::string> progress_text::of(const events::requested& e,
                                                                const tree& /*unused*/) {
  if (e.request.remedy == remedy::revive) return {};  // its trial will show
  return aside(fmt::format("critic: {}: {}", spaced(name(e.request.remedy)), e.request.reason));
}

PLEACH_DETAIL_INLINE std::vector<std::string> progress_text::aside(const std::string& text) {
  std::vector<std::string> lines;
  add_aside(lines, text);
  return lines;
}

}  // namespace pleach::detail
