// Speed against accuracy or a limit.
#include <algorithm>
#include <cstdint>
#include <pleach/report/tradeoff_text.hpp>
#include <pleach/tradeoff/tradeoff.hpp>
#include <string>

#include "tests/support/doctest.hpp"
#include "tests/support/knapsack.hpp"

using namespace pleach;

namespace {

/// Three switches. The fastest breaks the program, and each of the others takes memory.
struct hungry_switches {
  static double megabytes(const state& s) {
    return 100.0 + (s.has("cache") ? 50 : 0) + (s.has("table") ? 300 : 0);
  }
  static sample measure(const state& s) {
    return {.figure = 10.0 - (s.has("cache") ? 1 : 0) - (s.has("table") ? 4 : 0) -
                      (s.has("skip") ? 4.5 : 0),
            .origin = origin::modelled,
            .metrics = {{"mb", megabytes(s)}}};
  }
  static bool check(const state& s) { return !s.has("skip"); }

  static auto finished_search() {
    const proposals switches{{.action = {.kind = "k", .key = "cache"}},
                             {.action = {.kind = "k", .key = "table"}},
                             {.action = {.kind = "k", .key = "skip"}}};
    campaign_options options{.max_trials = 12};
    options.limits = {{.name = "mb", .max = 200}};
    campaign search{switches, options};
    search.run(hungry_switches{}).value();
    return search;
  }
};

}  // namespace

TEST_CASE("each point of a trade-off is true, and near the fastest state for what it uses") {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    test::knapsack model(seed, 14);
    model.as_limit = seed % 2 == 1;
    model.noise = 0.005;
    campaign search{model.tuner(), model.options(80, seed)};
    const state best = search.run(model).value().best.value();
    const tradeoff found =
        measure_tradeoff(model, search, {.against = model.as_limit ? "cosine" : "accuracy"})
            .value();

    REQUIRE(found.points.size() >= 6);
    CHECK(found.points.size() <= 9);
    CHECK(found.origin == origin::modelled);
    CHECK(found.points.front().state.actions().empty());
    CHECK(model.used(found.points.back().state) > 2);
    CHECK(std::is_sorted(found.points.begin(), found.points.end(),
                         [](const auto& a, const auto& b) { return a.used < b.used; }));
    for (const tradeoff::point& p : found.points) {
      CHECK((p.used > 1) == (model.used(p.state) > 1));
      CHECK(p.speedup.value == doctest::Approx(1 / model.time(p.state)).epsilon(0.01));
      CHECK(model.time(p.state) < 1.03 * model.least_time(model.used(p.state) + 1e-9));
      CHECK(p.is_best == (p.state.hash() == best.hash()));
    }
  }
}

TEST_CASE("a trade-off goes past its own limit, and never past the check") {
  const auto search = hungry_switches::finished_search();
  const tradeoff found = measure_tradeoff(hungry_switches{}, search, {.against = "mb"}).value();
  for (const tradeoff::point& p : found.points) {
    CHECK_FALSE(p.state.has("skip"));
    CHECK(p.used == doctest::Approx(hungry_switches::megabytes(p.state) / 200));
  }
  CHECK(found.points.back().speedup.value == doctest::Approx(2));
  CHECK(tradeoff_text(found).find("beyond the limit") != std::string::npos);
}

TEST_CASE("a state that does less work is no point of a trade-off") {
  struct shirking : hungry_switches {
    static sample measure(const state& s) {
      sample taken = hungry_switches::measure(s);
      taken.workload = s.has("table") ? "half" : "all";
      return taken;
    }
  };
  const tradeoff found =
      measure_tradeoff(shirking{}, hungry_switches::finished_search(), {.against = "mb"}).value();
  CHECK(found.points.size() == 2);
  for (const tradeoff::point& p : found.points) CHECK_FALSE(p.state.has("table"));
}

TEST_CASE("a trade-off against something that was never reported is refused") {
  const auto search = hungry_switches::finished_search();
  const auto refusal = [&](const pleach::detail::tradeoff_options& options) {
    return measure_tradeoff(hungry_switches{}, search, options).error().message;
  };
  CHECK(refusal({}) == "the baseline did not say how much it uses of 'accuracy'");
  CHECK(refusal({.against = "gb"}).starts_with("against is 'gb'"));
  CHECK(refusal({.against = "mb", .pairs = 3}).starts_with("pairs is 3"));
}
