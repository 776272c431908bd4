// How default campaigns fare on unlike programs and machines: lists, cold starts, steps in speed
// and recorded noise. To see what a rule is worth, switch it off and compare the rows.
//
//   bench-rules DATA [SEEDS]
#include <fmt/format.h>

#include <pleach/io/gzip.hpp>
#include <pleach/io/recorded_table.hpp>
#include <pleach/space/tuner.hpp>

#include "machine.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/simulation.hpp"

namespace {

using pleach::random_source;
using pleach::state;

/// What a job's seeds came to.
struct tally {
  pleach::detail::moments score;
  pleach::detail::moments runs;

  void print(const std::string& job) const {
    fmt::print("{:<18}{:.3f} +- {:.3f} in {:.0f} runs\n", job, score.mean,
               std::sqrt(score.variance() / score.count), runs.mean);
  }
};

/// A program whose true time is known, and the best that it can be.
struct program {
  pleach::team team;
  std::function<double(const state&)> time;
  double least = 1;
};

/// Three sizes, whose best values the seed places. The baseline takes `1 + depth` times the best.
program bowl(std::uint64_t seed, double depth) {
  random_source random(seed, 5);
  std::vector<pleach::parameter> sizes;
  std::vector<double> best;
  for (const std::string& name : test::numbered(3)) {
    sizes.emplace_back(name, pleach::integer_range{0, 7});
    best.push_back(static_cast<double>(2 + random.below(5)));
  }
  const auto time = [=](const state& s) {
    return 1 + depth * std::hypot(s["s0"] - best[0], s["s1"] - best[1], s["s2"] - best[2]) /
                   std::hypot(best[0], best[1], best[2]);
  };
  return {pleach::tuner{"t", pleach::space(sizes)}, time};
}

/// Switches as a list of proposals. A third gain up to `most`, and the others lose as much.
program list(std::uint64_t seed, std::size_t count, double most) {
  random_source random(seed, 6);
  std::map<std::string, double> factors;
  double least = 1;
  for (const std::string& key : test::numbered(count)) {
    factors[key] = 1 + most * random.uniform() * (random.chance(1.0 / 3) ? -1 : 1);
    least *= std::min(factors[key], 1.0);
  }
  const auto time = [=](const state& s) {
    double product = 1;
    for (const pleach::action& a : s.actions()) product *= factors.at(a.key);
    return product;
  };
  return {test::switches(test::numbered(count)), time, least};
}

/// The score is the part of the possible gain, as a logarithm, that the answer has.
void simulated(const std::string& job, std::uint64_t seeds, double budget, test::troubles troubles,
               const std::function<program(std::uint64_t)>& make) {
  tally all;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const program p = make(seed);
    test::machine m([&](const state& s, random_source& /*any*/) { return p.time(s); }, troubles,
                    seed);
    const pleach::summary found = m.search(p.team, budget);
    const double before = found.best ? p.time(found.best->original()) : p.least;
    all.score.add(
        before > p.least ? std::log(before / p.time(*found.best)) / std::log(before / p.least) : 0);
    all.runs.add(m.now);
  }
  all.print(job);
}

/// The score is the share of campaigns that rightly stay with the baseline.
void traps(const std::string& job, std::uint64_t seeds, double budget, test::troubles troubles,
           const test::machine::timing& time) {
  tally all;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    test::machine m(time, troubles, seed);
    const pleach::tuner values{"t", {{"x", pleach::integer_range{0, 11}}}};
    all.score.add(test::recommends_a_change(m.search(values, budget)) ? 0 : 1);
    all.runs.add(m.now);
  }
  all.print(job);
}

/// The score is the fraction of the optimum.
void recorded(const std::string& job, const std::filesystem::path& data, std::uint64_t seeds,
              double build_cost) {
  tally all;
  for (const char* name : {"storm_wordcount", "tensile_mi100_nn"}) {
    const auto path = data / "more_spaces" / (std::string(name) + ".csv");
    const auto table = pleach::read_file(path, pleach::read_recorded_space).value();
    const pleach::tuner fresh{"t", table.space(), {bench::median_row(table).configuration}};
    for (const char* series : {"azure_vm.csv", "mi300x_gemm.csv", "tuna_postgres.csv"}) {
      const bench::recorded_noise noise = bench::read_noise(data / "noise" / series);
      for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        bench::charging_machine machine(table, &noise, build_cost, seed, 0);
        const auto found = pleach::campaign{fresh, machine.options(80 + 20 * build_cost, seed)}
                               .run(machine)
                               .value();
        const double ms =
            (found.best ? machine.true_ms(*found.best) : bench::median_row(table).time_ms).value();
        all.score.add(table.best_time_ms().value() / ms);
        all.runs.add(machine.now);
      }
    }
  }
  all.print(job);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const std::uint64_t seeds = argc > 2 ? std::stoull(argv[2]) : 100;
  const test::troubles rough{.noise = 0.04, .drift = 0.08, .spikes = 0.05};
  const auto shallow = [](std::uint64_t seed) { return bowl(seed, 0.15); };
  const auto deep = [](std::uint64_t seed) { return bowl(seed, 0.6); };
  const auto slight = [](std::uint64_t seed) { return list(seed, 18, 0.04); };
  const auto large = [](std::uint64_t seed) { return list(seed, 30, 0.15); };
  recorded("recorded", argv[1], seeds / 5, 0);
  recorded("dear builds", argv[1], seeds / 5, 25);
  simulated("shallow, 60", seeds, 60, rough, shallow);
  simulated("shallow, 150", seeds, 150, rough, shallow);
  simulated("deep, 60", seeds, 60, rough, deep);
  simulated("slight list, 250", seeds, 250, {.noise = 0.015, .drift = 0.02}, slight);
  simulated("large list, 200", seeds, 200, rough, large);
  simulated("large list", seeds, 0, {.noise = 0.02}, large);
  simulated("two speeds", seeds, 150, {.noise = 0.015, .slow_share = 0.35}, shallow);
  simulated("a step", seeds, 250, {.noise = 0.015, .step = 1.3, .step_at = 20}, large);
  simulated("cold", seeds, 120, {.noise = 0.02, .cold = 1.4}, shallow);
  simulated("flaky", seeds, 200, {.noise = 0.02, .failures = 0.04}, shallow);
  traps("flat", 3 * seeds, 80, rough,
        [](const state& /*any*/, random_source& /*any*/) { return 1.0; });
  traps("slow tail", seeds, 150, {.noise = 0.02}, [](const state& s, random_source& random) {
    return s["x"] != 3 ? 1 : random.chance(0.15) ? 4 : 0.93;
  });
}
