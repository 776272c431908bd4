// The first half of `tune_shapes`: the baseline on every shape, then the search.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/dispatch/detail/shape_budget.hpp>
#include <pleach/dispatch/detail/shape_planner.hpp>
#include <pleach/dispatch/rules/shape_list.hpp>
#include <pleach/dispatch/shapes_options.hpp>
#include <pleach/search/bench/bench.hpp>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A run's figure as a time, so that less is better for either goal.
inline double as_time(double figure, goal aim) { return aim == goal::min ? figure : 1 / figure; }

inline double median_figure(const job_result& r) {
  std::vector<double> figures;
  figures.reserve(r.runs.size());
  for (const single_run& run : r.runs) figures.push_back(run.figure);
  return median(std::move(figures));
}

class shape_trials {
 public:
  shape_trials(shape_planner& planner, bench& on, const shapes_options& options,
               configuration baseline, double begun_s)
      : planner_(planner),
        domain_(planner.domain()),
        bench_(on),
        options_(options),
        baseline_(std::move(baseline)),
        budget_(options, on.capacity()),
        begun_s_(begun_s) {}

  [[nodiscard]] const shape_budget& budget() const noexcept { return budget_; }

  /// Of `max_time_s`, which runs on across resumes.
  [[nodiscard]] double left_s() const {
    return options_.max_time_s.value_or(HUGE_VAL) - (options_.host.now() - begun_s_);
  }

  [[nodiscard]] const configuration& baseline() const noexcept { return baseline_; }

  [[nodiscard]] state state_of(std::size_t shape, const configuration& settings) const {
    return shape_state(domain_.shapes[shape].sizes, baseline_, settings);
  }

  [[nodiscard]] job baseline_job(std::size_t shape) const {
    constexpr std::size_t runs = 3;  // enough for a median, and to show the noise
    return bench_.runs_of(state_of(shape, baseline_), runs);
  }

  /// A check and one run.
  [[nodiscard]] job trial_job(const state& s, std::uint64_t round = 0) const {
    constexpr double least_deadline_s = 1;  // below this, a hiccup could end a good run
    job work = bench_.runs_of(s, 1, round);
    work.plan.warmup = 0;
    if (const double cutoff = options_.measurement.cutoff; cutoff > 0 && s.hash() != 0)
      work.runs.deadline_s =
          std::max(least_deadline_s, cutoff * bench_.baseline_of(s)->runs.back().cost_s);
    return work;
  }

  /// False if the bench halts.
  bool run_baselines() {
    const double start_s = options_.host.now();
    say("running the baseline on " + counted(domain_.shapes.size(), "shape"));
    for (std::size_t s = 0; s < domain_.shapes.size(); ++s) bench_.ask(baseline_job(s));
    bench_.work();
    const double on_clock_s = options_.host.now() - start_s;
    const auto workers = static_cast<double>(bench_.capacity());
    begun_s_ -=
        std::max(bench_.spent_s() / workers - on_clock_s, 0.0);  // those of an earlier process
    baselines_s_ = options_.host.now() - begun_s_;
    const double between_jobs_s = std::max(on_clock_s * workers - bench_.spent_s(), 0.0) /
                                  static_cast<double>(domain_.shapes.size());
    for (std::size_t s = 0; s < domain_.shapes.size() && !bench_.halted(); ++s) {
      const job_result& r = *bench_.ask(baseline_job(s));
      budget_.add_shape(r, between_jobs_s);
      learn(s, baseline_, r);
      fallback_times_.push_back(planner_.results().best_time(s).value());
    }
    return !bench_.halted();
  }

  stop_reason search(const std::vector<configuration>& starts) {
    take_up_earlier_trials();
    const std::size_t usual =
        options_.max_time_s ? SIZE_MAX : shapes_options::trials_per_shape * domain_.shapes.size();
    most_trials_ = options_.max_trials.value_or(usual);
    for (std::size_t started = 0; trials_ < most_trials_;) {
      const double spare_s = left_s() - reserve_s();
      if (spare_s <= 0) return stop_reason::time;
      // What is left when no build fits goes to those that there are.
      planner_.price(budget_.build_trials(), spare_s > budget_.build_s());
      const double asked_s = options_.host.now();
      const std::vector<shape_point> batch = next_batch(starts, started);
      thinking_s_ += options_.host.now() - asked_s;
      if (batch.empty())
        return spare_s > budget_.build_s() ? stop_reason::exhausted : stop_reason::time;
      for (const shape_point& at : batch) bench_.ask(job_at(at), false, "trial");
      bench_.work();
      for (const shape_point& at : batch) {
        if (const job_result* r = bench_.ask(job_at(at))) take(at, *r);
      }
      if (bench_.halted()) return bench_.halted().value();
    }
    return stop_reason::trials;
  }

 private:
  void say(const std::string& line) const {
    if (options_.say) options_.say(line);
  }

