// A machine that changes its speed at once and stays there, as when a neighbour starts a job.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/detail/statistics.hpp>
#include <pleach/measure/comparison.hpp>
#include <span>
#include <unordered_map>
#include <utility>

namespace pleach::detail {

struct speed_step {
  double size = 0;       ///< What it adds to a run's level.
  double shown_at = 0;   ///< The time of the first run that showed it.
  double reference = 0;  ///< The reference's level before it.
  double noise = 0;      ///< Runs that differ by no more than this are alike.
};

/// Watches one place. A single run that is far from its state's level is a spike, but several in a
/// row that are all as far are a step. Only the reference can tell, since a candidate may have had
/// all its runs after the step.
class step_watch {
 public:
  /// In runs. A change of speed that ends sooner is a spell, and no step.
  static constexpr double longest_spell = 64;

  /// A run of a state that has run before.
  struct repeat {
    std::size_t id = 0;
    double at = 0;
    double level = 0;
    double expected = 0;
    bool of_reference = false;
  };

  /// Whether the reference should run, to show if the machine has changed.
  [[nodiscard]] bool in_doubt() const noexcept { return doubt_since_.has_value(); }

  /// From now on, a change must outlast a spell to be a step.
  void expect_spells() noexcept { has_spells_ = true; }

  std::optional<speed_step> see(const repeat& run, const machine_noise& noise) {
    if (run.of_reference && streak_ && streak_->id == run.id) {
      const double surprise = run.level - streak_->expected;
      const bool alike = std::abs(surprise - streak_->surprises.mean) <=
                         std::max(streak_->limit, std::abs(surprise) / 4);
      if (alike && std::abs(surprise) > streak_->limit / 2)
        return lengthen_streak(surprise, run.at);
      streak_.reset();
    }
    // The noise of a few runs may be small by luck.
    const double caution = 1 + 2 / static_cast<double>(std::max<std::size_t>(noise.freedom, 1));
    const double limit = std::max(deviations * caution * noise.deviation, least_step);
    if (noise.freedom == 0 || std::abs(run.level - run.expected) <= limit) {
      if (run.of_reference) calm_down();
      return std::nullopt;
    }
    if (!doubt_since_) {
      doubt_since_ = run.at;
      // On a machine with two speeds, a few slow runs in a row are only chance.
      wanted_ = noise.has_two_speeds() ? 10 : 4;
    }
    if (!run.of_reference) return std::nullopt;
    streak_ = {.id = run.id, .expected = run.expected, .limit = limit};
    return lengthen_streak(run.level - run.expected, run.at);
  }

 private:
  /// Smaller changes are left to the model of drift.
  static constexpr double deviations = 4;
  static constexpr double least_step = 0.02;

  /// The model bends to the streak's runs, so it keeps what was believed before them.
  struct streak {
    std::size_t id = 0;
    double expected = 0;
    double limit = 0;
    moments surprises{};
  };

  void calm_down() {
    doubt_since_.reset();
    streak_.reset();
  }

  std::optional<speed_step> lengthen_streak(double surprise, double at) {
    streak_->surprises.add(surprise);
    if (streak_->surprises.count < wanted_) return std::nullopt;
    if (has_spells_ && at - *doubt_since_ < longest_spell) return std::nullopt;
    const speed_step found{.size = streak_->surprises.mean,
                           .shown_at = *doubt_since_,
                           .reference = streak_->expected,
                           .noise = streak_->limit};
    calm_down();
    return found;
  }

  std::optional<double> doubt_since_;
  std::optional<streak> streak_;
  double wanted_ = 0;  ///< The length of a streak that makes a step.
  bool has_spells_ = false;
};

struct step_witness {
  std::size_t id = 0;
  double at = 0;
  double level = 0;
};

/// A step comes some time before it shows. This finds the first of a place's `runs` that came after
/// it: the one that leaves least to explain. A state that differs from its own earlier run needs
/// most explaining, or one that beats the reference; a state that loses to it needs little.
inline std::size_t first_after(const speed_step& step, std::span<const step_witness> runs) {
  const auto oddness = [&](std::size_t first) {
    constexpr int rare = 3;
    std::unordered_map<std::size_t, double> earlier;
    int sum = 0;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const double level = runs[i].level - (i >= first ? step.size : 0);
      const auto [before, is_new] = earlier.try_emplace(runs[i].id, step.reference);
      const double change = level - std::exchange(before->second, level);
      if (std::abs(change) > step.noise) sum += is_new && change < 0 ? 1 : rare;
    }
    return sum;
  };
  std::size_t best = 0;
  int least = oddness(0);
  for (std::size_t i = 1; i < runs.size() && runs[i].at <= step.shown_at; ++i) {
    // A tie goes the way that makes no run look faster than it may be.
    const int odd = oddness(i);
    if (odd < least || (odd == least && step.size < 0)) {
      best = i;
      least = odd;
    }
  }
  return best;
}

}  // namespace pleach::detail
