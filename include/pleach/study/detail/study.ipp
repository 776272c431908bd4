#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/study/detail/episode_runner.hpp>
#include <pleach/study/detail/method.hpp>
#include <pleach/study/detail/pooling.hpp>
#include <pleach/study/detail/schedule.hpp>
#include <pleach/study/study.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::optional<estimate> study_result::worth(std::string_view tool,
                                                                 rung metric) const {
  const auto player = std::find(players.begin(), players.end(), tool);
  if (player == players.end()) detail::raise("no tool is named " + detail::quote(tool));
  for (const study_result::game& g : games) {
    if (g.metric == metric && !g.generation)
      return g.terms.banzhaf[static_cast<std::size_t>(player - players.begin())];
  }
  return std::nullopt;
}

namespace detail {

class study_analysis {
 public:
  study_analysis(const std::vector<checkpoint>& checkpoints, const std::vector<named_model>& models,
                 const schedule& s, const study_options& options, study_result& out)
      : checkpoints_(checkpoints), models_(models), schedule_(s), options_(options), out_(out) {}

  result<> run() && {
    for (const checkpoint& c : checkpoints_) {
      for (const program& p : c.programs) out_.policy.programs.push_back({.files = p.files});
    }
    effect_pool pool(checkpoints_);
    for (const rung metric : {rung::compiled, rung::pass, rung::fast}) {
      metric_ = metric;
      series_.clear();
      first_program_ = 0;
      for (std::size_t c = 0; c < checkpoints_.size();
           first_program_ += checkpoints_[c++].programs.size()) {
        tally(c);
        for (std::size_t m = 0; m < models_.size(); ++m)
          PLEACH_DETAIL_TRY(add_games(checkpoints_[c], m));
        add_shares(checkpoints_[c]);
      }
      add_differences();
      add_effects(pool);
    }
    // The error of a sample of coalitions is the same for all kernels, and their spread hides it.
    if (schedule_.has_all_coalitions()) out_.effects = pool.effects(options_.width);
    return {};
  }

 private:
  using by_program = std::vector<double>;

  void tally(std::size_t c) {
    reached_.clear();
    for (const episode& e : out_.episodes[c]) {
      by_program& shares =
          reached_.try_emplace(e.treatment, checkpoints_[c].programs.size()).first->second;
      if (options_.exclusive ? e.rung == metric_ : e.rung >= metric_)
        shares[e.program] += 1 / static_cast<double>(options_.repeats);
    }
  }

  /// A difference is the value of the one player of a game, and so gets the same intervals.
  static estimate difference(const by_program& a, const by_program& b, bool paired) {
    observed_game game{.players = {"a"}};
    for (const by_program* side : {&b, &a}) {
      for (std::size_t p = 0; p < side->size(); ++p)
        game.observations.push_back({.members = side == &a ? 1U : 0U,
                                     .value = (*side)[p],
                                     .unit = paired ? std::optional(p) : std::nullopt});
    }
    return attribute(game).value().banzhaf[0].value_or(estimate{});
  }

  result<> add_games(const checkpoint& c, std::size_t m) {
    std::map<std::optional<std::size_t>, observed_game> games;
    std::vector<by_program> worths(schedule_.players.size(), by_program(c.programs.size()));
    for (const coalition members : schedule_.coalitions) {
      const by_program& shares = reached_.at({.planner = m, .coder = m, .tools = members});
      for (std::size_t p = 0; p < shares.size(); ++p) {
        games[std::nullopt].observations.push_back(
            {.members = members, .value = shares[p], .unit = p});
        games[c.programs[p].generation].observations.push_back(
            {.members = members, .value = shares[p], .unit = p});
        for (std::size_t i = 0; i < worths.size(); ++i)
          worths[i][p] += 2 * parity(only(i), members) * shares[p] /
                          static_cast<double>(schedule_.coalitions.size());
      }
    }
    for (auto& [generation, game] : games) {
      game.players = schedule_.players;
      auto terms = attribute(game);
      PLEACH_DETAIL_TRY(terms);
      out_.games.push_back({.trajectory = c.name,
                            .model = models_[m].name,
                            .metric = metric_,
                            .generation = generation,
                            .observed = std::move(game),
                            .terms = std::move(*terms)});
    }
    for (std::size_t i = 0; i < worths.size(); ++i) {
      for (std::size_t p = 0; m == 0 && metric_ != rung::compiled && p < c.programs.size(); ++p)
        out_.policy.programs[first_program_ + p].worth[schedule_.players[i]] += worths[i][p] / 2;
      series_.push_back(
          {.side = {.trajectory = c.name, .model = models_[m].name, .of = schedule_.players[i]},
           .is_share = false,
           .values = std::move(worths[i])});
    }
    return {};
  }