  /// The time that the end needs, as the leaders stand. The search always has a part of the budget.
  double reserve_s() {
    const std::size_t shapes = domain_.shapes.size();
    if (!options_.max_time_s || trials_ < reserved_at_) return reserve_s_;
    reserved_at_ = trials_ + shapes / 16;
    // Each region's model is fitted once more, which shows only where there are many.
    reserve_s_ = thinking_s_ * std::min(static_cast<double>(shapes) / max_shapes, 0.5);
    for (std::size_t s = 0; s < shapes; ++s) {
      const double lead = std::log(fallback_times_[s] / planner_.results().best_time(s).value());
      reserve_s_ += budget_.finish_s(s, std::max(lead - budget_.noise().deviation, 1e-6));
    }
    return reserve_s_ = std::min(
               reserve_s_, (1 - tuned::building_share) * (*options_.max_time_s - baselines_s_));
  }

  /// Whether it is new, and in the space. One that was cut off counts as failed.
  bool learn(std::size_t shape, const configuration& settings, const job_result& r) {
    auto p = domain_.space.encode(settings);
    if (!p || planner_.results().find({.shape = shape, .point = *p}) != nullptr) return false;
    const bool counts =
        settings == baseline_ || !bench_.objection(trial_job(state_of(shape, settings)), r);
    if (settings != baseline_) budget_.add_trial(shape, r.cost_s, !planner_.results().has_run(*p));
    planner_.tell(
        {.at = {.shape = shape, .point = std::move(*p)},
         .time = counts ? std::optional(as_time(median_figure(r), options_.goal)) : std::nullopt});
    return true;
  }

  void take_up_earlier_trials() {
    std::unordered_map<std::uint64_t, std::size_t> places;
    for (const weighted_shape& shape : domain_.shapes)
      places.emplace(shape.sizes.hash(), places.size());
    if (!options_.journal) return;
    for (const store_record& done : options_.journal->settled("trial")) {
      const auto shape = places.find(done.subject->settings(shape_key).hash());
      const configuration settings = done.subject->settings(kernel_key);
      begun_s_ -= done.result->cost_s / static_cast<double>(bench_.capacity());
      if (shape != places.end() && domain_.allows(shape->second, settings) &&
          learn(shape->second, settings, *done.result))
        ++trials_;
    }
    if (trials_ > 0) say("resuming after " + counted(trials_, "trial"));
  }

  /// A trial for each worker. The planner takes those that are under way to be as good as the best.
  /// `started` counts through each start on each shape.
  std::vector<shape_point> next_batch(const std::vector<configuration>& starts,
                                      std::size_t& started) {
    const std::size_t shapes = domain_.shapes.size();
    const std::size_t size = std::min(bench_.capacity(), most_trials_ - trials_);
    std::optional<shape_planner> guessing;
    if (size > 1) guessing.emplace(planner_);
    shape_planner& from = guessing ? *guessing : planner_;
    std::vector<shape_point> batch;
    while (batch.size() < size) {
      std::optional<shape_point> next;
      for (; !next && started < starts.size() * shapes; ++started) {
        const configuration& settings = starts[started / shapes];
        next = {.shape = started % shapes, .point = domain_.space.encode(settings).value()};
        if (from.results().find(*next) != nullptr || !domain_.allows(next->shape, settings))
          next.reset();
      }
      if (!next) next = from.ask();
      if (!next) break;
      if (guessing) guessing->tell({.at = *next, .time = from.results().best_time(next->shape)});
      batch.push_back(std::move(*next));
    }
    return batch;
  }

  [[nodiscard]] job job_at(const shape_point& at) const {
    return trial_job(state_of(at.shape, domain_.space.decode(at.point)));
  }

  void take(const shape_point& at, const job_result& r) {
    const configuration settings = domain_.space.decode(at.point);
    const std::optional<double> best = planner_.results().best_time(at.shape);
    learn(at.shape, settings, r);
    ++trials_;
    const job work = job_at(at);
    const auto refused = bench_.objection(work, r);
    const double now = planner_.results().best_time(at.shape).value();
    if (!refused && now == best) return;
    const double baseline =
        as_time(median_figure(*bench_.baseline_of(work.subject)), options_.goal);
    say(std::to_string(trials_) +
        (most_trials_ < SIZE_MAX ? "/" + std::to_string(most_trials_) : "") + "  " +
        domain_.shapes[at.shape].sizes.text() + "  " + settings.text() + "  " +
        (refused ? clip(refused->finding, 200) : factor_text(baseline / now)));
  }

  shape_planner& planner_;
  const shape_domain& domain_;
  bench& bench_;
  const shapes_options& options_;
  configuration baseline_;
  shape_budget budget_;
  double begun_s_;  ///< As if earlier processes' jobs had run just before this one's.
  std::vector<double> fallback_times_;
  double baselines_s_ = 0;
  double thinking_s_ = 0;
  std::size_t trials_ = 0;
  std::size_t most_trials_ = 0;
  std::size_t reserved_at_ = 0;  ///< The trials at which `reserve_s_` is next worked out.
  double reserve_s_ = 0;
};

}  // namespace pleach::detail
