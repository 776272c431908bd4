#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <pleach/core/estimate.hpp>
#include <pleach/measure/metrics.hpp>
#include <pleach/tree/state.hpp>
#include <string>
#include <vector>

namespace pleach {

/// Why a campaign ended.
enum class stop_reason : std::uint8_t {
  unfinished,
  // These end with a fresh measurement of the best state.
  trials,
  time,
  target,
  plateau,
  exhausted,
  // These end at once.
  cancelled,
  critic,
  machine_fault,
  baseline_failed,
};
constexpr auto names_of(stop_reason /*tag*/) {
  return std::array{"unfinished", "trials",    "time",   "target",        "plateau",
                    "exhausted",  "cancelled", "critic", "machine_fault", "baseline_failed"};
}

namespace detail {

/// Whether a campaign that stops for this reason does without its final measurement.
constexpr bool is_abrupt(stop_reason reason) noexcept { return reason >= stop_reason::cancelled; }

/// What the steps of a trial have lately cost, in seconds.
struct work_costs {
  double prepare_s = 0;  ///< To build and check a new state.
  double run_s = 0;      ///< One run of the best state.
  double baseline_run_s = 0;
};

}  // namespace detail

/// What a campaign found.
struct summary {
  stop_reason stop = stop_reason::unfinished;
  std::string note{};  ///< All of `notes` as one text.
  /// The baseline itself if nothing beat it. Absent if it failed, or every candidate crashed.
  std::optional<state> best{};
  /// Of the best state over the baseline; above 1 is better for either goal. It has an interval
  /// only if the final measurement ran. Otherwise it is the product of the kept gains.
  estimate speedup{.value = 1};
  std::string metric = "figure";  ///< The name of the two figures below, whose ratio is `speedup`.
  std::optional<double> baseline_figure{};
  std::optional<double> best_figure{};
  pleach::metrics metrics{};  ///< The best state's.
  pleach::origin origin = origin::measured;
  bool checked = false;  ///< Whether the target checked correctness.
  std::size_t kept = 0;
  std::size_t reverted = 0;
  std::size_t crashed = 0;
  double elapsed_s = 0;
  std::size_t runs = 0;     ///< Of the benchmark, warm-up apart.
  double noise = 0;         ///< The relative standard deviation of one run.
  double failure_rate = 0;  ///< The part of the baseline's own runs that failed.
  /// If noise left it open whether some candidate beats the best state: the smallest relative gain
  /// that the runs spent on it could have shown.
  std::optional<double> unseen_gain{};
  std::optional<detail::work_costs> costs{};       ///< Once a candidate has had single runs.
  std::map<std::string, std::string> set_aside{};  ///< Slots and nodes, as in `job_result`.
  /// Whether `best` has passed its final measurement, with an interval wholly above 1 unless it was
  /// kept to meet a limit. The baseline has no gain to confirm.
  bool confirmed = false;
  std::size_t checks = 0;  ///< How often `best` passed its check in the final measurement.
  /// What else a reader must know, such as why the baseline failed or a state was withdrawn.
  std::vector<std::string> notes{};
  /// From `run`: those that it found in its target, and then in your critic's policies.
  std::vector<std::string> hooks{};
};

}  // namespace pleach
