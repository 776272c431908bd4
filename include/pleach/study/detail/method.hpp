// A study's method, as a paragraph for a paper.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <pleach/detail/text.hpp>
#include <pleach/study/detail/effect.hpp>
#include <pleach/study/detail/episodes.hpp>
#include <pleach/study/detail/schedule.hpp>
#include <set>
#include <string>
#include <vector>

namespace pleach::detail {

/// What the paragraph takes from a study's result.
struct study_facts {
  const std::vector<checkpoint>& checkpoints;
  const std::vector<std::string>& models;
  const call_counts& calls;
  const std::vector<study_effect>& effects;
  pleach::origin origin;
};

inline std::string frozen_text(const study_facts& r) {
  std::vector<std::string> parts;
  parts.reserve(r.checkpoints.size());
  for (const checkpoint& c : r.checkpoints) {
    std::set<std::size_t> generations;
    for (const program& p : c.programs) generations.insert(p.generation);
    parts.push_back(fmt::format("{} from {} of {}", counted(c.programs.size(), "program"),
                                counted(generations.size(), "generation"), c.name));
  }
  return "We froze " + join(parts, "; ") + ".";
}

inline std::string protocol_text(const schedule& s, const study_options& o) {
  std::vector<std::string> tools;
  tools.reserve(s.players.size());
  for (const std::string& tool : s.players)
    tools.push_back(fmt::format("{} ({})", tool, name(o.form_of(tool))));
  const std::string coalitions =
      s.has_all_coalitions() ? fmt::format("the {} coalitions of tools", s.coalitions.size())
                             : fmt::format("{} coalitions of tools, drawn in complementary pairs",
                                           s.coalitions.size());
  return fmt::format(
      "Each tool reported once on each program: {}. For each program and each of {}, a planner "
      "wrote {} from those reports, and a coder, who saw no report, wrote {} from each plan. Seeds "
      "followed from {}, the program and the sample, and never from the coalition.",
      join(tools, ", "), coalitions, counted(o.repeats, "plan"), counted(o.samples, "program"),
      o.seed);
}

inline std::string models_text(const study_facts& r, const schedule& s, const study_options& o) {
  std::set<study_condition> conditions;
  for (const schedule::arm& a : s.arms) conditions.insert(a.condition);
  std::vector<std::string> names;
  names.reserve(conditions.size());
  for (const study_condition c : conditions) names.emplace_back(name(c));
  std::string out = fmt::format("The study ran with {}, under the conditions {}.",
                                join(r.models, " and with "), join(names, ", "));
  for (const auto& [planner, coder] : o.transfers)
    out += fmt::format(" The plans of {} were also coded by {}.", planner, coder);
  if (s.summarised != 0) out += fmt::format(" Summaries were by {}.", r.models[s.summariser]);
  const auto used = [](const prompt_texts& p) {
    return std::vector{p.planner, p.coder, p.summariser, p.dummy_plan, p.patch_form};
  };
  return out + (used(o.prompts) == used({}) ? " The prompts were pleach's defaults."
                                            : " The prompts were our own.");
}

inline std::string outcome_text(const study_facts& r, const study_options& o) {
  std::size_t calls = 0;
  std::size_t incomplete = 0;
  for (const auto& [status, count] : r.calls) {
    calls += count;
    incomplete += status == reply_status::complete ? 0 : count;
  }
  return fmt::format(
      "An episode reached the best rung of its programs: compiled, pass (correct) or fast "
      "(correct, with a {} speed-up above {} over {}). It counted {}. Of {}, {} were cut off or "
      "refused, and no episode was dropped.",
      name(r.origin), o.fast,
      o.against_parent ? "the frozen program, or over the baseline if that program failed"
                       : "the baseline",
      o.exclusive ? "at that rung only" : "at every lower rung too", counted(calls, "model call"),
      incomplete);
}

inline std::string inference_text(const study_facts& r) {
  const std::string games =
      "A coalition is worth the share of episodes that reach a rung, and a tool its Banzhaf value "
      "in that game. Intervals are 95% t intervals, in which the frozen program is the unit";
  if (r.effects.empty()) return games + "; terms are estimated by regression.";
  const std::size_t kernels = r.effects[0].kernels;
  return fmt::format("{}; {}. Simultaneous intervals are by Bonferroni's correction for {}.", games,
                     kernels > 1
                         ? fmt::format("for pooled effects, each of the {} kernels is one", kernels)
                         : "all programs are of one kernel, and the results speak of it alone",
                     counted(r.effects.size(), "effect"));
}

inline std::string method_text(const study_facts& r, const schedule& s, const study_options& o) {
  return fmt::format("{} {} {} {} {}", frozen_text(r), protocol_text(s, o), models_text(r, s, o),
                     outcome_text(r, o), inference_text(r));
}

}  // namespace pleach::detail
