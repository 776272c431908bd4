#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <pleach/exec/processes/parallel.hpp>
#include <pleach/study/detail/episodes.hpp>
#include <pleach/study/detail/model_calls.hpp>
#include <pleach/study/detail/report_doubts.hpp>
#include <pleach/study/detail/schedule.hpp>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Seeds depend on the program, the repeat and the sample, and never on the treatment, so that
/// treatments differ in their prompts alone.
class episode_runner {
 public:
  episode_runner(const checkpoint& frozen, const std::vector<named_model>& models,
                 const schedule& s, const study_options& options, call_counts& calls,
                 std::vector<std::string>& warnings)
      : frozen_(frozen),
        models_(models),
        schedule_(s),
        options_(options),
        calls_(calls),
        warnings_(warnings),
        programs_(frozen.programs.size()) {}

  result<std::vector<episode>> run() && {
    PLEACH_DETAIL_TRY(
        parallel_for(programs_.size(), options_.workers, [&](std::size_t p) { return freeze(p); }));
    if (summaries_pending_) return std::vector<episode>{};
    say_doubts();
    std::vector<episode> plans = episodes_of(schedule_.plans());
    PLEACH_DETAIL_TRY(parallel_for(plans.size(), options_.workers,
                                   [&](std::size_t i) { return plan(plans[i]); }));
    for (episode& e : plans) plans_[{e.program, e.repeat, e.treatment}] = std::move(e.plan);

    std::vector<episode> all = episodes_of(schedule_.treatments);
    std::size_t done = 0;
    const auto finish = [&](std::size_t i) -> result<> {
      PLEACH_DETAIL_TRY(code(all[i]));
      const std::scoped_lock lock(mutex_);
      if (options_.progress && !calls_.contains(reply_status::pending))
        options_.progress(++done, all.size());
      return {};
    };
    PLEACH_DETAIL_TRY(parallel_for(all.size(), options_.workers, finish));
    return all;
  }

 private:
  static constexpr std::size_t max_raw_bytes = 16'000;

  struct frozen_program {
    std::vector<shown_report> reports;  ///< For each player, in its form; then summarised.
    std::vector<shown_report> summaries;
    const source_files* reference = nullptr;
  };

  [[nodiscard]] std::vector<episode> episodes_of(const std::set<treatment>& treatments) const {
    std::vector<episode> all;
    for (std::size_t p = 0; p < programs_.size(); ++p) {
      for (std::size_t r = 0; r < options_.repeats; ++r) {
        for (const treatment& t : treatments)
          all.push_back({.program = p, .repeat = r, .treatment = t});
      }
    }
    return all;
  }

  [[nodiscard]] std::uint64_t seed_of(const episode& e, std::size_t sample) const {
    return combine(combine(options_.seed, hash_text(frozen_.programs[e.program].id)),
                   combine(e.repeat, sample));
  }

  void count(reply_status status) {
    const std::scoped_lock lock(mutex_);
    ++calls_[status];
  }

  /// Each tool is summarised alone, so that no summary carries another tool's text.
  result<> freeze(std::size_t p) {
    const workload& w = frozen_.workload;
    const source_files& files = frozen_.programs[p].files;
    frozen_program& out = programs_[p];
    const auto own = options_.against_parent ? w.evaluate(files, w.baseline) : evaluation{};
    PLEACH_DETAIL_TRY(own);
    out.reference = own->rung == rung::pass ? &files : &w.baseline;
    for (const feedback_tool& tool : w.tools) {
      const study_options::feedback_form form = options_.form_of(tool.name);
      if (form == study_options::feedback_form::off) continue;
      const auto whole = caught([&] { return tool.report(files); });
      if (!whole) return whole.error().at("the tool " + quote(tool.name));
      const shown_report raw{.text = clip(*whole, max_raw_bytes),
                             .cut = whole->size() > max_raw_bytes};
      shown_report& summary = out.summaries.emplace_back();
      if (has_player(schedule_.summarised, out.reports.size())) {
        const auto said = ask_model(models_[schedule_.summariser].model,
                                    {.system = options_.prompts.summariser,
                                     .user = section("Feedback: " + tool.name, raw.text),
                                     .seed = options_.seed,
                                     .files = {},
                                     .role = prompt_role::summariser});
        PLEACH_DETAIL_TRY(said);
        count(said->status);
        if (said->status == reply_status::pending) summaries_pending_ = true;
        if (said->status == reply_status::complete || said->status == reply_status::cut_off)
          summary = {.text = said->text, .cut = raw.cut || said->status == reply_status::cut_off};
      }
      shown_report lines;
      lines.text = formatted(*whole, tool.keep, &lines.cut);
      out.reports.push_back(form == study_options::feedback_form::raw         ? raw
                            : form == study_options::feedback_form::formatted ? lines
                                                                              : summary);
    }
    return {};
  }

