// A tool's value over all of a study's trajectories, and how it changes along them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <map>
#include <optional>
#include <pleach/attribution/detail/cells.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/study/effect.hpp>
#include <set>
#include <span>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Programs of one kernel are alike, so more of them say little about other kernels. With several
/// kernels, each therefore counts as one observation. With only one, its programs do.
class effect_pool {
 public:
  explicit effect_pool(const std::vector<checkpoint>& checkpoints) {
    for (auto c = checkpoints.begin(); c != checkpoints.end(); ++c) {
      const auto first = std::find_if(checkpoints.begin(), c, [&](const checkpoint& other) {
        return !c->workload.baseline.empty() && other.workload.baseline == c->workload.baseline &&
               other.workload.task == c->workload.task;
      });
      add_programs(*c, static_cast<std::size_t>(first - checkpoints.begin()));
    }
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
    moments levels;
    moments changes;
    const by_age* aged = nullptr;
    for (const auto& [unused, own] : kernels) {
      levels.add(own.all.mean);
      if (own.late.count == 0) continue;
      changes.add(own.late.mean - own.early.mean);
      aged = &own;
    }

    const moments& observed = levels.count > 1 ? levels : kernels.begin()->second.all;
    about.kernels = kernels.size();
    found_.push_back(
        {.about = about, .value = observed.mean, .error = error_of(observed, values.size())});
    if (aged == nullptr) return;
    about.late_less_early = true;
    about.kernels = static_cast<std::size_t>(changes.count);
    found_.push_back(
        {.about = std::move(about),
         .value = changes.mean,
         .error = changes.count > 1 ? error_of(changes, values.size()) : error_of_change(*aged)});
  }

  [[nodiscard]] std::vector<study_effect> effects() const {
    std::vector<study_effect> all;
    all.reserve(found_.size());
    for (const found& each : found_) {
      const auto interval = [&](std::size_t tests) {
        const double most = each.about.late_less_early ? 2 : 1;
        estimate e = with_interval(each.value, each.error, static_cast<double>(tests));
        if (e.low && e.high)
          e = {.value = e.value, .low = std::max(*e.low, -most), .high = std::min(*e.high, most)};
        return e;
      };
      study_effect& effect = all.emplace_back(each.about);
      effect.effect = interval(1);
      effect.simultaneous = interval(found_.size());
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

  struct found {
    study_effect about;
    double value = 0;
    std::optional<spread> error;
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

  /// Where all observations agree, the next need not, so the error is then that of one program in
  /// all `programs` going the other way.
  static std::optional<spread> error_of(const moments& observed, std::size_t programs) {
    if (observed.count < 2) return std::nullopt;
    constexpr double rounding = 1e-20;
    const double variance = observed.variance() / observed.count;
    return spread{
        .variance = variance > rounding ? variance : std::pow(static_cast<double>(programs), -2),
        .freedom = observed.count - 1};
  }

  static std::optional<spread> error_of_change(const by_age& kernel) {
    spread_sum sum;
    for (const moments& side : {kernel.early, kernel.late}) {
      const std::optional<spread> error = error_of(side, static_cast<std::size_t>(side.count));
      if (!error) return std::nullopt;
      sum.add(*error);
    }
    return sum.total();
  }

  std::vector<frozen_program> programs_;
  std::vector<found> found_;
};

}  // namespace pleach::detail
