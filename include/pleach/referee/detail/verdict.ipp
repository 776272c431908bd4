#pragma once

#include <fmt/format.h>

#include <pleach/core/text.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/referee/verdict.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {
namespace detail {

inline std::string speedup_cell(const change_verdict& j) {
  return j.speedup ? speedup_text(*j.speedup) : "";
}

inline std::string figures_text(const change_verdict& j) {
  return fmt::format("{:.4g} -> {:.4g} over {}, {}", j.base_figure.value_or(0),
                     j.candidate_figure.value_or(0), counted(j.pairs, "pair"), name(j.origin));
}

inline std::string held_text(const change_verdict& j) {
  return j.held.empty() ? "nothing of the timed run's output" : clip(join(j.held, ", "), 300);
}

/// Users' text as code, in which Markdown obeys nothing.
inline std::string code_span(std::string_view text, bool in_table = false) {
  std::string shown = printable(text);
  if (in_table) replace_all(shown, "|", "\\|");
  std::string ticks = "`";
  while (shown.find(ticks) != std::string::npos) ticks += '`';
  return fmt::format("{0} {1} {0}", ticks, shown);
}

/// Each line set in, which makes it a block of code.
inline std::string indented(std::string_view log) {
  std::string out;
  for (const std::string_view line : split(trim(log), '\n')) out += "    " + printable(line) + "\n";
  return out;
}

inline json judgement_json(const change_verdict& j) {
  json out{{"verdict", name(j.verdict)},
           {"speedup", j.speedup ? to_json(*j.speedup) : json()},
           {"reason", j.reason},
           {"change", j.change},
           {"log", j.log},
           {"metric", j.metric},
           {"base_figure", to_json(j.base_figure)},
           {"candidate_figure", to_json(j.candidate_figure)},
           {"pairs", j.pairs},
           {"origin", name(j.origin)},
           {"held", j.held},
           {"left_out", j.left_out},
           {"commits", json::array()},
           {"trial", j.trial ? json(*j.trial) : json()},
           {"total", j.total ? to_json(*j.total) : json()}};
  for (const change_verdict& commit : j.commits) out["commits"].push_back(judgement_json(commit));
  return out;
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string verdict_text(const change_verdict& j) {
  std::string out;
  const auto row = [&](std::string_view label, std::string_view text) {
    out += fmt::format("{:<9} {}\n", detail::printable(label), detail::printable(text));
  };
  row("verdict", name(j.verdict));
  if (j.speedup) row("speed-up", speedup_text(*j.speedup));
  row("reason", j.reason);
  if (j.base_figure) row(j.metric, detail::figures_text(j));
  if (j.pairs > 0) row("held", detail::held_text(j));
  if (j.trial) row("trial", std::to_string(*j.trial));
  if (j.total) row("total", speedup_text(*j.total) + " over the baseline");
  if (!j.log.empty()) out += "\n" + detail::indented(j.log);
  std::vector<std::vector<std::string>> rows;
  rows.reserve(j.commits.size());
  for (const change_verdict& c : j.commits)
    rows.push_back(
        {c.change, std::string(name(c.verdict)), c.speedup ? speedup_text(*c.speedup) : c.reason});
  return rows.empty() ? out : out + "\n" + detail::text_table(rows);
}

PLEACH_DETAIL_INLINE std::string detail::verdict_markdown(const change_verdict& j) {
  using detail::code_span;
  std::string out = fmt::format("### pleach: {}{}{}\n\n- Change: {}\n- Reason: {}\n",
                                name(j.verdict), j.speedup ? ", " : "", detail::speedup_cell(j),
                                code_span(j.change), code_span(j.reason));
  if (j.base_figure) out += fmt::format("- {}: {}\n", code_span(j.metric), detail::figures_text(j));
  if (j.pairs > 0) out += "- Held to the base's: " + code_span(detail::held_text(j)) + "\n";
  if (!j.commits.empty()) out += "\n| Commit | Verdict | Speed-up | Reason |\n|---|---|---|---|\n";
  for (const change_verdict& c : j.commits)
    out += fmt::format("| {} | {} | {} | {} |\n", code_span(c.change, true), name(c.verdict),
                       detail::speedup_cell(c), code_span(c.reason, true));
  if (!j.log.empty()) out += "\nIt printed:\n\n" + detail::indented(j.log);
  return out;
}

PLEACH_DETAIL_INLINE std::string json_text(const change_verdict& j) {
  detail::json out = detail::judgement_json(j);
  out["markdown"] = detail::verdict_markdown(j);
  return detail::dump(out);
}

}  // namespace pleach
