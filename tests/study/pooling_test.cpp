#include <algorithm>
#include <cmath>
#include <optional>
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
  const std::vector<pleach::detail::study_effect> found = pool.effects();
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
  const std::vector<pleach::detail::study_effect> found = pool.effects();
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
    for (const pleach::detail::study_effect& e : pool.effects()) {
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

TEST_CASE("a pilot says how many more programs or kernels give a width") {
  constexpr int pilots = 200;
  pleach::random_source random(2);
  const auto value_in = [&](std::size_t kernels, std::size_t each, double width) {
    std::vector<std::string> names(kernels);
    for (std::size_t k = 0; k < kernels; ++k) names[k] = std::to_string(k);
    const auto all = trajectories_of(names, each);
    pleach::detail::effect_pool pool(all);
    pool.add({}, planted_values(all, random));
    return pool.effects(width)[0];
  };
  // The real width of the study that each pilot asks for, over the wanted one.
  const auto check = [&](const char* what, double width, auto follow_up) {
    std::vector<double> ratios;
    for (int i = 0; i < pilots; ++i) {
      if (const std::optional<pleach::detail::study_effect> real = follow_up(width))
        ratios.push_back((real->effect.high.value() - real->effect.low.value()) / width);
    }
    std::sort(ratios.begin(), ratios.end());
    const auto quantile = [&](std::size_t tenths) {
      return ratios.at(ratios.size() * tenths / 10);
    };
    MESSAGE(std::string(what), ": ", quantile(5), " (", quantile(1), " to ", quantile(9), "), of ",
            ratios.size());
    CHECK(std::abs(quantile(5) - 1) < 0.25);
  };
  check("programs of one kernel", 0.12, [&](double width) {
    return value_in(1, 8 + (value_in(1, 8, width).more_programs.value() + 3) / 4, width);
  });
  check("more than six kernels", 0.12, [&](double width) {
    return value_in(6 + value_in(6, 4, width).more_kernels.value(), 4, width);
  });
  check("programs of six kernels", 0.24, [&](double width) {
    const std::optional<std::size_t> more = value_in(6, 2, width).more_programs;
    return more ? std::optional(value_in(6, 2 + (*more + 23) / 24, width)) : std::nullopt;
  });
}

TEST_CASE("the effect that is said to be detectable is found in four studies of five") {
  constexpr std::size_t programs = 32;
  constexpr int coalitions = 8;
  const double effect =
      pleach::detail::detectable_effect(1.0 / (programs * coalitions), programs - 1).value();
  const auto all = trajectories_of({"a"}, programs / 4);
  pleach::random_source random(3);
  pleach::detail::moments found;
  for (int i = 0; i < 1000; ++i) {
    std::vector<double> values(programs);
    for (double& value : values) {
      for (int pair = 0; pair < coalitions / 2; ++pair)
        value += (random.chance(0.5 + effect / 2) ? 0.25 : 0) -
                 (random.chance(0.5 - effect / 2) ? 0.25 : 0);
    }
    pleach::detail::effect_pool pool(all);
    pool.add({}, values);
    found.add(pool.effects()[0].effect.above(0) ? 1 : 0);
  }
  MESSAGE("power ", found.mean);
  CHECK(std::abs(found.mean - 0.8) < 0.05);
}
