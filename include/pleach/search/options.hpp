#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/measure/comparison.hpp>
#include <pleach/search/host.hpp>
#include <pleach/search/job.hpp>
#include <pleach/search/priors.hpp>
#include <pleach/search/summary.hpp>
#include <string>
#include <vector>

namespace pleach {
namespace detail {

/// How candidates are measured. With the defaults, under 2% of the campaigns in which no candidate
/// is better keep one.
///
/// A short `max_time_s` lowers `warmup`, `min_pairs` and `final_pairs` where they are left at their
/// defaults. Any other value is obeyed.
struct measurement_options {
  std::size_t warmup = 1;      ///< Runs of each side that are thrown away, in every comparison.
  std::size_t min_pairs = 4;   ///< Before anything is called better.
  std::size_t max_pairs = 24;  ///< A confirmation may take twice that, and so may a leader's runs.
  std::size_t final_pairs = 12;  ///< For the final speed-up, and for an audit.
  double min_gain = 0.005;       ///< A smaller relative gain is not kept.
  /// Where no candidate is better, a campaign keeps one with a chance of at most twice this.
  double alpha = 0.01;

  /// Failed runs that each job passes over, whoever is at fault. With 0, the campaign finds out
  /// from the baseline's own runs whether the benchmark sometimes fails whatever it runs.
  std::size_t retries = 0;
  /// A run that takes this many times as long as the current state's is ended, if the target takes
  /// a `deadline`, and counts as at least that slow. 0 turns this off.
  double cutoff = 3;

  [[nodiscard]] comparison_plan plan(job_kind kind, goal aim) const;

  result<> validate() const;
};

}  // namespace detail

/// A campaign's budget, its goal and its limits.
struct campaign_options {
  std::size_t max_trials = 100;  ///< Counts candidates, not samples.
  /// The time for the whole campaign, which runs on across resumes. The search stops early enough
  /// for its last confirmation and the final measurement to fit, and those always run.
  std::optional<double> max_time_s{};
  std::optional<double> target_figure{};  ///< Stop once the best state reaches it.
  std::optional<std::size_t> plateau{};   ///< Stop after this many trials in a row with no keep.
  std::uint64_t seed = 0;
  pleach::goal goal = goal::min;
  std::string metric = "figure";  ///< What reports call the target's figure, such as "time_ms".
  detail::measurement_options measurement{};
  /// Only a state within all of these is kept. If the baseline is not, the first that is will be
  /// kept even if it is slower.
  std::vector<detail::metric_limit> limits{};
  /// How often a job runs when something other than its candidate keeps failing.
  std::size_t max_attempts = 4;
  std::vector<detail::prior> priors{};  ///< Kinds that are not listed get `default_prior`.
  pleach::host host{};
  /// The seconds of `max_time_s` to leave for what follows the campaign, such as its credit, if
  /// `best` turns out best.
  std::function<double(const state& best, const detail::work_costs&)> leave_s{};

  result<> validate() const;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/search/detail/options.ipp>
#endif
