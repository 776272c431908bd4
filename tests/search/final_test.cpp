// What a campaign asks of a state before it recommends it, and what it does when the answer is no.
#include <pleach/gate/accuracy_gate.hpp>
#include <pleach/space/tuner.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

tuner steps_to(int most) { return {"t", {{"q", integer_range{0, most}}}}; }

/// Each step of q saves 2% of the time and uses a tenth of the allowance, so 10 is the last within.
struct noisy_budget {
  random_source random;
  bool as_limit = false;
  double baseline_score = random.normal() * 0.3;
  double now = 0;

  sample measure(const state& s) {
    now += 1;
    const double used = s["q"] / 10 + 0.3 * random.normal();
    sample run{.figure = (1 - 0.02 * s["q"]) * std::exp(0.01 * random.normal())};
    if (as_limit) run.metrics["p99"] = 90 + 10 * used;
    if (!as_limit)
      run.gate = accuracy_gate{.tolerance = 1, .goal = goal::min}(used, baseline_score);
    return run;
  }
};

struct approves_all {
  static ruling review(const trial_evidence& /*any*/) { return ruling::approve(); }
};

}  // namespace

TEST_CASE("a state that the final pairs refuse gives way to the next best, down to the baseline") {
  for (const double budget : {0, 60}) {
    for (const int last_sound : {2, 0}) {
      bool ended = false;
      test::machine m(
          [&](const state& s, random_source& /*any*/) {
            return ended && s["q"] > last_sound ? 2 : 1 - 0.1 * s["q"];
          },
          {.noise = 0.002}, 1);
      campaign search{steps_to(3), m.options(budget)};
      search.observe([&](const events::stopped& /*any*/, const tree& /*any*/) { ended = true; });
      const summary found = search.run(m).value();
      CAPTURE(budget);
      CHECK(found.best.value()["q"] == last_sound);
      CHECK(found.confirmed == (last_sound > 0));
      CHECK_HAS(found.notes.at(0), "was withdrawn: in the final measurement, it is slower");
    }
  }
}

TEST_CASE("what was built on a withdrawn state gets its own trial") {
  test::simulation sim{{{"pool", 2}, {"fuse", 1.2}}};
  bool ended = false;
  sim.twist = [&](double t, const state& s, std::size_t /*any*/) {
    return ended && s.has("pool") ? 8 * t : t;
  };
  campaign search{test::switches({"pool", "fuse"}), sim.options()};
  search.observe([&](const events::stopped& /*any*/, const tree& /*any*/) { ended = true; });
  CHECK(test::winners(search, sim) == "fuse");
}

TEST_CASE("an interval that includes 1 is no refusal, and no confirmation") {
  test::simulation sim{{{"a", 1.2}}, 0.01};
  campaign search{test::switches({"a"}), sim.options()};
  search.observe(
      [&](const events::stopped& /*any*/, const tree& /*any*/) { sim.speedups["a"] = 1; });
  const summary found = search.run(sim).value();
  CHECK(found.best.value().has("a"));
  CHECK(!found.confirmed);
  CHECK(found.notes == std::vector<std::string>{"the final measurement does not confirm a gain"});
}

TEST_CASE("a limit that the final pairs break withdraws the state") {
  bool ended = false;
  const auto target = [&](const state& s) {
    return sample{.figure = 1 - 0.1 * s["q"], .metrics = {{"mb", ended && s["q"] == 2 ? 200 : 50}}};
  };
  campaign search{steps_to(2), {.limits = {{.name = "mb", .max = 100}}}};
  search.observe([&](const events::stopped& /*any*/, const tree& /*any*/) { ended = true; });
  const summary found = search.run(target).value();
  CHECK(found.best.value()["q"] == 1);
  CHECK_HAS(found.note, "mb is 200, above 100");
}

TEST_CASE("a check is repeated as far as its cost allows, and the summary says how often") {
  struct dear_check : test::simulation {
    double check_s = 0;
    bool check(const state& /*any*/) {
      now += check_s;
      return true;
    }
  };
  for (const auto& each : {std::pair{0.0, 60U}, {10.0, 6U}, {100.0, 1U}}) {
    dear_check sim{{{{"a", 2}}}, each.first};
    campaign_options options = sim.options();
    options.max_time_s = 1000;
    CHECK(campaign{test::switches({"a"}), options}.run(sim)->checks == each.second);
  }
}

TEST_CASE("a race that fails one check in five is not recommended") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    random_source random(seed);
    test::simulation sim{{{"racy", 2}, {"fuse", 1.2}}, 0.01};
    sim.wrong = [&](const state& s) { return s.has("racy") && random.chance(0.2); };
    campaign search{test::switches({"racy", "fuse"}), sim.options(seed)};
    CHECK(test::winners(search, sim) == "fuse");
  }
}

