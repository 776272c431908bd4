// Whole campaigns on noisy machines: how often they are fooled, and what they spend.
#include <pleach/detail/statistics.hpp>
#include <pleach/search/detail/job_facts.hpp>
#include <set>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

constexpr std::array machines{"steady", "drifting", "cold", "outliers", "all three"};

/// 2% noise per sample, and the trouble that `machine` names.
test::simulation noisy_machine(std::string_view machine, std::uint64_t seed) {
  test::simulation sim{.noise = 0.02};
  const auto has = [&](std::string_view trouble) {
    return machine == trouble || machine == "all three";
  };
  sim.twist = [drifts = has("drifting"), cold = has("cold"), outliers = has("outliers"),
               random = random_source(seed, 99), warm = std::set<std::uint64_t>{}](
                  double figure, const state& s, std::size_t run) mutable {
    if (drifts) figure *= std::pow(0.998, static_cast<double>(run));
    if (cold && warm.insert(s.hash()).second) figure *= 1.6;
    if (outliers && random.chance(0.05)) figure *= 1.2 + 1.8 * random.uniform();
    return figure;
  };
  return sim;
}

struct lone_gain {
  double kept_share = 0;
  double median_pairs = 0;  ///< Warm-up and confirmation included.
};

lone_gain try_gain(std::string_view machine, double speedup) {
  constexpr int campaigns = 1000;
  lone_gain found;
  std::vector<double> pairs;
  for (std::uint64_t seed = 0; seed < campaigns; ++seed) {
    test::simulation sim = noisy_machine(machine, seed);
    sim.speedups["a"] = speedup;
    campaign search{test::switches({"a"}), sim.options(seed)};
    double spent = 0;
    search.observe([&](const events::told& e, const tree& /*t*/) {
      if (detail::is_trial(e.kind) && detail::takes_pairs(e.kind))
        spent += static_cast<double>(e.result.pairs.size() + 1);
    });
    found.kept_share += static_cast<double>(search.run(sim)->kept) / campaigns;
    pairs.push_back(spent);
  }
  found.median_pairs = detail::median(pairs);
  return found;
}

}  // namespace

TEST_CASE("campaigns of 40 useless candidates rarely keep one, and spend little" *
          doctest::test_suite("statistics")) {
  const std::size_t campaigns = test::campaigns(60);
  std::size_t all_fooled = 0;
  for (const std::string machine : machines) {
    std::size_t fooled = 0;
    detail::moments runs;
    for (std::uint64_t seed = 0; seed < campaigns; ++seed) {
      test::simulation sim = noisy_machine(machine, seed);
      campaign_options options = sim.options(seed);
      options.max_trials = 40;
      campaign search{test::switches(test::numbered(40)), options};
      fooled += search.run(sim)->kept > 0 ? 1U : 0U;
      runs.add(static_cast<double>(sim.runs) / 40);  // every run counts, warm-up too
    }
    MESSAGE(machine, ": ", fooled, " of ", campaigns, " keep something; ", runs.mean,
            " runs per candidate");
    all_fooled += fooled;
    CHECK(runs.mean <= 24);
  }
  CHECK(all_fooled <= machines.size() * campaigns / 50);
}

TEST_CASE("a 3% gain is usually kept, and a 20% gain quickly" * doctest::test_suite("statistics")) {
  for (const std::string machine : machines) {
    const lone_gain small = try_gain(machine, 1.03);
    const lone_gain large = try_gain(machine, 1.2);
    MESSAGE(machine, ": 3% is kept ", 100 * small.kept_share, "% of the time; 20% takes ",
            large.median_pairs, " pairs");
    CHECK(small.kept_share >= 0.85);
    CHECK(large.median_pairs <= 12);
  }
}

TEST_CASE("a change that does nothing is not kept on a machine that misleads") {
  test::simulation sim;
  SUBCASE("cold once: a rate of 60, then 100 for ever") {
    sim.twist = [](double /*figure*/, const state& /*s*/, std::size_t run) {
      return run == 0 ? 100 / 0.6 : 100;
    };
  }
  SUBCASE("2% faster at every call") {
    sim.twist = [](double figure, const state& /*s*/, std::size_t run) {
      return figure * std::pow(0.98, static_cast<double>(run));
    };
  }
  SUBCASE("whichever runs second is 10% faster") {
    sim.twist = [](double figure, const state& /*s*/, std::size_t run) {
      return run % 2 == 1 ? 0.9 * figure : figure;
    };
  }
  campaign search{test::switches(test::numbered(20)), sim.options()};
  const summary s = search.run(sim).value();
  CHECK(s.kept == 0);
  CHECK(s.reverted == 20);
}

TEST_CASE("100 against 101 with noise 5 is a tie") {
  std::size_t kept = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    test::simulation sim{{{"b", 1.01}}, 0.05};
    campaign search{test::switches({"b"}), sim.options(seed)};
    kept += search.run(sim)->kept;
  }
  CHECK(kept <= 4);
}

TEST_CASE("an empty patch and the current configuration are refused before measuring") {
  test::simulation sim{{{"patch", 1.03}, {"a", 2}, {"", 1.03}}};
  campaign search{
      proposals{{{"edit", "patch", {{"diff", " \n"}}}}, {{"edit", ""}}, {{"edit", "a"}}},
      sim.options()};
  std::set<std::string> reasons;
  search.observe([&](const events::proposed& e, const tree& /*t*/) {
    for (const pleach::detail::refusal& r : e.refused) reasons.insert(r.reason);
  });
  REQUIRE(search.run(sim));
  CHECK(test::story(search.tree()) == "+a");
  CHECK(reasons == std::set<std::string>{"it is empty", "it changes nothing"});
}

TEST_CASE("a claimed gain counts for nothing") {
  test::simulation sim{{{"kernel", 0.9}}, 0.005};
  campaign search{proposals{{{"edit", "ignored_file"}, {}, 1.3}, {{"edit", "kernel"}, {}, 1.5}},
                  sim.options()};
  CHECK(search.run(sim)->speedup.value == 1);
  CHECK(test::story(search.tree()) == "-kernel -ignored_file");
  CHECK(search.tree()[1].diagnosis ==
        diagnosis{cause::slower_end_to_end, "claimed 1.5x on its own, but is slower end to end"});
}

TEST_CASE(
    "with retries, a benchmark that fails now and then loses no gain, and a real crash still "
    "shows") {
  test::simulation sim{{{"a", 2}, {"b", 2}}};
  std::size_t calls = 0;
  sim.crash = [&](const state& s) {
    return calls++ % 13 == 0 || s.has("boom") ? std::optional(failure{"no"}) : std::nullopt;
  };
  campaign_options options = sim.options();
  options.measurement.retries = 4;
  campaign search{test::switches({"a", "b", "boom"}), options};
  CHECK(search.run(sim)->speedup.above(3.9));
  CHECK(test::story(search.tree()).starts_with("+a +b !boom"));
}
