// How a table's time is shared out, from what its runs have cost and how noisy they are.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/dispatch/shapes_options.hpp>
#include <pleach/search/bench/bench.hpp>
#include <pleach/search/bench/cost_book.hpp>
#include <vector>

namespace pleach::detail {

class shape_budget {
 public:
  shape_budget(const shapes_options& options, std::size_t workers)
      : options_(options), workers_(static_cast<double>(workers)) {}

  /// Takes each shape's first runs, in order. `least_s` is what any job takes on the clock.
  void add_shape(const job_result& r, double least_s) {
    moments levels;
    for (const single_run& run : r.runs) levels.add(std::log(run.figure));
    shapes_.push_back(
        {std::max(r.runs.back().cost_s, least_s), r.check_s, std::sqrt(levels.variance())});
    deviations_.add(shapes_.back().deviation);
    all_runs_s_ += shapes_.back().run_s;
  }

  /// A trial has taken `seconds`. `is_new` says that its configuration had not been built.
  void add_trial(std::size_t shape, double seconds, bool is_new) {
    (is_new ? new_s_ : old_s_).add(seconds - shapes_[shape].run_s - shapes_[shape].check_s);
  }

  /// What a build costs, in trials of a configuration that has one.
  [[nodiscard]] double build_trials() const {
    const double trial_s = all_runs_s_ / static_cast<double>(shapes_.size()) + shapes_[0].check_s;
    return std::floor(std::max(build_s(), 0.0) / std::max(trial_s, tuned::least_run_s));
  }
  [[nodiscard]] double build_s() const { return new_s_.get() - old_s_.get(); }

  /// The usual shape's. The median deviation of three runs is five sixths of the true one.
  [[nodiscard]] machine_noise noise() const {
    return {.deviation = deviations_.get() * 6 / 5, .freedom = 2 * shapes_.size()};
  }

  /// How many of a shape's leaders run again, and how often at most.
  [[nodiscard]] std::size_t heat_size() const {
    return options_.max_time_s
               ? static_cast<std::size_t>(std::clamp(std::sqrt(runs_each()) / 3, 2.0, 8.0))
               : 4;
  }
  [[nodiscard]] std::size_t heat_rounds() const { return heat_size() - 1; }

  /// The time for the heats, the test and the final pairs of a shape whose leader has this gain.
  [[nodiscard]] double finish_s(std::size_t shape, double gain) const {
    // After the first round, about half of the leaders have dropped out.
    const double heats = 1 + static_cast<double>(heat_size() * (heat_rounds() + 1)) / 2;
    return heats * shapes_[shape].run_s / workers_ + contest_s(shape, gain);
  }

  [[nodiscard]] double contest_s(std::size_t shape, double gain) const {
    if (gain <= 0) return 0;
    const contest_plans p = plans(shape);
    const double needed = 1 + 2 * std::pow(tuned::far * noise().deviation / gain, 2);
    const auto most = static_cast<double>(p.test.max_pairs);
    // A test of too small a gain gives up about half way, and nothing follows it.
    const auto last_pairs = p.last.max_pairs + p.last.warmup + p.last.trailing / 2;
    const double pairs = needed > 2 * most
                             ? most / 2
                             : std::clamp(needed, static_cast<double>(p.test.min_pairs), most) +
                                   static_cast<double>(last_pairs);
    const double checks = 3;  // more are taken only where they are cheap
    return (2 * (pairs + static_cast<double>(p.test.warmup)) * shapes_[shape].run_s +
            checks * shapes_[shape].check_s) /
           workers_;
  }

  /// The heats have left so many seconds more than the contests need. They go to the final pairs.
  void spare(double seconds) {
    if (options_.max_time_s)
      spare_pairs_ = 2 * static_cast<std::size_t>(std::clamp(
                             seconds * workers_ / (4 * std::max(all_runs_s_, 1e-9)), 0.0, 2.0));
  }

  /// Under a short budget there is no warm-up, and the noise that all shapes have shown stands in
  /// for more pairs. An option that is not at its default is obeyed.
  [[nodiscard]] contest_plans plans(std::size_t shape) const {
    const measurement_options usual = shapes_options{}.measurement;
    measurement_options asked = options_.measurement;
    const bool tight = tuned::final_share * runs_each() <
                       2 * static_cast<double>(measurement_options{}.final_pairs);
    if (tight && asked.warmup == usual.warmup) asked.warmup = 0;
    if (tight && asked.min_pairs == usual.min_pairs) asked.min_pairs = 2;
    if (tight && asked.final_pairs == usual.final_pairs) asked.final_pairs = 2 + spare_pairs_;
    contest_plans p{asked.plan(job_kind::confirm, options_.goal),
                    asked.plan(job_kind::final, options_.goal)};
    if (!tight) return p;
    p.test.noise = noise();
    p.test.noise.deviation = std::max(p.test.noise.deviation, shapes_[shape].deviation / 2);
    p.last.noise = p.test.noise;
    const auto affordable =
        2 * static_cast<std::size_t>(1 + tuned::building_share * runs_each() / 4);
    p.test.max_pairs =
        std::clamp(affordable, std::min(p.test.min_pairs + 2, p.test.max_pairs), p.test.max_pairs);
    return p;
  }

 private:
  struct shape_costs {
    double run_s = 0;
    double check_s = 0;
    double deviation = 0;
  };

  /// The runs of every shape that the budget would buy.
  [[nodiscard]] double runs_each() const {
    return options_.max_time_s.value_or(HUGE_VAL) * workers_ / std::max(all_runs_s_, 1e-9);
  }

  const shapes_options& options_;
  double workers_;
  std::vector<shape_costs> shapes_;
  running_median deviations_;
  double all_runs_s_ = 0;
  recent_mean new_s_;
  recent_mean old_s_;
  std::size_t spare_pairs_ = 0;
};

}  // namespace pleach::detail
