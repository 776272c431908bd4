#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <pleach/critic/guardrails.hpp>
#include <pleach/search/options.hpp>
#include <string>
#include <vector>

namespace pleach {
namespace detail {

/// The keys of a state's sizes and of its parameters.
inline constexpr const char* shape_key = "shape";
inline constexpr const char* kernel_key = "parameters";

inline state shape_state(const configuration& sizes, const configuration& fallback,
                         const configuration& settings) {
  return state({{.key = shape_key, .payload = sizes}, {.key = kernel_key, .payload = fallback}})
      .with({.kind = kernel_key, .key = kernel_key, .payload = settings});
}

}  // namespace detail

/// The budget and the terms of `tune_shapes`.
struct shapes_options {
  static constexpr std::size_t trials_per_shape = 25;  ///< Without either limit.

  /// Candidates, on all shapes together. The baseline's runs, and
  /// those that confirm and measure the choices, come on top.
  std::optional<std::size_t> max_trials{};
  /// For the whole table. The search stops when the tests and the final pairs would just fit. Those
  /// of the 32 weightiest shapes always run.
  std::optional<double> max_time_s{};
  /// The table is to have no more kernels than this, beside the fallback.
  std::optional<std::size_t> max_kernels{};
  std::uint64_t seed = 0;
  /// A rate is no time, so with `goal::max` a weight stands for a shape's share of the time.
  pleach::goal goal = goal::min;
  std::string metric = "figure";

  /// The fallback, which must work on every shape. By default, the first valid configuration.
  configuration baseline{};
  /// To try first, on every shape. What one leaves out is the baseline's.
  std::vector<configuration> start{};
  /// Like `constraints`, but an export cannot hold it. There, untuned shapes then get the fallback.
  std::function<bool(const configuration& sizes, const configuration& settings)> allows{};
  /// A rough model of a run's time, in any unit. The search learns how far to trust it.
  std::function<double(const configuration& sizes, const configuration& settings)> prior{};

  detail::measurement_options measurement{.final_pairs = 6};  ///< For each shape.
  /// A larger measured gain counts only if the wall clock sees a gain too.
  double max_speedup = plausibility_guard{}.max_speedup;
  pleach::host host{};
  std::function<void(const std::string&)> say{};  ///< Gets each line of progress.
  /// Expressions that say whether a shape may have a configuration, such as "n % tile == 0".
  std::vector<std::string> constraints{};
  std::vector<detail::metric_limit> limits{};  ///< As for a campaign, on each shape.
  std::size_t max_attempts = campaign_options{}.max_attempts;
  std::shared_ptr<detail::run_store> journal{};  ///< `keep_journal` sets it.
};

}  // namespace pleach
