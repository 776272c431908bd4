#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <pleach/detail/statistics.hpp>
#include <pleach/search/front.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

/// Every sample is a start, and the check hands over the sample of its own start.
struct simulated_server {
  test::simulation sim;
  std::uint64_t checks = 0;

  sample measure(const state& s, std::uint64_t seed) { return sim.measure(s, seed); }
  check_result check(const state& s) {
    check_result found = true;
    found.sample = sim.measure(s, ++checks);
    return found;
  }
};

/// Larger batches give more throughput, and more latency.
sample batching(const state& s) {
  const double batch = s.has("b64") ? 64 : s.has("b16") ? 16 : s.has("b1") ? 1 : 4;
  return {.figure = 100 * std::sqrt(batch),
          .origin = origin::modelled,
          .metrics = {{"p99", 10 * batch}}};
}

campaign<> limited_to(double p99) {
  return campaign<>{test::switches({"b64", "b16", "b1"}),
                    {.goal = goal::max, .limits = {{"p99", p99}}}};
}

}  // namespace

TEST_CASE("forty server candidates take at most 150 starts, and their three gains are found" *
          doctest::test_suite("statistics")) {
  // With trials to spare, the critic gives every loser a second chance after the last keep. That
  // search may fill the 150 starts itself, and the checks of what it keeps come on top.
  for (const std::size_t trials : {40U, 100U}) {
    std::vector<double> starts;
    std::size_t exact = 0;
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
      std::vector<std::string> keys = test::numbered(40);
      random_source(seed).shuffle(keys);
      simulated_server server{{{{"s1", 1.05}, {"s2", 1.05}, {"s3", 1.08}}, 0.01}, seed * 1000};
      campaign_options options = server.sim.options(seed);
      options.max_trials = trials;
      options.measurement = {.warmup = 0, .max_pairs = 4, .final_pairs = 6, .min_gain = 0.025};
      campaign search{test::switches(keys), options};
      std::size_t repeated_checks = 0;
      search.observe(
          [&](const events::told& e, const tree& /*t*/) { repeated_checks += e.result.checks; });
      exact += test::winners(search, server) == "s1 s2 s3" ? 1U : 0U;
      CHECK(repeated_checks <= server.sim.runs / 7);
      starts.push_back(static_cast<double>(server.sim.runs - (trials == 40 ? 0 : repeated_checks)));
    }
    const auto over = std::count_if(starts.begin(), starts.end(), [](double n) { return n > 150; });
    MESSAGE(trials, " trials: median starts ", detail::median(starts), ", most ",
            *std::max_element(starts.begin(), starts.end()), ", over 150 in ", over,
            "; exactly the three gains in ", exact, " of 200");
    CHECK(over <= (trials == 40 ? 0 : 20));
    CHECK(exact >= 190);
  }
}

TEST_CASE("the best state is the fastest within the limits, and the front shows the others") {
  campaign<> search = limited_to(200);
  const summary found = search.run(batching).value();
  CHECK(found.metrics.at("p99") == 160);
  CHECK(found.speedup.value == doctest::Approx(2));
  CHECK(search.tree()[1].diagnosis.finding == "p99 is 640, above 200");
  const auto points = pareto_front(search.tree(), search.options().limits);
  REQUIRE(points.size() >= 3);
  CHECK(!points[0].within_limits);
  for (std::size_t i = 1; i < points.size(); ++i) {
    CHECK(points[i].speedup < points[i - 1].speedup);
    CHECK(points[i].metrics.at("p99") < points[i - 1].metrics.at("p99"));
  }
}

TEST_CASE("a baseline beyond a limit gives way to a slower state within it, or there is no best") {
  campaign<> search = limited_to(20);
  const summary slower = search.run(batching).value();
  CHECK(search.tree()[search.tree().best()].diagnosis ==
        diagnosis{cause::none, "within the limits, which the baseline is not"});
  CHECK(slower.best.value().has("b1"));
  CHECK(slower.speedup.value == doctest::Approx(0.5));
  const summary none = limited_to(5).run(batching).value();
  CHECK(!none.best);
  CHECK_HAS(none.note, "no state is within the limits");
}
