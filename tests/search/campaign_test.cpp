#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;
using test::story;
using test::switches;

TEST_CASE("a campaign keeps gains, reverts the rest, and measures the result afresh") {
  test::simulation sim{{{"a", 2}, {"slow", 0.5}, {"wrong", 3}, {"b", 1.25}}, 0.01};
  sim.wrong = [](const state& s) { return s.has("wrong"); };
  sim.crash = [](const state& s) {
    return s.has("boom") ? std::optional(failure{"boom"}) : std::nullopt;
  };
  campaign search{switches({"a", "b", "slow", "wrong", "boom"}), sim.options()};
  const summary s = search.run(sim).value();
  CHECK(story(search.tree()).starts_with("+a +b -slow -wrong !boom"));
  CHECK(search.tree()[3].diagnosis.cause == cause::slower);
  CHECK(search.tree()[4].diagnosis.cause == cause::inaccurate);
  CHECK(search.tree()[5].diagnosis.finding == "boom");
  CHECK(s.stop == stop_reason::exhausted);
  CHECK(s.kept == 2);
  CHECK(s.checked);
  CHECK(s.origin == origin::modelled);
  CHECK((s.speedup.above(2.45) && s.speedup.below(2.55)));
}

TEST_CASE("a speed-up is above 1 for a throughput too") {
  campaign search{switches({"a"}), {.goal = goal::max}};
  const summary s = search.run([](const state& x) { return x.has("a") ? 30 : 10; }).value();
  CHECK(s.speedup.value == doctest::Approx(3));
  CHECK(s.best_figure == 30);
  CHECK(!s.checked);
}

TEST_CASE("the search follows the bottleneck as it moves, and a keep opens new branches") {
  test::simulation sim{{{"gemm", 2}, {"norm", 1.05}, {"copy", 1.2}, {"fuse", 1.1}}};
  sim.shares = [](const state& s) {
    return s.has("gemm") ? profile{{"gemm", 1}, {"norm", 2}, {"copy", 7}}
                         : profile{{"gemm", 7}, {"norm", 2}, {"copy", 1}};
  };
  const auto by_profile = [](const brief& b) {
    proposals offers;
    for (const char* key : {"norm", "copy", "gemm"}) offers.push_back({{"kernel", key}, {key}});
    if (b.state.has("norm")) offers.push_back({{"fusion", "fuse"}});
    return offers;
  };
  campaign search{by_profile, sim.options()};
  REQUIRE(search.run(sim));
  CHECK(story(search.tree()) == "+gemm +copy +norm +fuse");
}

TEST_CASE("a spent branch is left for an ancestor, where a better one begins") {
  test::simulation sim{{{"small", 1.1}, {"big", 2}, {"extra", 1.2}}};
  sim.wrong = [](const state& s) { return s.has("small") && s.has("big"); };
  campaign search{switches({"small", "big", "extra"}), sim.options()};
  CHECK(test::winners(search, sim) == "big extra");
  CHECK(story(search.tree()).starts_with("+small -big +extra +big"));
  CHECK(search.tree()[4].parent == tree::root);
}

TEST_CASE("independent gains cost one trial each, not one per subset") {
  test::simulation sim;
  for (const std::string& key : test::numbered(12)) sim.speedups[key] = 1.1;
  campaign search{switches(test::numbered(12)), sim.options()};
  CHECK(search.run(sim)->kept == 12);
  CHECK(search.tree().trials() == 12);
}

TEST_CASE("a campaign says why it stopped") {
  test::simulation sim{{{"s0", 2}, {"s1", 2}}};
  campaign_options options = sim.options();
  std::atomic<bool> cancel = false;
  stop_reason expected{};
  std::size_t trials = 0;
  SUBCASE("trials") {
    options.max_trials = 5;
    expected = stop_reason::trials;
    trials = 5;
  }
  SUBCASE("time") {
    options.max_time_s = 24;
    expected = stop_reason::time;
    trials = 5;
  }
  SUBCASE("target") {
    options.target_figure = 50;
    expected = stop_reason::target;
    trials = 1;
  }
  SUBCASE("plateau") {
    options.plateau = 3;
    expected = stop_reason::plateau;
    trials = 5;
  }
  SUBCASE("exhausted") {
    expected = stop_reason::exhausted;
    trials = 10;
  }
  SUBCASE("cancelled") {
    options.host.cancel = &cancel;
    expected = stop_reason::cancelled;
    trials = 2;
    sim.twist = [&](double figure, const state& s, std::size_t /*run*/) {
      cancel = cancel || s.has("s1");
      return figure;
    };
  }
  campaign search{switches(test::numbered(10)), options};
  const summary s = search.run(sim).value();
  CHECK(s.stop == expected);
  CHECK(search.tree().trials() == trials);
  CHECK(s.crashed == 0);
  CHECK(s.speedup.low.has_value() == !pleach::detail::is_abrupt(expected));
}

