#include <cmath>
#include <map>
#include <pleach/measure/compare.hpp>
#include <pleach/referee/detail/two_sided_rule.hpp>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

/// Of 200 comparisons of runs of 0.1 s, of which some are held up.
std::map<change_verdict::kind, int> verdicts_of(double loss, double noise, double held_up = 0.1) {
  const detail::two_sided_rule rule(campaign_options{});
  const comparison_plan plan =
      detail::two_sided_rule::lengthened({}).measurement.plan(job_kind::compare, goal::min);
  std::map<change_verdict::kind, int> counts;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    random_source random(seed);
    const auto side = [&](double factor) {
      return [&, factor](std::uint64_t /*inputs*/) {
        const double s = 0.1 * factor * std::exp(noise * random.normal()) *
                         (random.chance(held_up) ? 1 + 2 * random.uniform() : 1);
        return sample{.figure = s, .wall_s = s};
      };
    };
    const pleach::detail::paired_samples taken =
        pleach::compare(side(1), side(1 + loss), plan, seed, rule);
    ++counts[rule.verdict_on(taken.pairs, plan).value()];
  }
  return counts;
}

}  // namespace

TEST_CASE("a program is seldom called faster or slower than itself") {
  for (const double noise : {0.01, 0.1}) {
    auto counts = verdicts_of(0, noise);
    CHECK(counts[change_verdict::kind::faster] + counts[change_verdict::kind::slower] <= 2);
    CHECK((noise > 0.01 || counts[change_verdict::kind::same] >= 190));
  }
}

TEST_CASE("a loss or a gain of 5% is found under noise of 10%") {
  CHECK(verdicts_of(0.05, 0.1)[change_verdict::kind::slower] >= 190);
  CHECK(verdicts_of(-0.05, 0.1)[change_verdict::kind::faster] >= 190);
}

TEST_CASE("noise that hides a loss leaves the verdict open") {
  auto counts = verdicts_of(0.03, 0.6);
  CHECK(counts[change_verdict::kind::inconclusive] >= 180);
  CHECK(counts[change_verdict::kind::same] == 0);
}

TEST_CASE("a loss of 5% is found where four runs in five are held up") {
  CHECK(verdicts_of(0.05, 0.01, 0.8)[change_verdict::kind::slower] >= 190);
  auto counts = verdicts_of(0, 0.01, 0.8);
  CHECK(counts[change_verdict::kind::faster] + counts[change_verdict::kind::slower] <= 2);
}
