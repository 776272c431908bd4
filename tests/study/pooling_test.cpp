#include <algorithm>
#include <cmath>
#include <pleach/study/detail/pooling.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/games.hpp"

namespace {

/// Each trajectory has `each` programs in each of four generations.
std::vector<pleach::checkpoint> trajectories_of(const std::vector<std::string>& kernels,
                                                std::size_t each) {
  std::vector<pleach::checkpoint> all;
  for (const std::string& kernel : kernels) {
    pleach::checkpoint& c =
        all.emplace_back(pleach::checkpoint{.workload = {.baseline = {{"k", kernel}}}});
    for (std::size_t p = 0; p < 4 * each; ++p) c.programs.push_back({.generation = p / each});
  }
  return all;
}

/// A tool adds 0.3 to the chance of a pass in early generations and 0.1 in late ones. Kernels
/// differ in both. Each program has four coalitions with the tool, and four without.
std::vector<double> planted_values(const std::vector<pleach::checkpoint>& all,
                                   pleach::random_source& random) {
  std::vector<double> values;
  for (const pleach::checkpoint& c : all) {
    const double level = 0.2 + 0.1 * random.normal();
    const double change = -0.2 + 0.1 * random.normal();
    for (const pleach::program& p : c.programs) {
      const double adds = level + (p.generation < 2 ? -change : change) / 2;
      double& value = values.emplace_back();
      for (int i = 0; i < 4; ++i)
        value += (random.chance(0.3 + adds) ? 0.25 : 0) - (random.chance(0.3) ? 0.25 : 0);
    }
  }
  return values;
}

}  // namespace

TEST_CASE("two trajectories of one kernel count as one kernel") {
  pleach::detail::effect_pool pool(trajectories_of({"a", "b", "a"}, 1));
  pool.add({}, std::vector{0.0, 0.0, 0.5, 0.5, /* b */ 0.75, 0.75, 0.75, 0.75, /* a */ 0.0, 0.0,
                           0.5, 0.5});
  const std::vector<pleach::study_effect> found = pool.effects();
  REQUIRE(found.size() == 2);
  CHECK(found[0].kernels == 2);
  CHECK(found[0].effect.value == doctest::Approx(0.5));
  CHECK(found[0].effect.high == 1);
  CHECK(found[1].late_less_early);
  CHECK(found[1].effect.value == doctest::Approx(0.25));
}

TEST_CASE("with one kernel, its programs are the observations") {
  pleach::detail::effect_pool pool(trajectories_of({"a"}, 1));
  pool.add({}, std::vector{0.1, 0.2, 0.3, 0.4});
  const std::vector<pleach::study_effect> found = pool.effects();
  CHECK(found[0].effect.high.value() ==
        doctest::Approx(0.25 + 3.1824 * std::sqrt(0.05 / 3 / 4)).epsilon(1e-3));
  CHECK(found[1].effect.high.value() ==
        doctest::Approx(0.2 + 4.3027 * std::sqrt(0.005)).epsilon(1e-3));
}

TEST_CASE("over six kernels, pooled values and contrasts hold alone, and all together") {
  constexpr int studies = 1000;
  constexpr int terms = 9;  // three tools on three rungs
  const auto all = trajectories_of({"a", "b", "c", "d", "e", "f"}, 4);
  pleach::random_source random(1);
  pleach::detail::moments values;
  pleach::detail::moments contrasts;
  pleach::detail::moments together;
  for (int i = 0; i < studies; ++i) {
    pleach::detail::effect_pool pool(all);
    for (int t = 0; t < terms; ++t) pool.add({}, planted_values(all, random));
    bool all_hold = true;
    for (const pleach::study_effect& e : pool.effects()) {
      const double truth = e.late_less_early ? -0.2 : 0.2;
      (e.late_less_early ? contrasts : values).add(test::covers(e.effect, truth) ? 1 : 0);
      all_hold = all_hold && test::covers(e.simultaneous, truth);
    }
    together.add(all_hold ? 1 : 0);
  }
  MESSAGE("coverage: values ", values.mean, ", contrasts ", contrasts.mean, ", together ",
          together.mean);
  CHECK(std::abs(values.mean - 0.95) < 0.02);
  CHECK(std::abs(contrasts.mean - 0.95) < 0.02);
  CHECK(together.mean >= 0.93);
}
