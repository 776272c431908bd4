// What each part of the campaign is worth. Prints a JSON line for each run.
//
//   bench-tree SEEDS ARMS                      the first ARMS searches, on the simulated stack
//   bench-tree SEEDS ARMS PROFILE SPACE.csv... on these kernels, with that profile's shares
#include <fmt/format.h>

#include <pleach/io/profile_file.hpp>
#include <pleach/io/text/json.hpp>

#include "arms.hpp"
#include "recorded_kernels.hpp"
#include "simulated_stack.hpp"

int main(int argc, char** argv) {
  constexpr double budget_s = 3000;
  constexpr double launches = 32;
  constexpr std::size_t most_kernels = 24;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 2) return 2;
  const std::uint64_t seeds = std::stoull(words[0]);
  std::vector<double> shares;
  std::vector<bench::recorded_kernel> kernels;
  if (words.size() > 2) {
    for (const pleach::bottleneck& b : pleach::read_profile_file(words[2]).value().profile())
      shares.push_back(b.share);
    shares.resize(std::min(shares.size(), most_kernels));
  }
  for (std::size_t i = 3; i < words.size(); ++i) kernels.push_back(bench::read_kernel(words[i]));
  const auto world_of = [&](std::uint64_t seed) {
    return kernels.empty() ? bench::simulated_stack(seed)
                           : bench::recorded_world(kernels, shares, seed, launches);
  };

  std::vector<bench::arm> arms = bench::arms();
  arms.resize(std::min<std::size_t>(arms.size(), std::stoull(words[1])));
  pleach::detail::knowledge_entry last =
      bench::run(arms[0], world_of(seeds), budget_s, seeds, {}).learned;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const bench::world world = world_of(seed);
    const pleach::knowledge known = pleach::detail::recall({last}, {});
    for (const bench::arm& arm : arms) {
      // The kernels' parameters have the same names, so no one tuner can hold them all.
      if (arm.team == bench::joint_tuner && !kernels.empty()) continue;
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
