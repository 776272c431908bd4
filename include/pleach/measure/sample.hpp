#pragma once

#include <optional>
#include <pleach/core/estimate.hpp>
#include <pleach/core/failure.hpp>
#include <pleach/detail/tuned.hpp>
#include <pleach/gate/gate.hpp>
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
  /// For a target with `start_afresh`: the time that a start took, if this run needed one.
  double start_s = 0;
  /// What this very run showed of its correctness, such as its score beside the baseline's.
  std::optional<gate_report> gate{};
  /// The time of each part of the program in this run, by name. A part belongs to the tuner whose
  /// `bottlenecks` match it, and all such tuners then learn from every run.
  pleach::metrics parts{};
};

namespace detail {

/// A sample that stands alone. It teaches the search where to look, and proves nothing.
struct single_run {
  double figure = 0;
  double wall_s = 0;  ///< See `sample`.
  double cost_s = 0;  ///< Of the whole call, such as a server's start too.
  bool of_reference = false;
  pleach::metrics parts{};  ///< See `sample`.
};

}  // namespace detail

/// Two samples taken back to back.
struct sample_pair {
  double reference = 0;
  double candidate = 0;
  double reference_wall_s = 0;
  double candidate_wall_s = 0;
  bool candidate_first = false;
};

namespace detail {

/// What earlier runs have shown of the machine. Deviations and delays are logarithms of figures.
struct machine_noise {
  double deviation = 0;     ///< Of one run, apart from drift and slow runs.
  std::size_t freedom = 0;  ///< The degrees of freedom of `deviation`; 0 if nothing is known.
  double slow_share = 0;    ///< The part of all runs that is far slower than the noise explains,
  double slow_delay = 0;    ///< and by how much, on average.

  /// Slow runs are then no rare spikes, and a few pairs can point anywhere.
  [[nodiscard]] bool has_two_speeds() const noexcept {
    return slow_share > detail::tuned::two_speeds_share;
  }
};

}  // namespace detail
}  // namespace pleach
