// From a job's parts, or else its profile, to the time of each group.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <pleach/detail/text.hpp>
#include <pleach/search/job.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// The mean of some runs, as the logarithm of each group's speed. Group 0 is all other time.
struct part_levels {
  std::vector<double> levels{};
  double runs = 0;
};

class part_times {
 public:
  part_times() = default;

  part_times(const job_result& survey, goal aim) : aim_(aim), profile_(survey.profile) {
    from_profiles_ = survey.runs.empty() || survey.runs.back().parts.empty();
    double trial_s = survey.cost_s - survey.profile_s;
    for (std::size_t i = 1; i < survey.runs.size(); ++i) trial_s -= survey.runs[i].cost_s;
    // A profile in each trial may at most cost two more of them.
    if (from_profiles_ && survey.profile_s > 2 * std::max(trial_s, tuned::least_run_s)) return;
    baseline_ = runs_in(survey, true);
    if (baseline_.empty()) return;
    for (const auto& [part, time] : baseline_.back().parts) whole_ += time;
    // The figure shows what no part covers, if it is a time in the parts' unit.
    has_figure_ = aim == goal::min && baseline_.back().figure > whole_ &&
                  whole_ > tuned::least_shift * baseline_.back().figure;
  }

  [[nodiscard]] bool from_profiles() const { return from_profiles_; }

  /// Whether enough time belongs to no group for its changes to show.
  [[nodiscard]] bool has_rest() const {
    return times_in(baseline_.back())[0] > tuned::least_shift * whole_;
  }

  /// Adds a group, if it has some of the baseline's parts, not nearly all, and none of another's.
  bool claim(const std::vector<std::string>& bottlenecks) {
    if (baseline_.empty()) return false;
    double own = 0;
    for (const auto& [part, time] : baseline_.back().parts) {
      if (!names(bottlenecks, part)) continue;
      if (owner_of(part) != 0) return false;
      own += time;
    }
    if (own == 0 ||
        own > (1 - tuned::least_shift) * (has_figure_ ? baseline_.back().figure : whole_))
      return false;
    groups_.push_back(bottlenecks);
    return true;
  }

  /// Of each of the baseline's runs.
  [[nodiscard]] std::vector<double> baseline_levels(std::size_t group) const {
    std::vector<double> levels;
    levels.reserve(baseline_.size());
    for (const single_run& run : baseline_) levels.push_back(-std::log(times_in(run)[group]));
    return levels;
  }

  /// None if the job has no parts, or a profile that does not look at the state.
  [[nodiscard]] std::optional<part_levels> of(const job_result& r, bool skip_first) const {
    const auto same = [](const bottleneck& a, const bottleneck& b) { return a.share == b.share; };
    const bool blind =
        from_profiles_ && !has_changed_ &&
        std::equal(r.profile.begin(), r.profile.end(), profile_.begin(), profile_.end(), same);
    const std::vector<single_run> runs = runs_in(r, skip_first);
    if (runs.empty() || blind) return std::nullopt;
    has_changed_ = true;
    part_levels mean{std::vector<double>(groups_.size() + 1), static_cast<double>(runs.size())};
    for (const single_run& run : runs) {
      const std::vector<double> times = times_in(run);
      for (std::size_t g = 0; g < times.size(); ++g)
        mean.levels[g] -= std::log(times[g]) / mean.runs;
    }
    return mean;
  }

 private:
  static bool names(const std::vector<std::string>& bottlenecks, const std::string& part) {
    return std::any_of(bottlenecks.begin(), bottlenecks.end(),
                       [&](const std::string& name) { return matches(name, part); });
  }

  [[nodiscard]] std::size_t owner_of(const std::string& part) const {
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      if (names(groups_[g], part)) return g + 1;
    }
    return 0;
  }

  /// The subject's runs that have parts. A profile stands for one, with its shares of the last run.
  [[nodiscard]] std::vector<single_run> runs_in(const job_result& r, bool skip_first) const {
    std::vector<single_run> runs = r.runs;
    std::erase_if(runs, [](const single_run& run) { return run.of_reference; });
    if (from_profiles_ && !runs.empty()) {
      const double time = aim_ == goal::min ? runs.back().figure : 1 / runs.back().figure;
      runs = {{.figure = time}};
      for (const bottleneck& b : r.profile) runs[0].parts[b.name] = b.share * time;
    }
    std::erase_if(runs, [](const single_run& run) { return run.parts.empty(); });
    if (skip_first && runs.size() > 1) runs.erase(runs.begin());
    return runs;
  }

  [[nodiscard]] std::vector<double> times_in(const single_run& run) const {
    constexpr double least = 1e-6;  // of the baseline's time, for a part that has vanished
    std::vector<double> times(groups_.size() + 1);
    if (has_figure_) times[0] = run.figure;
    for (const auto& [part, time] : run.parts) {
      times[owner_of(part)] += time;
      if (has_figure_) times[0] -= time;
    }
    for (double& time : times) time = std::max(time, least * whole_);
    return times;
  }

  goal aim_ = goal::min;
  profile profile_;
  std::vector<single_run> baseline_;
  std::vector<std::vector<std::string>> groups_;
  double whole_ = 0;  ///< The sum of the baseline's parts.
  bool from_profiles_ = false;
  bool has_figure_ = false;
  mutable bool has_changed_ = false;
};

}  // namespace pleach::detail