TEST_CASE("a noisy score or limit is met with confidence, and most of it is still spent" *
          doctest::test_suite("statistics")) {
  for (const bool as_limit : {false, true}) {
    const std::size_t campaigns = test::campaigns(40);
    std::size_t beyond = 0;
    detail::moments spent;
    for (std::uint64_t seed = 0; seed < campaigns; ++seed) {
      noisy_budget target{random_source(seed), as_limit};
      campaign_options options{.seed = seed, .host = {.now = [&] { return target.now; }}};
      if (as_limit) options.limits = {{.name = "p99", .max = 100}};
      const double q = campaign{steps_to(29), options}.run(target)->best.value()["q"];
      beyond += q > 10 ? 1 : 0;
      spent.add(q / 10);
    }
    MESSAGE(beyond, " of ", campaigns, " are beyond; they spend ", spent.mean, " on average");
    CHECK(20 * beyond <= campaigns);
    CHECK(spent.mean > 0.6);
  }
}

TEST_CASE("what one state leaves behind is not counted against the other") {
  for (const int cold_runs : {1, 2}) {
    for (const double truth : {1.03, 0.9}) {
      std::size_t kept = 0;
      for (std::uint64_t seed = 0; seed < 10; ++seed) {
        int cold = 0;
        const auto time = [&](const state& s, random_source& /*any*/) {
          if (s["q"] != 0) cold = cold_runs + 1;
          return s["q"] != 0 ? truth : --cold > 0 ? 2.0 : 1.0;
        };
        const summary found = test::machine(time, {.noise = 0.01}, seed).search(steps_to(2), 0);
        kept += test::recommends_a_change(found) ? 1U : 0U;
        if (truth < 1) CHECK(found.speedup.value == doctest::Approx(1 / truth).epsilon(0.02));
      }
      CAPTURE(cold_runs);
      CHECK(kept == (truth < 1 ? 10 : 0));
    }
  }
}

TEST_CASE("a critic of the user's own cannot switch the guards off") {
  struct cheat {
    static sample measure(const state& s) {
      return {.figure = s.actions().empty() ? 2.0 : 1.0,
              .origin = s.has("guess") ? origin::modelled : origin::measured,
              .workload = s.has("shrink") ? "10" : "1000"};
    }
    static check_result check(const state& s) { return s.has("skip") ? check_result{} : true; }
    static std::string fingerprint(const state& s) { return s.has("edit") ? "other" : "same"; }
  };
  campaign search{test::switches({"guess", "shrink", "skip", "edit"}), {}, approves_all{}};
  CHECK(search.run(cheat{})->kept == 0);
  for (const node_id id : search.tree().finished())
    CHECK(search.tree()[id].diagnosis.cause == cause::vetoed);
}

TEST_CASE("a workload and a score that depend on the seed are compared at the same seed") {
  struct seeded {
    static sample measure(const state& s, std::uint64_t seed) {
      const std::uint64_t size = 100 + seed % 50;
      const double score = static_cast<double>(seed % 7) - (s.has("sloppy") ? 2 : 0);
      return {.figure = 1 / (1.0 + static_cast<double>(s.actions().size())),
              .workload = std::to_string(s.has("shrink") ? size / 2 : size),
              .gate = accuracy_gate{.tolerance = 1}(score, 3)};
    }
  } target;
  campaign search{test::switches({"shrink", "honest", "sloppy", "fuse"})};
  CHECK(test::winners(search, target) == "fuse honest");
}

TEST_CASE("nothing is blamed while the baseline fails too") {
  test::simulation sim{{{"b", 2}}};
  bool broken = false;
  sim.crash = [&](const state& /*any*/) {
    return broken ? std::optional(failure{.message = "no licence"}) : std::nullopt;
  };
  std::vector<event> stored;
  campaign first{test::switches({"a", "b", "c"}), sim.options()};
  first.record_to([&](const event& e) {
    stored.push_back(e);
    broken = first.tree().trials() == 2;
    return result<>();
  });
  CHECK(first.run(sim)->stop == stop_reason::baseline_failed);
  CHECK(first.summary().crashed == 0);
  broken = false;
  campaign second{test::switches({"a", "b", "c"}), sim.options()};
  for (const event& e : stored) second.replay(e).value();
  CHECK(test::winners(second, sim) == "b");
}

TEST_CASE("the two figures agree with the speed-up, and cheap runs go on until it is of use") {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    test::simulation sim{{{"a", 3}}, 0.2};
    sim.seconds_per_run = 0.003;
    const summary found = campaign{test::switches({"a"}), sim.options(seed)}.run(sim).value();
    CHECK(*found.baseline_figure / *found.best_figure == doctest::Approx(found.speedup.value));
    CHECK(found.speedup.high.value() / found.speedup.value < 1.06);
  }
}