  void say_doubts() {
    const std::vector<program>& all = frozen_.programs;
    const bool differ = std::any_of(all.begin(), all.end(),
                                    [&](const program& p) { return p.files != all[0].files; });
    for (std::size_t i = 0; i < schedule_.players.size(); ++i) {
      std::vector<shown_report> reports;
      reports.reserve(programs_.size());
      for (const frozen_program& p : programs_) reports.push_back(p.reports[i]);
      for (const std::string& doubt : doubts_about(schedule_.players[i], reports, differ)) {
        warnings_.push_back(frozen_.name + ": " + doubt);
        if (options_.warn) options_.warn(warnings_.back());
      }
    }
  }

  /// Another program's index, and one with other code if there is any.
  [[nodiscard]] std::size_t lender(const episode& e) const {
    const std::size_t n = programs_.size();
    const std::size_t start = random_source(seed_of(e, 0)).below(n);
    for (std::size_t k = 0; k < n; ++k) {
      if (frozen_.programs[(start + k) % n].files != frozen_.programs[e.program].files)
        return (start + k) % n;
    }
    return (e.program + 1) % n;
  }

  [[nodiscard]] std::string feedback(const episode& e) const {
    const frozen_program& from = programs_[e.treatment.borrowed ? lender(e) : e.program];
    std::string text;
    for (std::size_t i = 0; i < schedule_.players.size(); ++i) {
      if (has_player(e.treatment.tools, i))
        text += section("Feedback: " + schedule_.players[i],
                        (e.treatment.summarised ? from.summaries : from.reports)[i].text);
    }
    return text;
  }

  result<> plan(episode& e) {
    auto said =
        write_plan(models_[e.treatment.planner].model, frozen_.workload,
                   frozen_.programs[e.program].files, feedback(e), options_.prompts, seed_of(e, 0));
    PLEACH_DETAIL_TRY(said);
    count(said->status);
    e.plan = std::move(*said);
    return {};
  }

  /// Where there is a plan, feedback reaches the coder through it and in no other way.
  result<> code(episode& e) {
    const treatment& t = e.treatment;
    if (t.plan == treatment::source::dummy) e.plan.text = options_.prompts.dummy_plan;
    if (t.plan == treatment::source::planner)
      e.plan = plans_.at({e.program, e.repeat, schedule::planning(t)});
    // A plan that was cut off is still what the planner had to say.
    if (e.plan.status != reply_status::complete && e.plan.status != reply_status::cut_off)
      return {};
    const std::string guidance =
        t.plan == treatment::source::none ? feedback(e) : section("Plan", e.plan.text);
    for (std::size_t k = 1; k <= options_.samples; ++k) {
      auto made =
          write_code(models_[t.coder].model, frozen_.workload, frozen_.programs[e.program].files,
                     *programs_[e.program].reference, guidance, options_.prompts, seed_of(e, k));
      PLEACH_DETAIL_TRY(made);
      count(made->status);
      evaluation& judged = made->evaluation;
      if (judged.rung == rung::pass && judged.speedup > options_.fast) judged.rung = rung::fast;
      e.rung = std::max(e.rung, judged.rung);
      e.samples.push_back(std::move(*made));
    }
    return {};
  }

  const checkpoint& frozen_;
  const std::vector<named_model>& models_;
  const schedule& schedule_;
  const study_options& options_;
  call_counts& calls_;
  std::vector<std::string>& warnings_;
  std::vector<frozen_program> programs_;
  std::map<std::tuple<std::size_t, std::size_t, treatment>, reply> plans_;
  std::atomic<bool> summaries_pending_ = false;
  std::mutex mutex_;
};

}  // namespace pleach::detail
