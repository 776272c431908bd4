// A tool's value over all of a study's trajectories, and how it changes along them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <map>
#include <optional>
#include <pleach/attribution/intervals/cells.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/study/detail/effect.hpp>
#include <pleach/study/detail/precision.hpp>
#include <set>
#include <span>
#include <utility>
#include <vector>

namespace pleach::detail {

/// The first checkpoint that has the same task and baseline as number `c`.
inline std::size_t kernel_of(std::span<const checkpoint> all, std::size_t c) {
  const workload& own = all[c].workload;
  const auto is_same = [&](const checkpoint& other) {
    return other.workload.baseline == own.baseline && other.workload.task == own.task;
  };
  if (own.baseline.empty()) return c;
  return static_cast<std::size_t>(std::find_if(all.begin(), all.end(), is_same) - all.begin());
}

/// Programs of one kernel are alike, so more of them say little about other kernels. With several
/// kernels, each therefore counts as one observation. With only one, its programs do.
class effect_pool {
 public:
  explicit effect_pool(const std::vector<checkpoint>& checkpoints) {
    for (std::size_t c = 0; c < checkpoints.size(); ++c)
      add_programs(checkpoints[c], kernel_of(checkpoints, c));
  }

  /// `values` has the tool's Banzhaf value for each program of each checkpoint, in order.
  void add(study_effect about, std::span<const double> values) {
    std::map<std::size_t, by_age> kernels;
    for (std::size_t p = 0; p < programs_.size(); ++p) {
      by_age& own = kernels[programs_[p].kernel];
      own.all.add(values[p]);
      if (programs_[p].is_early) own.early.add(values[p]);
      if (programs_[p].is_late) own.late.add(values[p]);
    }
    std::vector<kernel_effect> levels;
    std::vector<kernel_effect> changes;
    levels.reserve(kernels.size());
    for (const auto& [unused, own] : kernels) {
      levels.push_back({.value = own.all.mean, .means = {own.all}});
      if (own.late.count > 0)
        changes.push_back(
            {.value = own.late.mean - own.early.mean, .means = {own.early, own.late}});
    }
    pool(about, levels);
    about.late_less_early = true;
    if (!changes.empty()) pool(std::move(about), changes);
  }

  [[nodiscard]] std::vector<study_effect> effects(std::optional<double> width = {}) const {
    std::vector<study_effect> all;
    all.reserve(found_.size());
    for (const found& each : found_) {
      const auto interval = [&](std::size_t tests) {
        if (!each.variance) return estimate{.value = each.value};
        const double most = each.about.late_less_early ? 2 : 1;
        estimate e = with_interval(each.value, each.variance->total(), static_cast<double>(tests));
        if (e.low && e.high)
          e = {.value = e.value, .low = std::max(*e.low, -most), .high = std::min(*e.high, most)};
        return e;
      };
      study_effect& effect = all.emplace_back(each.about);
      effect.effect = interval(1);
      effect.simultaneous = interval(found_.size());
      if (!width || !each.variance) continue;
      effect.more_programs = each.variance->more_programs(*width);
      effect.more_kernels = each.variance->more_kernels(*width);
    }
    return all;
  }

 private:
  struct frozen_program {
    std::size_t kernel = 0;
    bool is_early = false;
    bool is_late = false;
  };

  struct by_age {
    moments all, early, late;
  };

  struct kernel_effect {
    double value = 0;
    std::vector<moments> means;  ///< Of its programs: the value is one, or the difference of two.
  };

  struct found {
    study_effect about;
    double value = 0;
    std::optional<effect_variance> variance{};
  };

  /// Of an odd number of generations, the middle one is neither early nor late.
  void add_programs(const checkpoint& c, std::size_t kernel) {
    std::set<std::size_t> generations;
    for (const program& p : c.programs) generations.insert(p.generation);
    const auto count = std::ssize(generations);
    for (const program& p : c.programs) {
      const auto rank = std::distance(generations.begin(), generations.find(p.generation));
      programs_.push_back(
          {.kernel = kernel, .is_early = rank < count / 2, .is_late = rank >= count - count / 2});
    }
  }

  void pool(study_effect about, const std::vector<kernel_effect>& kernels) {
    moments across;
    for (const kernel_effect& k : kernels) across.add(k.value);
    about.kernels = kernels.size();
    found& made = found_.emplace_back(found{.about = std::move(about), .value = across.mean});
    const auto count = static_cast<double>(programs_.size());
    const std::optional<spread> error =
        kernels.size() > 1 ? error_of(across, count) : error_within(kernels[0]);
    if (!error) return;
    const double of_programs = kernels.size() > 1
                                   ? std::min(variance_from_programs(kernels), error->variance)
                                   : error->variance;
    made.variance = {.of_programs = of_programs,
                     .of_kernels = error->variance - of_programs,
                     .freedom = error->freedom,
                     .programs = programs_.size(),
                     .kernels = kernels.size()};
  }

  /// Where all observations agree, the next need not, so the error is then that of one program in
  /// all `programs` going the other way.
  static std::optional<spread> error_of(const moments& observed, double programs) {
    if (observed.count < 2) return std::nullopt;
    constexpr double rounding = 1e-20;
    const double variance = observed.variance() / observed.count;
    return spread{.variance = variance > rounding ? variance : std::pow(programs, -2),
                  .freedom = observed.count - 1};
  }

  static std::optional<spread> error_within(const kernel_effect& kernel) {
    spread_sum sum;
    for (const moments& mean : kernel.means) {
      const std::optional<spread> error = error_of(mean, mean.count);
      if (!error) return std::nullopt;
      sum.add(*error);
    }
    return sum.total();
  }

  /// What the pooled effect's variance would be if the kernels did not differ.
  static double variance_from_programs(const std::vector<kernel_effect>& kernels) {
    double sum = 0;
    for (const kernel_effect& k : kernels) sum += error_within(k).value_or(spread{}).variance;
    return sum / std::pow(static_cast<double>(kernels.size()), 2);
  }

  std::vector<frozen_program> programs_;
  std::vector<found> found_;
};

}  // namespace pleach::detail
