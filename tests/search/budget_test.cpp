// What a campaign does about time: slow candidates, interruptions, and its own budget.
#include <atomic>
#include <limits>
#include <optional>
#include <set>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

/// The baseline takes a second, "fast" half of that, and "slow" a hundred times as long.
struct stoppable_program {
  double now = 0;
  double first_use_s = 0;  ///< What each changed state's first run takes on top.
  std::set<std::uint64_t> used{};

  sample measure(const state& s, std::uint64_t /*seed*/, deadline by) {
    const double figure = (s.has("slow") ? 100 : 1) * (s.has("fast") ? 0.5 : 1);
    const bool first_use = !s.actions().empty() && !used.contains(s.hash());
    const double needed = figure + (first_use ? first_use_s : 0);
    const double taken = std::min(needed, by.seconds.value_or(needed));
    now += taken;
    if (taken < needed) return {.wall_s = taken, .cut_off = true};
    used.insert(s.hash());
    return {.figure = figure, .origin = origin::modelled, .wall_s = taken};
  }

  campaign_options options() {
    return {.host = {.now = [this] { return now; }}};
  }
};

}  // namespace

TEST_CASE("a candidate that is a hundred times slower costs at most five runs of the baseline") {
  stoppable_program program;
  campaign search{test::switches({"slow", "fast"}), program.options()};
  const summary s = search.run(program).value();
  CHECK(s.speedup.value == doctest::Approx(2));
  CHECK(s.crashed == 0);
  const node& slow = search.tree()[1];
  CHECK(
      slow.diagnosis ==
      diagnosis{cause::slower, "cut off after 3 s, at least 3 times as long as the current state"});
  CHECK(slow.cost_s <= 5);
  CHECK(slow.speedup.value().below(0.34));
}

TEST_CASE("with a cutoff of 0, a slow candidate runs to its end") {
  stoppable_program program;
  campaign_options options = program.options();
  options.measurement.cutoff = 0;
  campaign search{test::switches({"slow"}), options};
  REQUIRE(search.run(program));
  CHECK(search.tree()[1].speedup.value().value == doctest::Approx(0.01));
}

TEST_CASE("where every new state is slow to start, the deadline grows until one gets through") {
  stoppable_program program{.first_use_s = 10};
  std::vector<std::string> keys = test::numbered(8);
  keys.emplace_back("fast");
  campaign search{test::switches(keys), program.options()};
  CHECK(test::winners(search, program) == "fast");
}

TEST_CASE(
    "an interruption gives the best state that has passed its test, and never a mere leader") {
  for (std::size_t runs = 4; runs < 120; runs += 5) {
    std::atomic<bool> cancel = false;
    test::simulation sim{{{"s1", 1.5}, {"s6", 1.2}}, 0.03};
    sim.twist = [&](double figure, const state& /*s*/, std::size_t run) {
      cancel = run >= runs;
      return figure;
    };
    campaign_options options = sim.options(runs);
    options.host.cancel = &cancel;
    campaign search{test::switches(test::numbered(10)), options};
    std::set<std::string> tested;
    search.observe([&](const events::told& e, const tree& t) {
      if (e.decision.outcome == outcome::kept && !e.result.pairs.empty())
        tested.insert(t[e.node].action().key);
    });
    const state best = search.run(sim).value().best.value();
    CAPTURE(runs);
    CHECK(best.actions().size() == tested.size());
    for (const action& a : best.actions()) CHECK(tested.contains(a.key));
    if (runs > 30) CHECK(best.has("s1"));
  }
}

TEST_CASE("the final measurement runs inside max_time_s, however long a run takes") {
  for (const double seconds_per_run : {0.5, 2.0, 6.0}) {
    test::simulation sim{{{"s2", 1.5}}, 0.02};
    sim.seconds_per_run = seconds_per_run;
    campaign_options options = sim.options();
    options.max_trials = std::numeric_limits<std::size_t>::max();
    options.max_time_s = 300;
    campaign search{test::switches(test::numbered(800)), options};
    const summary s = search.run(sim).value();
    CAPTURE(seconds_per_run);
    CHECK(s.stop == stop_reason::time);
    CHECK(s.speedup.above(1.3));
    CHECK(sim.now >= 285);
    // The test of a large gain may take one block of pairs more than was held back.
    CHECK(sim.now <= 300 + std::max(15.0, 5 * seconds_per_run));
  }
}
