// One piece of work in `tune_shapes`, with its result, as the journal holds it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <pleach/search/job.hpp>
#include <vector>

namespace pleach::detail {

/// The keys of a state's sizes and of its parameters.
inline constexpr const char* shape_key = "shape";
inline constexpr const char* kernel_key = "parameters";

enum class shape_step : std::uint8_t {
  baseline,  ///< The fallback's check and runs.
  trial,     ///< A candidate's check, and one run.
  heat,      ///< A further run of one of a shape's leaders.
  confirm,   ///< The pairs that decide whether it takes the fallback's place.
  final,     ///< Fresh pairs, for a figure.
};
constexpr auto names_of(shape_step /*tag*/) {
  return std::array{"baseline", "trial", "heat", "confirm", "final"};
}

/// About what its heats, its confirmation and its final pairs take.
inline constexpr double runs_to_finish_a_shape = 40;

struct shape_job {
  shape_step step = shape_step::trial;
  configuration sizes{};
  configuration settings{};
  configuration reference{};  ///< For pairs.
  std::uint64_t variant = 0;  ///< Tells apart jobs that are otherwise alike.
  job_result result{};

  /// Of all but the result.
  [[nodiscard]] std::uint64_t hash() const {
    std::uint64_t h = combine(static_cast<std::uint64_t>(step), variant);
    for (const configuration* part : {&sizes, &settings, &reference}) h = combine(h, part->hash());
    return h;
  }
};

struct shape_journal {
  std::vector<shape_job> earlier{};                   ///< In the order done.
  std::function<result<>(const shape_job&)> store{};  ///< If this fails, the search ends.
};

}  // namespace pleach::detail
