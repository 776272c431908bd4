#include <cmath>
#include <pleach/core/random.hpp>
#include <pleach/measure/statistics/run_model.hpp>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

constexpr double run_noise = 0.02;

/// States 0 to 3, each 5% ahead of the one before, take 200 runs in turn. `trouble` adds to the
/// level of each run.
template <class Trouble>
detail::run_model after_runs(std::uint64_t seed, Trouble trouble) {
  detail::run_model model;
  random_source random(seed);
  for (std::size_t run = 0; run < 200; ++run) {
    const std::size_t id = run % 4;
    const double level = 0.05 * static_cast<double>(id) + run_noise * random.normal();
    model.add(id, level + trouble(run, random), 0, 1);
    model.fit();
  }
  return model;
}

void check_levels_and_noise(const detail::run_model& model) {
  CHECK(std::abs(model.of(3).level - model.of(0).level - 0.15) < 0.02);
  CHECK(model.noise().deviation > 0.7 * run_noise);
  CHECK(model.noise().deviation < 1.4 * run_noise);
}

}  // namespace

TEST_CASE("drift is taken neither for noise nor for a new state's gain") {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const auto warming = [](std::size_t run, random_source& /*random*/) {
      return 0.001 * static_cast<double>(run);
    };
    detail::run_model model = after_runs(seed, warming);
    check_levels_and_noise(model);
    model.add(4, 0.2, 0, 1);  // as fast as state 0, on a machine that has become 20% faster
    CHECK(std::abs(model.of(4).level - model.of(0).level) < 0.04);
  }
}

TEST_CASE("rare spikes move no level, and a second speed is told from them") {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    for (const double share : {0.03, 0.4}) {
      const detail::run_model model = after_runs(seed, [&](std::size_t, random_source& random) {
        return random.chance(share) ? -std::log(1.5) : 0;
      });
      CAPTURE(share);
      check_levels_and_noise(model);
      CHECK(model.noise().has_two_speeds() == (share > 0.1));
    }
  }
}

TEST_CASE("slow first runs are known for what they are") {
  const auto cold = [](std::size_t run, random_source& /*random*/) { return run < 4 ? -0.5 : 0; };
  const detail::run_model model = after_runs(1, cold);
  check_levels_and_noise(model);
  CHECK(model.starts_cold());
  CHECK(!after_runs(1, [](std::size_t, random_source&) { return 0.0; }).starts_cold());
}

TEST_CASE("a step that is soon reversed was a slow spell, and leaves no run looking too fast") {
  detail::run_model model;
  random_source random(1);
  const auto run = [&](std::size_t id, double level) {
    model.add(id, level + run_noise * random.normal(), 0, 1, id == 0);
    model.fit();
  };
  const auto reference = [&](int runs, double level) {
    for (int i = 0; i < runs; ++i) run(0, level);
  };
  reference(20, 0);
  for (std::size_t spell = 1; spell <= 3; ++spell) {
    reference(12, -0.35);
    run(spell, 0);  // as fast as the reference, just after the spell
    reference(20, 0);
  }
  for (std::size_t id = 1; id <= 3; ++id) CHECK(model.of(id).level - model.of(0).level < 0.08);

  reference(80, -0.35);  // this one lasts
  run(4, -0.35);
  CHECK(std::abs(model.of(4).level - model.of(0).level) < 0.08);
}
