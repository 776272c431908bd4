// A machine that changes its speed at once and stays there, as when a neighbour starts a job: a
// run test on the reference's surprises.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/detail/statistics.hpp>
#include <pleach/measure/statistics/slow_runs.hpp>

namespace pleach::detail {

struct speed_step {
  double size = 0;       ///< What it adds to a run's level.
  double reference = 0;  ///< The reference's level before it.
  double after = 0;      ///< It came between these two times.
  double before = 0;
};

/// Watches one place. A single run that is far from its state's level is a slow run, but several in
/// a row that are all as far are a step. Only the reference can tell, since a candidate may have
/// had all its runs after the step.
class step_watch {
 public:
  /// Whether the reference should run, to show if the machine has changed.
  [[nodiscard]] bool in_doubt() const noexcept { return in_doubt_; }

  /// In runs. A change of speed that ends sooner is a spell, and no step.
  static double longest_spell() { return 4 * tuned::runs_adrift; }

  /// From now on, a change must outlast a spell to be a step.
  void expect_spells() noexcept { has_spells_ = true; }

  /// Takes a run of a state that has run before, and has the `expected` level.
  std::optional<speed_step> see(double at, double level, double expected, bool of_reference,
                                const machine_noise& noise) {
    const double limit = far_limit(noise.deviation, static_cast<double>(noise.freedom));
    if (!of_reference) {
      in_doubt_ = in_doubt_ || std::abs(level - expected) > limit;
      return std::nullopt;
    }
    // The model bends to a streak's runs, so they are held against what was believed before them.
    const double surprise = level - step_.reference;
    const bool goes_on =
        streak_.count > 0 && std::abs(surprise - streak_.mean) < std::abs(streak_.mean) / 2;
    if (!goes_on) {
      streak_ = {};
      in_doubt_ = noise.freedom > 0 && std::abs(level - expected) > limit;
      step_ = {.reference = expected, .after = in_doubt_ ? step_.after : at, .before = at};
      slow_share_ = std::max(noise.slow_share, tuned::two_speeds_share);
      if (!in_doubt_) return std::nullopt;
    }
    streak_.add(level - step_.reference);
    if (std::pow(slow_share_, streak_.count) > tuned::step_chance ||
        (has_spells_ && at - step_.before < longest_spell()))
      return std::nullopt;
    speed_step found = step_;
    found.size = streak_.mean;
    streak_ = {};
    in_doubt_ = false;
    step_.after = at;
    return found;
  }

 private:
  bool in_doubt_ = false;
  bool has_spells_ = false;
  moments streak_;
  speed_step step_;
  double slow_share_ = 0;  ///< As it was when the streak began.
};

}  // namespace pleach::detail
