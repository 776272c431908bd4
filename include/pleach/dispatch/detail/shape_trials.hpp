// The first half of `tune_shapes`: the baseline on every shape, then the search.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/dispatch/detail/shape_bench.hpp>
#include <pleach/dispatch/detail/shape_planner.hpp>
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
  shape_trials(shape_planner& planner, shape_bench& bench, const shapes_options& options)
      : planner_(planner), domain_(planner.domain()), bench_(bench), options_(options) {}

  /// False if the bench halts.
  bool run_baselines() {
    say("running the baseline on " + counted(domain_.shapes.size(), "shape"));
    for (std::size_t s = 0; s < domain_.shapes.size(); ++s) {
      const job_result* r = bench_.run({.step = shape_step::baseline,
                                        .sizes = domain_.shapes[s].sizes,
                                        .settings = bench_.baseline()});
      if (r == nullptr) return false;
      learn(s, bench_.baseline(), *r);
      reserve_s_ += runs_to_finish_a_shape * r->runs.back().cost_s;
    }
    return true;
  }

  stop_reason search(const std::vector<configuration>& starts) {
    take_up_earlier_trials();
    const double begun_s = options_.host.now() - bench_.spent_s();
    budget_ =
        options_.max_trials.value_or(shapes_options::trials_per_shape * domain_.shapes.size());
    for (std::size_t started = 0; trials_ < budget_;) {
      if (options_.max_time_s && options_.host.now() - begun_s + reserve_s_ >= *options_.max_time_s)
        return stop_reason::time;
      std::optional<shape_point> next = next_start(starts, started);
      if (!next) next = planner_.ask();
      if (!next) return stop_reason::exhausted;
      if (!try_out(next->shape, domain_.space.decode(next->point))) return bench_.halted().value();
    }
    return stop_reason::trials;
  }

 private:
  void say(const std::string& line) const {
    if (options_.say) options_.say(line);
  }

  /// Whether it is new, and in the space. One that was cut off counts as failed.
  bool learn(std::size_t shape, const configuration& settings, const job_result& r) {
    auto p = domain_.space.encode(settings);
    if (!p || planner_.results().find({.shape = shape, .point = *p}) != nullptr) return false;
    const bool counts = bench_.fault_of(domain_.shapes[shape].sizes, r).empty();
    planner_.tell(
        {.at = {.shape = shape, .point = std::move(*p)},
         .time = counts ? std::optional(as_time(median_figure(r), options_.goal)) : std::nullopt});
    return true;
  }

  void take_up_earlier_trials() {
    std::unordered_map<std::uint64_t, std::size_t> places;
    for (const weighted_shape& shape : domain_.shapes)
      places.emplace(shape.sizes.hash(), places.size());
    for (const shape_job& done : options_.journal.earlier) {
      const auto shape = places.find(done.sizes.hash());
      if (done.step != shape_step::trial || shape == places.end()) continue;
      if (domain_.allows(shape->second, done.settings) &&
          learn(shape->second, done.settings, done.result))
        ++trials_;
    }
    if (trials_ > 0) say("resuming after " + counted(trials_, "trial"));
  }

  /// `place` counts through each start on each shape.
  std::optional<shape_point> next_start(const std::vector<configuration>& starts,
                                        std::size_t& place) const {
    const std::size_t shapes = domain_.shapes.size();
    for (; place < starts.size() * shapes; ++place) {
      const configuration& settings = starts[place / shapes];
      shape_point at{.shape = place % shapes, .point = domain_.space.encode(settings).value()};
      if (planner_.results().find(at) == nullptr && domain_.allows(at.shape, settings)) return at;
    }
    return std::nullopt;
  }

  bool try_out(std::size_t shape, const configuration& settings) {
    const configuration& sizes = domain_.shapes[shape].sizes;
    const job_result* r = bench_.run({.sizes = sizes, .settings = settings});
    if (r == nullptr) return false;
    const std::optional<double> best = planner_.results().best_time(shape);
    learn(shape, settings, *r);
    ++trials_;
    const std::string fault = bench_.fault_of(sizes, *r);
    if (fault.empty() && planner_.results().best_time(shape) == best) return true;
    const double baseline = as_time(median_figure(*bench_.baseline_on(sizes)), options_.goal);
    say(std::to_string(trials_) + "/" + std::to_string(budget_) + "  " + sizes.text() + "  " +
        settings.text() + "  " +
        (fault.empty() ? factor_text(baseline / planner_.results().best_time(shape).value())
                       : clip(fault, 200)));
    return true;
  }

  shape_planner& planner_;
  const shape_domain& domain_;
  shape_bench& bench_;
  const shapes_options& options_;
  std::size_t trials_ = 0;
  std::size_t budget_ = 0;
  double reserve_s_ = 0;
};

}  // namespace pleach::detail
