// Trying a spec's baseline, to find mistakes and the campaign's cost before it starts.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <pleach/measure/compare.hpp>
#include <pleach/spec/detail/command_target.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// What running only the baseline showed of a spec.
struct dry_run_report {
  std::optional<pleach::failure> failure{};     ///< Of the baseline, its check included.
  std::optional<std::size_t> configurations{};  ///< None if there are too many to list.
  bool checked = false;
  double figure = 0;
  double noise = 0;  ///< The relative standard deviation of three samples.
  pleach::origin origin = origin::measured;
  pleach::metrics metrics{};
  std::map<std::string, double> shares{};  ///< Of the profile, by group.
  double build_s = 0, check_s = 0, sample_s = 0;
  /// Modelled: if all candidates lose clearly, and if all are near ties with a few kept.
  double least_s = 0, most_s = 0;
  std::vector<std::string> warnings{};
  /// With `source`: the timed run's fields that are held to the baseline's, and each way in which a
  /// change could still cheat, with how to close it.
  std::vector<std::string> held{}, open{};
};

/// A line for each group whose bottlenecks are nowhere in `found`.
std::vector<std::string> unmatched_bottlenecks(const spec& source, const profile& found);

/// Builds, checks, measures and profiles the baseline on this machine, in a temporary folder.
/// `run_dir` is not touched, and is left out of any copy.
result<dry_run_report> dry_run(const spec& source, const std::filesystem::path& run_dir = {});

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/spec/detail/dry_run.ipp>
#endif
