#include <limits>
#include <pleach/measure/compare.hpp>
#include <pleach/measure/profile.hpp>
#include <set>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

auto constant(double figure) {
  return [figure](std::uint64_t /*seed*/) { return figure; };
}

}  // namespace

TEST_CASE("every block of two pairs has both orders, and each pair has inputs of its own") {
  std::string order;
  std::vector<std::uint64_t> seeds;
  const auto side = [&](char label) {
    return [&, label](std::uint64_t seed) {
      order += label;
      seeds.push_back(seed);
      return 1.0;
    };
  };
  const auto taken = pleach::compare(side('A'), side('B'), {.max_pairs = 40, .fixed = true}, 7);
  REQUIRE(taken.pairs.size() == 40);
  REQUIRE(order.size() == 82);
  std::set<std::string> blocks;
  for (std::size_t i = 2; i < order.size(); i += 4) blocks.insert(order.substr(i, 4));
  CHECK(blocks == std::set<std::string>{"ABBA", "BAAB"});
  for (std::size_t i = 0; i < seeds.size(); i += 2) CHECK(seeds[i] == seeds[i + 1]);
  CHECK(std::set(seeds.begin(), seeds.end()).size() == 41);
}

TEST_CASE("a comparison stops as soon as it can decide") {
  const auto outcome_of = [](double candidate, goal aim = goal::min) {
    const auto taken = pleach::compare(constant(100), constant(candidate), {.goal = aim});
    return std::string(name(sequential_rule{}(taken.pairs, {.goal = aim}))) + " " +
           std::to_string(taken.pairs.size());
  };
  CHECK(outcome_of(90) == "better 4");
  CHECK(outcome_of(100) == "not_better 2");
  CHECK(outcome_of(99.9) == "not_better 2");
  CHECK(outcome_of(200) == "not_better 2");
  CHECK(outcome_of(200, goal::max) == "better 4");
}

TEST_CASE("zero, negative, NaN and infinite figures are failures of the side that gave them") {
  for (const double bad : {0.0, -1.0, std::numeric_limits<double>::quiet_NaN(),
                           std::numeric_limits<double>::infinity()}) {
    const auto of_candidate = pleach::compare(constant(1), constant(bad));
    CHECK((of_candidate.failure && !of_candidate.reference_failed));
    CHECK(pleach::compare(constant(bad), constant(1)).reference_failed);
  }
}

TEST_CASE("a comparison never mixes origins") {
  const auto taken = pleach::compare(
      constant(2), [](std::uint64_t /*seed*/) { return sample{1, origin::modelled}; });
  CHECK_HAS(taken.failure.value().message, "modelled");
}

TEST_CASE("the interval of a fixed comparison covers the truth" *
          doctest::test_suite("statistics")) {
  for (const double outliers : {0.0, 0.05}) {
    random_source random(11);
    const auto noisy = [&](double time) {
      return [&, time](std::uint64_t /*seed*/) {
        return time * std::exp(0.02 * random.normal()) * (random.chance(outliers) ? 2 : 1);
      };
    };
    int covered = 0;
    for (std::uint64_t i = 0; i < 4000; ++i) {
      const estimate s = speedup_of(
          pleach::compare(noisy(1.3), noisy(1), {.max_pairs = 12, .fixed = true}, i).pairs,
          goal::min);
      covered += s.above(1.3) || s.below(1.3) ? 0 : 1;
    }
    MESSAGE("coverage with ", outliers, " outliers: ", covered / 4000.0);
    CHECK(covered >= 3720);
    CHECK(covered <= 3880);
  }
}

TEST_CASE("a candidate that is no better is called better no more often than alpha says" *
          doctest::test_suite("statistics")) {
  for (const std::size_t max_pairs : {6U, 48U}) {
    // With two looks the bound is nearly tight, and it takes many comparisons to show that it
    // holds.
    const unsigned comparisons = max_pairs == 6 ? 40'000 : 2000;
    random_source random(3);
    const auto noisy = [&](std::uint64_t /*seed*/) { return std::exp(0.05 * random.normal()); };
    const comparison_plan plan{.warmup = 0, .max_pairs = max_pairs, .alpha = 0.05};
    int better = 0;
    for (std::uint64_t i = 0; i < comparisons; ++i)
      better +=
          sequential_rule{}(pleach::compare(noisy, noisy, plan, i).pairs, plan) == verdict::better
              ? 1
              : 0;
    MESSAGE(better, " of ", comparisons, ", with at most ", max_pairs, " pairs");
    CHECK(better <= plan.alpha * comparisons);
    CHECK(better >= plan.alpha * comparisons / 4);
  }
}

TEST_CASE("a profile adds times of one name, sorts them and makes them shares") {
  const profile p{{"norm", 10}, {"gemm", 20}, {"idle", 0}, {"gemm", 10}};
  CHECK(p.begin()->name == "gemm");
  CHECK(p.share_of(std::vector<std::string>{"gemm"}) == 0.75);
  CHECK(p.share_of(std::vector<std::string>{"idle"}) == 0);
  CHECK(p.share_of({}) == 1);
}
