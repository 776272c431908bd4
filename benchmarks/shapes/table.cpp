// Dispatch tables from a recording, beside other ways to fill them: bench-shapes TABLE.csv [SEEDS]
#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <ctime>
#include <pleach/detail/statistics.hpp>
#include <pleach/dispatch/replay/recorded_shapes.hpp>

#include "benchmarks/shapes/recording.hpp"

namespace {

using bench::recording;

/// `choices_of(seed)` gives a kernel for each shape.
template <class Prepare>
void show(const std::string& what, const recording& r, std::uint64_t seeds, Prepare choices_of) {
  pleach::detail::moments means;
  double worst = 1;
  const std::clock_t start = std::clock();
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const std::vector<pleach::configuration> choices = choices_of(seed);
    double mean = 0;
    for (std::size_t s = 0; s < choices.size(); ++s)
      mean += r.fraction(s, choices[s]) / static_cast<double>(choices.size());
    means.add(mean);
    worst = std::min(worst, mean);
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / means.count;
  fmt::print("{:<58}{:.3f} +- {:.3f}, worst {:.3f}, {:.1f} s\n", what, means.mean,
             seeds > 1 ? std::sqrt(means.variance() / means.count) : 0, worst, seconds);
  std::fflush(stdout);
}

std::vector<pleach::configuration> choices_in(const recording& r, const pleach::dispatch_table& t) {
  std::vector<pleach::configuration> all;
  all.reserve(r.shapes.size());
  for (const pleach::configuration& shape : r.shapes) all.push_back(t.at(shape));
  return all;
}

/// pleach's tuner for one space, with `budget` rows on each shape.
std::vector<pleach::configuration> each_alone(const recording& r, std::size_t budget,
                                              std::uint64_t seed) {
  std::vector<pleach::configuration> all;
  for (std::size_t s = 0; s < r.shapes.size(); ++s) {
    const pleach::recorded_space table = r.of_shape(s);
    const auto run =
        pleach::detail::replay(table, pleach::space_search(table.space()), budget, 1000 * seed + s);
    all.push_back(r.kernels[run.best.value()]);
  }
  return all;
}

/// With all times known, so no search for one configuration can do better.
std::vector<pleach::configuration> one_for_all(const recording& r) {
  std::vector<double> sums;
  for (const pleach::configuration& kernel : r.kernels) {
    double& sum = sums.emplace_back();
    for (std::size_t s = 0; s < r.shapes.size(); ++s) sum += r.fraction(s, kernel);
  }
  const auto best = std::max_element(sums.begin(), sums.end()) - sums.begin();
  return std::vector(r.shapes.size(), r.kernels[static_cast<std::size_t>(best)]);
}

/// Each shape's choice is by the rule of a search that never saw it. `estimate` gets the mean of
/// what those searches expected.
std::vector<pleach::configuration> each_left_out(const recording& r, std::uint64_t seed,
                                                 pleach::detail::moments& estimate) {
  std::vector<pleach::configuration> all;
  for (std::size_t out = 0; out < r.shapes.size(); ++out) {
    const auto run = pleach::detail::replay_shapes(r.rows([&](std::size_t s) { return s != out; }),
                                                   r.sizes, {.seed = 1000 * seed + out});
    all.push_back(run->table.nearest(r.shapes[out]));
    estimate.add(run->table.unseen_fraction.value());
  }
  return all;
}

}  // namespace

int main(int argc, char** argv) {
  const recording r(argc > 1 ? argv[1] : "");
  const std::uint64_t seeds = argc > 2 ? std::stoull(argv[2]) : 20;
  const pleach::recorded_space whole = r.rows([](std::size_t /*any*/) { return true; });
  const auto together = [&](std::size_t each, std::optional<std::size_t> kernels) {
    return [&r, &whole, each, kernels](std::uint64_t seed) {
      return choices_in(
          r, pleach::detail::replay_shapes(
                 whole, r.sizes,
                 {.max_trials = each * r.shapes.size(), .max_kernels = kernels, .seed = seed})
                 ->table);
    };
  };
  fmt::print("The mean fraction of each shape's optimum (recorded), with its standard error\n");
  show("the best one configuration for all, with all times known", r, 1,
       [&](std::uint64_t /*any*/) { return one_for_all(r); });
  for (const std::size_t each : {10U, 25U}) {
    show(fmt::format("{} rows a shape, together", each), r, seeds, together(each, {}));
    show(fmt::format("{} rows a shape, each alone", each), r, seeds,
         [&](std::uint64_t seed) { return each_alone(r, each, seed); });
  }
  const std::uint64_t few = (seeds + 3) / 4;
  for (const std::size_t kernels : {1U, 4U, 8U})
    show(fmt::format("25 rows a shape, at most {} kernels", kernels), r, few,
         together(25, kernels));
  pleach::detail::moments estimate;
  show("25 rows a shape, on the shape left out", r, (seeds + 9) / 10,
       [&](std::uint64_t seed) { return each_left_out(r, seed, estimate); });
  fmt::print("  the searches' own estimate was {:.3f}\n", estimate.mean);
}
