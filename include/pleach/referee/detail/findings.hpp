// From what the bench has found to a judgement.
#pragma once

#include <fmt/format.h>

#include <pleach/referee/detail/two_sided_rule.hpp>
#include <pleach/spec/spec.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach::detail {

/// "5.1% slower", or "3.20 times as fast".
inline std::string change_in_speed(double speedup) {
  const double factor = std::max(speedup, 1 / speedup);
  if (factor >= 2) return fmt::format("{:.3g} times as {}", factor, speedup < 1 ? "slow" : "fast");
  return fmt::format("{:.1f}% {}", 100 * (factor - 1), speedup < 1 ? "slower" : "faster");
}

/// Fills in a verdict on speed, and the figures behind it.
inline void state_speed(change_verdict& j, change_verdict::kind verdict,
                        std::span<const sample_pair> all, goal aim) {
  const std::vector<sample_pair> pairs = steadiest(all, aim);
  const estimate e = speedup_of(pairs, aim);
  j.verdict = verdict;
  j.speedup = e;
  j.pairs = all.size();
  j.base_figure = median_of(pairs, &sample_pair::reference);
  j.candidate_figure =
      figure_after(*j.base_figure, e.value, aim, median_of(pairs, &sample_pair::candidate));
  const std::string range = "between " + change_in_speed(e.low.value_or(e.value)) + " and " +
                            change_in_speed(e.high.value_or(e.value));
  if (verdict == change_verdict::kind::same) {
    j.reason = "no difference that matters: it is " + range;
  } else if (verdict == change_verdict::kind::inconclusive) {
    j.reason = "it is likely " + range + ", but under this noise that is too unsure for a verdict";
  } else {
    j.reason = "it is " + change_in_speed(e.value);
  }
}

/// The end of a log is the likelier to say what went wrong, but a compiler's first error matters
/// most.
inline std::string short_log(std::string_view log) {
  constexpr std::size_t half = 1500;
  if (log.size() <= 2 * half) return std::string(log);
  const std::string_view end = log.substr(log.size() - half);
  return clip(log, half) + "\n" + std::string(end.substr(std::min(end.find('\n'), half - 1) + 1));
}

/// What was left out is not measured, so the whole change cannot be said to make no difference.
inline void name_left_out(change_verdict& j, std::vector<std::string> paths) {
  j.left_out = std::move(paths);
  if (j.left_out.empty()) return;
  if (j.verdict == change_verdict::kind::same) j.verdict = change_verdict::kind::inconclusive;
  j.reason += "; left out, as not editable: " + clip(join(j.left_out, ", "), 400);
}

inline change_verdict blank_judgement(const spec& source, std::string change) {
  return {.change = std::move(change),
          .metric = source.options.metric,
          .origin = source.commands.metric.origin};
}

/// For a change that leaves nothing to measure.
inline void state_no_change(change_verdict& j) {
  j.verdict = change_verdict::kind::same;
  j.speedup = estimate{.value = 1};
  j.reason = "it changes no editable file";
}

inline result<> check_refereeable(const spec& source) {
  if (!source.commands.edits) return error{"the spec needs 'source', the program's folder"};
  if (source.slurm || !source.shapes.empty())
    return error{"a change is judged on this machine and as a whole; remove 'slurm' and 'shapes'"};
  return {};
}

}  // namespace pleach::detail
