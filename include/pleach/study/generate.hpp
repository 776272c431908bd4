// Two small searches that write a trajectory, for those who have none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <pleach/core/random.hpp>
#include <pleach/study/design.hpp>
#include <vector>

namespace pleach {
namespace detail {

/// The size of an evolution that makes a trajectory.
struct generator_options {
  std::size_t generations = 3;
  std::size_t children = 4;  ///< In each generation. Each costs a plan and one sample.
  /// How many of the best programs so far may be parents, by tournaments of two. 1 is hill
  /// climbing.
  std::size_t population = 1;
  std::size_t workers = 4;
  std::uint64_t seed = 0;
  prompt_texts prompts{};
};

}  // namespace detail

/// Generation 0 is the baseline. Every child is planned with all of the workload's tools.
result<trajectory> generate_trajectory(const workload& w, const model& agent,
                                       const detail::generator_options& options);

/// Up to `most` programs with code from each generation, drawn without regard to their scores.
/// With no `generations` named, from all.
std::vector<program> freeze_programs(const trajectory& t, std::size_t most,
                                     const std::vector<std::size_t>& generations = {},
                                     std::uint64_t seed = 0);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/study/detail/generate.ipp>
#endif
