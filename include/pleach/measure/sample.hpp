#pragma once

#include <optional>
#include <pleach/core/estimate.hpp>
#include <pleach/core/failure.hpp>
#include <pleach/measure/metrics.hpp>
#include <string>

namespace pleach {

/// One run of a benchmark. A target may return a plain `double` instead.
struct sample {
  double figure = 0;  ///< A time or a rate. Anything but a positive, finite number is a failure.
  pleach::origin origin = origin::measured;
  /// What the run did, such as its problem size. It must be the same for every state.
  std::string workload{};
  /// The run's time by a clock that the candidate cannot influence. By default the time of the
  /// whole call.
  std::optional<double> wall_s{};
  std::optional<pleach::failure> failure{};
  pleach::metrics metrics{};  ///< For `campaign_options::limits`.
  /// The target ended the run at the deadline that it was given. The figure is then not read.
  bool cut_off = false;
};

/// A sample that stands alone. It teaches the search where to look, and proves nothing.
struct single_run {
  double figure = 0;
  double wall_s = 0;  ///< See `sample`.
  double cost_s = 0;  ///< Of the whole call, such as a server's start too.
  bool of_reference = false;
};

/// Two samples taken back to back.
struct sample_pair {
  double reference = 0;
  double candidate = 0;
  double reference_wall_s = 0;
  double candidate_wall_s = 0;
  bool candidate_first = false;
};

}  // namespace pleach
