#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/study/detail/episode_runner.hpp>
#include <pleach/study/detail/pooling.hpp>
#include <pleach/study/detail/study_sources.hpp>
#include <pleach/study/planning/forecast.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// Goes through a study on a few of its programs, with their real reports and prompts. Each model
/// is a stand-in that counts tokens.
class rehearsal {
 public:
  explicit rehearsal(const study_spec& s) : source_(s), options_(s.options) {
    options_.workers = 1;
    options_.against_parent = false;
    options_.progress = {};
    for (const auto& [name, m] : s.models)
      models_.push_back({.name = name, .model = stand_in(name, m)});
    if (!s.coder) return;
    const model coder = stand_in(fixed_coder, *s.coder);
    for (named_model& m : models_) m.model = with_coder(m.model, coder);
  }

  rehearsal(const rehearsal&) = delete;
  rehearsal& operator=(const rehearsal&) = delete;
  ~rehearsal() = default;

  result<study_forecast> run() && {
    for (const trajectory_spec& t : source_.trajectories) PLEACH_DETAIL_TRY(rehearse(t));
    for (study_forecast::usage& used : out_.models) {
      used.input_tokens = std::round(used.input_tokens);
      used.output_tokens = std::round(used.output_tokens);
      if (const auto at = source_.prices.find(used.model); at != source_.prices.end())
        used.cost =
            (used.input_tokens * at->second.input + used.output_tokens * at->second.output) / 1e6;
    }
    if (workloads_.size() > 1 && runs_all_coalitions_) add_pooled_power();
    return std::move(out_);
  }

 private:
  static constexpr double bytes_per_token =
      2.5;  ///< Code and tools' reports are denser than prose.
  static constexpr double plan_tokens = 300;
  static constexpr double summary_tokens = 100;
  static constexpr std::size_t most_programs = 4;

  static double tokens_in(const std::string& text) {
    return static_cast<double>(text.size()) / bytes_per_token;
  }

  model stand_in(const std::string& name, const model_spec& m) {
    out_.models.push_back({.model = name});
    return [this, index = out_.models.size() - 1, limit = m.max_tokens](const prompt& p) {
      const bool codes = p.role == prompt_role::coder;
      double said = codes                            ? tokens_in(listing(p.files))
                    : p.role == prompt_role::planner ? plan_tokens
                                                     : summary_tokens;
      if (limit) said = std::min(said, static_cast<double>(*limit));
      out_.models[index].input_tokens += weight_ * tokens_in(p.system + p.user);
      out_.models[index].output_tokens += weight_ * said;
      // With no code, there is nothing to build.
      return codes ? reply{.status = reply_status::refused}
                   : reply{.text =
                               std::string(static_cast<std::size_t>(said * bytes_per_token), 'x')};
    };
  }

  result<> rehearse(const trajectory_spec& t) {
    const auto scratch = scratch_folder::make();
    PLEACH_DETAIL_TRY(scratch);
    const auto bench = tried_bench(source_, t, scratch->path());
    PLEACH_DETAIL_TRY(bench);
    workloads_.push_back(
        {.workload = {.task = t.workload.task, .baseline = t.workload.editable->original()}});
    checkpoint few = workloads_.back();
    few.name = t.name;
    for (const tool_spec& tool : source_.tools) {
      if (options_.form_of(tool.name) != study_options::feedback_form::off)
        few.workload.tools.push_back(workbench::tool(*bench, tool));
    }
    few.workload.tools.insert(few.workload.tools.end(), source_.added_tools.begin(),
                              source_.added_tools.end());
    const auto count = take_programs(t, few);
    PLEACH_DETAIL_TRY(count);
    const auto s = schedule_of(few.workload.tools, models_, options_);
    PLEACH_DETAIL_TRY(s);
    weight_ = static_cast<double>(*count) / static_cast<double>(few.programs.size());
    call_counts calls;
    std::vector<std::string> doubts;
    PLEACH_DETAIL_TRY(episode_runner(few, models_, *s, options_, calls, doubts).run());

    // Each episode is taken for the toss of a coin, which is the most that chance can add.
    program_variance_ = 1 / static_cast<double>(s->coalitions.size() * options_.repeats);
    runs_all_coalitions_ = s->has_all_coalitions();
    out_.powers.push_back({.trajectory = t.name,
                           .programs = *count,
                           .detectable = detectable_effect(
                               program_variance_ / static_cast<double>(*count), *count - 1)});
    return {};
  }

  /// Puts into `few` the programs that stand for a trajectory's, and says how many those are.
  result<std::size_t> take_programs(const trajectory_spec& t, checkpoint& few) {
    std::vector<program> all{{.id = "0", .files = few.workload.baseline}};
    std::size_t count = most_generated(t);
    if (t.from.empty()) {
      weight_ = static_cast<double>(t.generator.generations * t.generator.children);
      PLEACH_DETAIL_TRY(generate_trajectory(
          few.workload, models_[0].model,
          {.generations = 1, .children = 1, .workers = 1, .prompts = options_.prompts}));
    } else {
      auto imported = import_programs(t, options_.seed);
      PLEACH_DETAIL_TRY(imported);
      all = std::move(*imported);
      count = all.size();
    }
    if (count == 0) return error{"it has no program with code"}.at(t.name);
    const std::size_t taken = std::min(all.size(), most_programs);
    for (std::size_t i = 0; i < taken; ++i) few.programs.push_back(all[i * all.size() / taken]);
    return count;
  }

  void add_pooled_power() {
    std::map<std::size_t, std::size_t> kernels;
    for (std::size_t c = 0; c < workloads_.size(); ++c)
      kernels[kernel_of(workloads_, c)] += out_.powers[c].programs;
    std::size_t programs = 0;
    double variance = 0;
    for (const auto& [unused, count] : kernels) {
      programs += count;
      variance += program_variance_ / static_cast<double>(count * kernels.size() * kernels.size());
    }
    const std::size_t units = kernels.size() > 1 ? kernels.size() : programs;
    out_.powers.push_back(
        {.programs = programs, .detectable = detectable_effect(variance, units - 1)});
  }

  const study_spec& source_;
  study_options options_;
  std::vector<named_model> models_;
  std::vector<checkpoint> workloads_;  ///< Only what tells kernels apart.
  double weight_ = 1;                  ///< The calls of the study for which each call now stands.
  double program_variance_ = 0;        ///< Of one program's Banzhaf value.
  bool runs_all_coalitions_ = false;
  study_forecast out_;
};

}  // namespace detail

PLEACH_DETAIL_INLINE result<detail::study_forecast> detail::forecast_study(const study_spec& s) {
  return detail::rehearsal(s).run();
}

}  // namespace pleach
