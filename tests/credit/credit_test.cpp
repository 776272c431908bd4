#include <pleach/credit/credit.hpp>
#include <pleach/report/credit_text.hpp>
#include <pleach/space/tuner.hpp>
#include <set>

#include "tests/support/doctest.hpp"
#include "tests/support/games.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

/// "loop" gains 1.5x until "tile" (3x) takes its place. "pack" gains 1.25x, but only with "tile".
test::simulation layered(double noise) {
  test::simulation sim{{{"loop", 1.5}, {"tile", 3}, {"cache", 2}}, noise};
  sim.twist = [](double figure, const state& s, std::size_t /*run*/) {
    return figure * (s.has("tile") && s.has("loop") ? 1.5 : 1) /
           (s.has("tile") && s.has("pack") ? 1.25 : 1);
  };
  return sim;
}

template <class Specialist>
credit credit_after(const Specialist& specialist, test::simulation& sim,
                    const credit_options& options = {}) {
  campaign search{specialist, sim.options()};
  REQUIRE(search.run(sim));
  return *measure_credit(sim, search, options);
}

}  // namespace

TEST_CASE(
    "credit gives each change's worth, the pairs, what no longer pays, and the smallest subset") {
  test::simulation sim = layered(0.005);
  const credit c = credit_after(test::switches({"loop", "tile", "pack", "cache"}), sim);
  REQUIRE(c.game.players == std::vector<std::string>{"loop", "tile", "pack", "cache"});
  CHECK(c.game.method == attribution::method_type::exact);
  CHECK(c.subsets == 16);
  CHECK(c.origin == origin::modelled);
  CHECK(test::covers(c.game.banzhaf[0], std::log(1.5) / 2));
  CHECK(test::covers(c.game.banzhaf[3], std::log(2)));
  CHECK(test::covers(c.game.pair(0, 1).banzhaf_interaction, -std::log(1.5)));
  CHECK(test::covers(c.game.pair(1, 2).banzhaf_interaction, std::log(1.25)));
  CHECK(c.changes[1].still_gives.value().value == doctest::Approx(2.5).epsilon(0.01));
  CHECK((!c.changes[0].pays && c.changes[1].pays && c.changes[2].pays));
  CHECK(c.smallest.actions().size() == 3);
  const std::string text = credit_text(c);
  for (const char* part : {"no longer pays", "loop + tile", "duplicate each other",
                           "help each other", "without: loop\n"})
    CHECK_HAS(text, part);
}

TEST_CASE("of two changes that each make the other useless, the smallest subset keeps one") {
  test::simulation sim;
  sim.twist = [](double figure, const state& s, std::size_t /*run*/) {
    return figure / (s.has("a") || (s.has("b") && s.has("c")) ? 2 : 1) / (s.has("b") ? 1.1 : 1) /
           (s.has("c") && !s.has("d") ? 1.1 : 1) / (s.has("d") ? 1.3 : 1);
  };
  const credit c = credit_after(test::switches({"a", "b", "c", "d"}), sim);
  CHECK((!c.changes[0].pays && !c.changes[2].pays));
  CHECK(c.smallest.has("a") != c.smallest.has("c"));
  CHECK(c.smallest_speedup.value().value == doctest::Approx(1));
}

TEST_CASE("a subset that cannot be built or fails the gate gains nothing, or is left out") {
  test::simulation sim{{{"base", 2}, {"on_top", 1.5}, {"free", 1.2}}};
  SUBCASE("gate") {
    sim.wrong = [](const state& s) { return s.has("on_top") && !s.has("base"); };
  }
  SUBCASE("crash") {
    sim.crash = [](const state& s) {
      return s.has("on_top") && !s.has("base") ? std::optional(failure{"no"}) : std::nullopt;
    };
  }
  const proposals offers = test::switches({"base", "on_top", "free"});
  const credit zero = credit_after(offers, sim);
  CHECK(zero.failed_subsets == 2);
  CHECK(!zero.changes[0].still_gives);
  CHECK(zero.game.pair(0, 1).sigma.value().value == doctest::Approx(std::log(1.5)));
  CHECK_HAS(credit_text(zero), "count as no gain");
  const credit skipped =
      credit_after(offers, sim, {.failed_subsets = credit_options::failed_subset::leave_out});
  CHECK(skipped.game.method == attribution::method_type::estimated);
  CHECK(skipped.game.banzhaf[1].value().value == doctest::Approx(std::log(1.5)).epsilon(1e-3));
}