  void add_shares(const checkpoint& c) {
    for (const schedule::arm& a : schedule_.arms) {
      const by_program& shares = reached_.at(a.treatment);
      estimate share = difference(shares, by_program(shares.size()), true);
      if (share.low && share.high) {
        share.low = std::max(*share.low, 0.0);
        share.high = std::min(*share.high, 1.0);
      }
      out_.shares.push_back({.trajectory = c.name,
                             .model = a.model,
                             .condition = a.condition,
                             .metric = metric_,
                             .share = share});
      series_.push_back(
          {.side = {.trajectory = c.name, .model = a.model, .of = std::string(name(a.condition))},
           .is_share = true,
           .values = shares});
    }
  }

  /// Between all that differ in just one of checkpoint, model and condition.
  void add_differences() {
    for (auto b = series_.begin(); b != series_.end(); ++b) {
      for (auto a = b + 1; a != series_.end(); ++a) {
        const bool paired = a->side.trajectory == b->side.trajectory;
        const bool alike = a->side.of == b->side.of;
        if ((!alike && !(a->is_share && b->is_share)) ||
            int{!paired} + int{!alike} + int{a->side.model != b->side.model} != 1)
          continue;
        out_.differences.push_back({.a = a->side,
                                    .b = b->side,
                                    .metric = metric_,
                                    .difference = difference(a->values, b->values, paired)});
      }
    }
  }

  void add_effects(effect_pool& pool) const {
    for (const named_model& m : models_) {
      for (const std::string& tool : schedule_.players) {
        by_program values;
        for (const series& s : series_) {
          if (!s.is_share && s.side.model == m.name && s.side.of == tool)
            values.insert(values.end(), s.values.begin(), s.values.end());
        }
        pool.add({.model = m.name, .tool = tool, .metric = metric_}, values);
      }
    }
  }

  struct series {
    study_result::comparison::side side;
    bool is_share;
    by_program values;
  };

  const std::vector<checkpoint>& checkpoints_;
  const std::vector<named_model>& models_;
  const schedule& schedule_;
  const study_options& options_;
  study_result& out_;
  rung metric_ = rung::pass;
  std::size_t first_program_ = 0;
  std::map<treatment, by_program> reached_;
  std::vector<series> series_;
};

}  // namespace detail

PLEACH_DETAIL_INLINE result<study_result> run_study(const std::vector<checkpoint>& checkpoints,
                                                    const std::vector<detail::named_model>& models,
                                                    const study_options& options) {
  if (checkpoints.empty()) return error{"a study needs a checkpoint"};
  const auto s = detail::schedule_of(checkpoints[0].workload.tools, models, options);
  PLEACH_DETAIL_TRY(s);
  const bool borrows =
      std::count(options.conditions.begin(), options.conditions.end(), study_condition::p_rf) > 0;
  for (const checkpoint& c : checkpoints) {
    const auto own = detail::schedule_of(c.workload.tools, models, options);
    const auto has_no_report = [](const feedback_tool& t) { return !t.report; };
    if (!c.workload.evaluate ||
        std::any_of(c.workload.tools.begin(), c.workload.tools.end(), has_no_report))
      return error{"its workload needs an evaluate, and each tool a report"}.at(c.name);
    if (!own || own->players != s->players)
      return error{"its tools differ from the first checkpoint's"}.at(c.name);
    if (c.programs.size() < (borrows ? 2U : 1U))
      return error{borrows ? "P+RF needs two programs with code" : "it has no program with code"}
          .at(c.name);
  }
  study_result out{.players = s->players, .fast = options.fast, .width = options.width};
  for (const detail::named_model& m : models) {
    if (!m.model) return error{"the model " + detail::quote(m.name) + " is empty"};
    out.models.push_back(m.name);
  }
  for (const checkpoint& c : checkpoints) {
    auto episodes = detail::episode_runner(c, models, *s, options, out.calls, out.warnings).run();
    PLEACH_DETAIL_TRY(episodes);
    for (const detail::episode& e : *episodes) {
      for (const detail::code_sample& each : e.samples)
        out.origin = std::max(out.origin, each.evaluation.origin);
    }
    out.episodes.push_back(std::move(*episodes));
    out.checkpoints.push_back(
        {.name = c.name,
         .workload = {.task = c.workload.task, .baseline = c.workload.baseline},
         .programs = c.programs});
  }
  if (out.calls.contains(reply_status::pending)) return error{std::string(detail::replies_pending)};
  PLEACH_DETAIL_TRY(detail::study_analysis(checkpoints, models, *s, options, out).run());
  out.method = detail::method_text(
      {out.checkpoints, out.models, out.calls, out.effects, out.origin}, *s, options);
  return out;
}

}  // namespace pleach
