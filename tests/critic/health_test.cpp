#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

template <class Campaign>
std::vector<events::requested> requests_in(Campaign& search, test::simulation& sim, remedy wanted) {
  std::vector<events::requested> seen;
  search.observe([&seen, wanted](const events::requested& e, const tree& /*t*/) {
    if (e.request.remedy == wanted) seen.push_back(e);
  });
  REQUIRE(search.run(sim));
  return seen;
}

}  // namespace

TEST_CASE("a passing fault of the machine is waited out, and changes no statistic") {
  const auto run_with = [](double outage_s) {
    test::simulation sim{{{"b", 2}}};
    sim.crash = [&](const state& /*s*/) {
      return sim.now > 15 && sim.now < 15 + outage_s
                 ? std::optional(failure{.log = "Address already in use"})
                 : std::nullopt;
    };
    campaign search{test::switches({"a", "b", "c"}), sim.options()};
    const auto pauses = requests_in(search, sim, remedy::pause);
    CHECK(pauses.empty() == (outage_s == 0));
    const pleach::detail::prior p = search.experience().belief("switch");
    return std::tuple(test::portrait(search.tree()), p.gain, p.crash_risk,
                      std::round(p.cost * 1e6));
  };
  CHECK(run_with(6) == run_with(0));
}

TEST_CASE("a lasting fault stops the campaign, and a resume takes up the trials that it spoiled") {
  test::simulation sim{{{"b", 2}, {"c", 2}}};
  std::string log;
  SUBCASE("a full disk") { log = "No space left on device"; }
  SUBCASE("faulty hardware") { log = "uncorrectable ECC error"; }
  sim.crash = [&](const state& /*s*/) {
    return sim.now > 15 ? std::optional(failure{.log = log}) : std::nullopt;
  };
  std::vector<event> stored;
  campaign first{test::switches({"a", "b", "c", "d"}), sim.options()};
  first.record_to([&](const event& e) { return stored.push_back(e), result<>(); });
  CHECK(first.run(sim)->stop == stop_reason::critic);
  CHECK(first.experience().belief("switch").crash_risk < pleach::detail::prior{}.crash_risk);

  sim.crash = {};
  campaign second{test::switches({"a", "b", "c", "d"}), sim.options()};
  for (const event& e : stored) REQUIRE(second.replay(e));
  CHECK(test::winners(second, sim) == "b c");
}

TEST_CASE("a kept change that crashes later is given up, and what was built on it is recovered") {
  test::simulation sim{{{"good", 1.2}, {"bomb", 2}, {"later", 1.3}, {"s2", 1.1}}};
  sim.crash = [&](const state& s) {
    return s.has("bomb") && sim.runs >= 62 ? std::optional(failure{.signal = 11}) : std::nullopt;
  };
  campaign search{test::switches({"good", "bomb", "later", "s0", "s1", "s2", "s3", "s4"}),
                  sim.options()};
  CHECK(test::winners(search, sim) == "good later s2");
  CHECK(test::story(search.tree()).starts_with("+good !bomb !later"));
  CHECK(search.tree()[2].diagnosis.cause == cause::unstable);
}

TEST_CASE("a flaky state is traded for a slower, stable one, and the cost is recorded") {
  test::simulation sim{{{"good", 1.2}, {"flaky", 2}}};
  random_source random(1);
  sim.crash = [&](const state& s) {
    return s.has("flaky") && sim.runs >= 42 && random.chance(0.12)
               ? std::optional(failure{.signal = 11})
               : std::nullopt;
  };
  std::vector<std::string> keys = test::numbered(30);
  keys.insert(keys.begin(), {"good", "flaky"});
  campaign search{test::switches(keys), sim.options()};
  const auto rollbacks = requests_in(search, sim, remedy::roll_back);
  REQUIRE(!rollbacks.empty());  // a second may follow, once it has been tried without "good"
  CHECK(rollbacks[0].cost.slowdown == doctest::Approx(2));
  CHECK(search.summary().speedup.value == doctest::Approx(1.2));
}

TEST_CASE("a best state that fails its final measurement is not reported") {
  test::simulation sim{{{"a", 1.5}, {"b", 2}}};
  sim.crash = [&](const state& s) {
    return s.has("b") && sim.runs >= 42 ? std::optional(failure{"late"}) : std::nullopt;
  };
  campaign_options options = sim.options();
  options.max_trials = 2;
  campaign search{test::switches({"a", "b"}), options, critic<>{}};
  CHECK(test::winners(search, sim) == "a");
  CHECK(search.summary().speedup.above(1.49));
}

TEST_CASE("a campaign in which everything crashes is stopped, with the trials that it leaves") {
  test::simulation sim;
  sim.crash = [](const state& s) {
    return s.hash() != 0 ? std::optional(failure{.signal = 11}) : std::nullopt;
  };
  campaign search{test::switches(test::numbered(90)), sim.options()};
  CHECK(requests_in(search, sim, remedy::stop).at(0).cost.trials == 60);
  CHECK(search.summary().notes.at(0) == "40 of the last 40 trials crashed, beyond max_crash_rate");
}

TEST_CASE("a job that never ends is a stall") {
  test::simulation sim;
  campaign search{test::switches({"a"}), sim.options()};
  REQUIRE(search.ask()->job);
  sim.now += 3000;
  CHECK(!search.ask()->done);
  sim.now += 1000;
  CHECK(search.ask()->done);
  CHECK(search.summary().note == "no job has ended for 4000 s, beyond stall_s");
}

TEST_CASE("a shortage pauses the campaign, and stops it if it lasts") {
  pleach::detail::machine_readings bad;
  SUBCASE("disk") { bad.free_disk_mb = 10; }
  SUBCASE("memory") { bad.free_memory_mb = 10; }
  SUBCASE("leftovers") { bad.leftover_processes = 50; }
  for (const double lasts_s : {70.0, 1e9}) {
    test::simulation sim;
    campaign search{test::switches({"a"}), sim.options(), machine_watch{[&] {
                      return sim.now < lasts_s ? bad : pleach::detail::machine_readings{};
                    }}};
    const auto pauses = requests_in(search, sim, remedy::pause);
    CHECK(pauses.size() == (lasts_s == 70 ? 3 : 10));
    CHECK(pauses.at(0).cost.seconds == 30);
    CHECK(search.summary().stop == (lasts_s == 70 ? stop_reason::exhausted : stop_reason::critic));
  }
}

TEST_CASE("the campaign passes over requests that make no sense") {
  struct confused {
    static std::vector<request> inspect(const situation& /*s*/) {
      return {{remedy::roll_back, "", {0}},
              {remedy::roll_back, "", {999}},
              {remedy::pause, "", {}, -1},
              {remedy::revive, "", {1}},
              {remedy::lift},
              {remedy::recheck}};
    }
  };
  test::simulation sim{{{"a", 2}}};
  campaign search{test::switches({"a", "b"}), sim.options(), confused{}};
  CHECK(test::winners(search, sim) == "a");
}
