// The treatments that a study's programs get.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <pleach/detail/text.hpp>
#include <pleach/study/detail/treatment.hpp>
#include <set>
#include <string>
#include <vector>

namespace pleach::detail {

struct schedule {
  struct arm {
    std::string model;  ///< "strong>weak" for a transfer.
    study_condition condition;
    pleach::detail::treatment treatment;
  };

  std::vector<std::string> players{};
  std::vector<coalition> coalitions{};
  std::vector<arm> arms{};
  std::set<treatment> treatments{};  ///< Each once, however many arms and games need it.
  std::size_t summariser = 0;
  coalition summarised = 0;  ///< The tools of which a summary is needed.

  [[nodiscard]] bool has_all_coalitions() const {
    return coalitions.size() - 1 == everyone(players.size());
  }

  /// The treatment whose plan `t` uses. A transfer shares the plan of the planner's own episode.
  static treatment planning(treatment t) {
    t.coder = t.planner;
    return t;
  }

  [[nodiscard]] std::set<treatment> plans() const {
    std::set<treatment> all;
    for (const treatment& t : treatments) {
      if (t.plan == treatment::source::planner) all.insert(planning(t));
    }
    return all;
  }
};

inline treatment treatment_of(study_condition c, std::size_t model, coalition all) {
  using enum study_condition;
  treatment t{.planner = model,
              .coder = model,
              .tools = c == p_nf || c == np_nf || c == dp ? 0 : all,
              .summarised = c == p_s || c == np_s,
              .borrowed = c == p_rf};
  if (c == np_f || c == np_nf || c == np_s) t.plan = treatment::source::none;
  if (c == dp) t.plan = treatment::source::dummy;
  return t;
}

inline std::vector<coalition> draw_coalitions(std::size_t players, const study_options& o) {
  const coalition all = everyone(players);
  std::set<coalition> drawn;
  random_source random(o.seed);
  for (coalition c = 0; drawn.size() < o.max_coalitions && drawn.size() <= all;
       c = random.bits() & all)
    drawn.insert({c, all & ~c});
  return {drawn.begin(), drawn.end()};
}

/// Each of these slips would otherwise change a study's figures without a word.
inline result<> check_names(const std::vector<feedback_tool>& tools,
                            const std::vector<named_model>& models, const study_options& o) {
  std::set<std::string> tool_names, model_names;
  for (const feedback_tool& t : tools) {
    if (!tool_names.insert(t.name).second) return error{"two tools are named " + quote(t.name)};
  }
  for (const named_model& m : models) {
    if (!model_names.insert(m.name).second) return error{"two models are named " + quote(m.name)};
  }
  for (const auto& [tool, form] : o.forms) {
    if (!tool_names.contains(tool) && form != study_options::feedback_form::off)
      return error{"forms: no tool is named " + quote(tool)};
  }
  return {};
}

inline result<schedule> schedule_of(const std::vector<feedback_tool>& tools,
                                    const std::vector<named_model>& models,
                                    const study_options& o) {
  PLEACH_DETAIL_TRY(check_names(tools, models, o));
  schedule s;
  for (const feedback_tool& t : tools) {
    if (o.form_of(t.name) != study_options::feedback_form::off) s.players.push_back(t.name);
  }
  if (s.players.empty() || s.players.size() > max_players)
    return error{"a study needs 1 to 64 tools"};
  if (models.empty() || o.samples == 0 || o.repeats == 0)
    return error{"a study needs a model, a sample and a repeat"};
  const coalition all = everyone(s.players.size());
  if (const coalition least = std::min<coalition>(all, 2 * s.players.size() + 3) + 1;
      o.max_coalitions < least)
    return error{fmt::format("{} tools need at least {} coalitions", s.players.size(), least)};
  const auto index_of = [&](const std::string& name) -> result<std::size_t> {
    const auto found = std::find_if(models.begin(), models.end(),
                                    [&](const named_model& m) { return m.name == name; });
    if (found == models.end()) return error{"no model is named " + quote(name)};
    return static_cast<std::size_t>(found - models.begin());
  };
  const auto summariser = index_of(o.summariser.empty() ? models[0].name : o.summariser);
  PLEACH_DETAIL_TRY(summariser);
  s.summariser = *summariser;
  s.coalitions = draw_coalitions(s.players.size(), o);
  std::set<study_condition> conditions(o.conditions.begin(), o.conditions.end());
  conditions.insert({study_condition::p_f, study_condition::p_nf});  // the game has both anyway
  for (std::size_t m = 0; m < models.size(); ++m) {
    for (const coalition c : s.coalitions)
      s.treatments.insert({.planner = m, .coder = m, .tools = c});
    for (const study_condition c : conditions)
      s.arms.push_back(
          {.model = models[m].name, .condition = c, .treatment = treatment_of(c, m, all)});
  }
  for (const auto& [from, to] : o.transfers) {
    const auto planner = index_of(from), coder = index_of(to);
    PLEACH_DETAIL_TRY(planner);
    PLEACH_DETAIL_TRY(coder);
    s.arms.push_back({.model = fmt::format("{}>{}", from, to),
                      .condition = study_condition::p_f,
                      .treatment = {.planner = *planner, .coder = *coder, .tools = all}});
  }
  for (const schedule::arm& a : s.arms) {
    s.treatments.insert(a.treatment);
    if (a.treatment.summarised) s.summarised = all;
  }
  for (std::size_t i = 0; i < s.players.size(); ++i)
    s.summarised |=
        o.form_of(s.players[i]) == study_options::feedback_form::summarised ? only(i) : 0;
  return s;
}

/// The most calls that a study makes for each frozen program.
inline result<std::size_t> calls_per_program(const std::vector<feedback_tool>& tools,
                                             const std::vector<named_model>& models,
                                             const study_options& options) {
  const auto s = detail::schedule_of(tools, models, options);
  PLEACH_DETAIL_TRY(s);
  return detail::size_of(s->summarised) +
         options.repeats * (s->plans().size() + options.samples * s->treatments.size());
}

}  // namespace pleach::detail
