// What each part of the campaign is worth. Prints a JSON line for each run.
//
//   bench-tree                         on the simulated stack
//   bench-tree LAUNCHES SPACE.csv...   on a program of these kernels; see `recorded_world`
#include <fmt/format.h>

#include <pleach/io/detail/json.hpp>

#include "arms.hpp"
#include "recorded_kernels.hpp"
#include "simulated_stack.hpp"

int main(int argc, char** argv) {
  constexpr std::uint64_t seeds = 20;
  // A run's time varies severalfold with its seed, so the first two arms need many to be told
  // apart.
  constexpr std::uint64_t more_seeds = 60;
  constexpr double budget_s = 3000;
  std::vector<bench::recorded_kernel> kernels;
  const std::vector<std::string> words(argv + 1, argv + argc);
  for (std::size_t i = 1; i < words.size(); ++i) kernels.push_back(bench::read_kernel(words[i]));
  const auto world_of = [&](std::uint64_t seed) {
    return kernels.empty() ? bench::simulated_stack(seed)
                           : bench::recorded_world(kernels, seed, std::stod(words[0]));
  };

  const std::vector<bench::arm> arms = bench::arms();
  pleach::knowledge_entry last = bench::run(arms[0], world_of(seeds), budget_s, seeds, {}).learned;
  for (std::uint64_t seed = 0; seed < more_seeds; ++seed) {
    const bench::world world = world_of(seed);
    const pleach::knowledge known = pleach::recall({last}, {});
    for (const bench::arm& arm : std::span(arms).first(seed < seeds ? arms.size() : 2)) {
      // With over 50 parameters, a flat search takes a minute for each run.
      if (arm.team == bench::joint_tuner && !kernels.empty() && seed >= 3) continue;
      bench::run_record record = bench::run(arm, world, budget_s, seed, known);
      const pleach::detail::json line{{"arm", arm.name},
                                      {"seed", seed},
                                      {"budget_s", budget_s},
                                      {"quality", record.quality},
                                      {"progress", record.progress}};
      fmt::print("{}\n", line.dump());
      if (&arm == arms.data()) last = std::move(record.learned);
    }
  }
}