TEST_CASE("no best is named when the baseline fails, or every candidate does") {
  test::simulation sim;
  const bool baseline_too = [] {
    SUBCASE("the baseline") { return true; }
    SUBCASE("every candidate") {}
    return false;
  }();
  sim.crash = [&](const state& s) {
    return baseline_too || s.hash() != 0 ? std::optional(failure{"it broke"}) : std::nullopt;
  };
  campaign search{switches({"a", "b"}), sim.options()};
  const summary s = search.run(sim).value();
  CHECK(!s.best);
  CHECK(s.stop == (baseline_too ? stop_reason::baseline_failed : stop_reason::exhausted));
  CHECK(s.note == (baseline_too ? "it broke" : "every candidate failed"));
}

TEST_CASE("a baseline that fails its own check stops the campaign") {
  test::simulation sim;
  sim.wrong = [](const state& /*any*/) { return true; };
  campaign search{switches({"a"}), sim.options()};
  CHECK(search.run(sim)->stop == stop_reason::baseline_failed);
}

TEST_CASE("an exception from the target crashes one trial") {
  campaign search{switches({"a", "b"})};
  const auto s = search.run([](const state& x) {
    return x.has("a") ? x["missing"].as<double>() : x.has("b") ? 1 : 2;
  });
  CHECK(story(search.tree()) == "!a +b");
  CHECK_HAS(search.tree()[1].diagnosis.finding, "no parameter is named 'missing'");
}

TEST_CASE("bad options are refused by field, value and rule before anything runs") {
  test::simulation sim;
  campaign search{switches({"a"}), {.measurement = {.max_pairs = 7}}};
  CHECK(test::problem(search.run(sim)) == "max_pairs is 7, but must be even, to balance the order");
  CHECK(sim.runs == 0);
}

TEST_CASE("no keep bypasses the critic") {
  struct refuse_all {
    static ruling review(const trial_evidence& e) {
      return e.would_keep ? ruling::reject("no") : ruling::approve();
    }
  };
  test::simulation sim{{{"a", 2}}};
  campaign search{switches({"a"}), sim.options(), refuse_all{}};
  CHECK(search.run(sim)->kept == 0);
  CHECK(search.tree()[1].diagnosis == diagnosis{cause::vetoed, "no"});
}

TEST_CASE("the order of trials does not depend on the unit of cost") {
  const auto order = [](double unit) {
    test::simulation sim{{{"s1", 1.3}, {"s5", 1.1}, {"s8", 1.2}}, 0.01};
    sim.twist = [&](double figure, const state& s, std::size_t /*run*/) {
      sim.now += s.has("s0") || s.has("s3") ? 9 * unit : 0;
      return figure;
    };
    sim.seconds_per_run = unit;
    proposals offers = switches(test::numbered(15));
    for (std::size_t i = 0; i < offers.size(); ++i)
      offers[i].action.kind = "kind" + std::to_string(i % 3);
    campaign search{offers, sim.options()};
    REQUIRE(search.run(sim));
    return story(search.tree());
  };
  CHECK(order(1) == order(1.0 / 60));
  CHECK(order(1) == order(1000));
}

TEST_CASE("gains, costs and risks are learned per kind, and a wrong gain raises no prior") {
  test::simulation sim{{{"good", 3}, {"wrong", 3}}};
  sim.wrong = [](const state& s) { return s.has("wrong"); };
  sim.crash = [](const state& s) {
    return s.has("boom") ? std::optional(failure{}) : std::nullopt;
  };
  campaign search{
      proposals{{{"good", "good"}}, {{"wrong", "wrong"}}, {{"boom", "boom"}}, {{"idle", "idle"}}},
      sim.options()};
  REQUIRE(search.run(sim));
  const pleach::detail::prior before;
  const pleach::detail::experience& after = search.experience();
  CHECK(after.belief("good").gain > before.gain);
  CHECK(after.belief("idle").gain < before.gain);
  CHECK(after.belief("wrong").gain == before.gain);
  CHECK(after.belief("wrong").accuracy_risk > before.accuracy_risk);
  CHECK(after.belief("boom").crash_risk > before.crash_risk);
  CHECK(after.belief("good").cost > after.belief("boom").cost);
}

TEST_CASE("the summary names a proposal that waits on a bottleneck that the profile lacks") {
  test::simulation sim;
  sim.shares = [](const state& /*any*/) { return profile{{"attention", 1}}; };
  proposals offers = test::switches(test::numbered(3));
  offers.push_back({{"switch", "fuse"}, {"attn"}});
  campaign search{offers, {.max_trials = 2}};
  CHECK(search.run(sim)->note == "'fuse' was never tried: the profile has no entry 'attn'");
}