TEST_CASE("a tuner's parameters are players; inactive ones follow, and constraints hold") {
  space s{{"mode", {"plain", "tiled"}},
          {"tile", {8, 16}},
          {"x", {1, 2}},
          {"y", {2, 1}},
          {"same", {0, 1}}};
  s.activate("tile", "mode == 'tiled'").require("x * y <= 2");
  test::simulation sim;
  sim.twist = [](double figure, const state& c, std::size_t /*run*/) {
    REQUIRE(c["x"] * c["y"] <= 2);
    REQUIRE(c["tile"].is_none() == (c["mode"] == "plain"));
    return figure / (c["mode"] == "tiled" ? c["tile"] / 4 : 1) / c["x"] * (1 + c["same"]);
  };
  const credit c = credit_after(tuner{"t", s}, sim);
  CHECK(c.game.players == std::vector<std::string>{"mode=tiled", "x=2", "y=1"});
  CHECK(c.changes[0].still_gives.value().value == doctest::Approx(4));
  CHECK(c.failed_subsets == 2);
}

TEST_CASE("many changes are sampled within the budget") {
  test::simulation sim{.noise = 0.005};
  for (std::size_t i = 0; i < 9; ++i)
    sim.speedups["s" + std::to_string(i)] = 1.1 + 0.05 * static_cast<double>(i);
  campaign search{test::switches(test::numbered(9)), sim.options()};
  CHECK_HAS(test::problem(measure_credit(sim, search)), "no best state");
  REQUIRE(search.run(sim));
  CHECK(test::problem(measure_credit(sim, search, {.budget = 20})) ==
        "budget is 20, but 9 changes need at least 40");
  std::set<std::uint64_t> built;
  sim.wrong = [&](const state& s) {
    built.insert(s.hash());
    return false;
  };
  const credit c = *measure_credit(sim, search, {.budget = 50});
  CHECK(built.size() + 1 == c.subsets);  // all but the best state
  CHECK(c.subsets <= 50);
  for (std::size_t i = 0; i < 9; ++i)
    CHECK(test::covers(c.game.banzhaf[i], std::log(sim.speedups[c.game.players[i]])));
  CHECK_HAS(credit_text(c), "too small to say anything of pairs");
}

TEST_CASE("with nothing kept there is nothing to measure") {
  test::simulation sim;
  CHECK(credit_after(test::switches({"a"}), sim).changes.empty());
}

TEST_CASE("a change that brings the baseline within a limit is never called needless") {
  const auto target = [](const state& s) {
    return sample{.figure = s.has("stream") ? 2.0 : 1.0,
                  .origin = origin::modelled,
                  .metrics = {{"memory", s.has("stream") ? 50 : 100}}};
  };
  campaign search{test::switches({"stream"}), {.limits = {{.name = "memory", .max = 60}}}};
  REQUIRE(search.run(target)->kept == 1);
  const credit c = measure_credit(target, search).value();
  CHECK(c.changes[0].pays);
  CHECK(c.smallest.has("stream"));
}

TEST_CASE("a campaign that leaves time for its credit ends, with it, inside max_time_s") {
  for (const double budget_s : {200, 1000}) {
    test::simulation sim{{{"s1", 1.5}, {"s3", 1.3}, {"s5", 1.2}}, 0.01};
    campaign_options options = sim.options();
    options.max_trials = 2000;
    options.max_time_s = budget_s;
    leave_time_for_credit(options);
    campaign search{test::switches(test::numbered(2000)), options};
    CHECK(search.run(sim)->stop == stop_reason::time);
    const credit c = measure_credit(sim, search).value();
    CAPTURE(budget_s);
    CHECK(c.changes.size() == 3);
    CHECK(c.changes[0].still_gives.value().above(1.3));
    CHECK(sim.now >= 0.85 * budget_s);
    CHECK(sim.now <= 1.05 * budget_s);
  }
}

TEST_CASE("a change is called needless only on evidence, which noisy and dear runs do not give") {
  const proposals both{{.action = {"switch", "a"}, .along = {{"switch", "idle"}}}};
  for (const double noise : {0.0, 0.1}) {
    test::simulation sim{{{"a", 3}}, noise};
    const credit c = credit_after(both, sim);
    CHECK(c.smallest.has("idle") == (noise > 0));
    CHECK(c.changes.at(0).pays == (noise > 0));
  }
}
