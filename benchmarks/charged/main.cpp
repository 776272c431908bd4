// Default campaigns on recorded spaces, charged for every run. Prints a JSON line for each.
//
//   bench-charged rough|NOISE.csv BUILD_COST BUDGET SEEDS SPACE.csv...
#include <fmt/format.h>

#include <pleach/io/gzip.hpp>
#include <pleach/io/recorded_table.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/space/tuner.hpp>

#include "machine.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 5) return 2;
  const auto noise =
      words[0] == "rough" ? std::nullopt : std::optional(bench::read_noise(words[0]));
  for (const std::string& path : std::span(words).subspan(4)) {
    const auto table = pleach::read_file(path, pleach::read_recorded_space).value();
    const pleach::recorded_space::entry& baseline = bench::median_row(table);
    // Each space meets noise of its own.
    const std::uint64_t stream =
        baseline.configuration.hash() + pleach::value(*baseline.time_ms).hash();
    const pleach::tuner fresh{"kernel", table.space(), {baseline.configuration}};
    for (std::uint64_t seed = 0; seed < std::stoull(words[3]); ++seed) {
      bench::charging_machine machine(table, noise ? &*noise : nullptr, std::stod(words[1]), seed,
                                      stream);
      pleach::campaign search{fresh, machine.options(std::stod(words[2]), seed)};
      const pleach::summary found = search.run(machine).value();
      const double chosen_ms =
          (found.best ? machine.true_ms(*found.best) : baseline.time_ms).value();
      const double speedup = baseline.time_ms.value() / chosen_ms;
      pleach::detail::json line{{"space", path},
                                {"seed", seed},
                                {"fraction", table.best_time_ms().value() / chosen_ms},
                                {"cost", machine.now},
                                {"covered", nullptr}};
      if (found.speedup.low)
        line["covered"] = !found.speedup.above(speedup) && !found.speedup.below(speedup);
      fmt::print("{}\n", line.dump());
    }
  }
}
