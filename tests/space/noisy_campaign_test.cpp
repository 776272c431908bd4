// Default campaigns that pay for every run, on machines that mislead.
#include <pleach/detail/statistics.hpp>
#include <pleach/space/tuner.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

struct named_troubles {
  std::string name;
  test::troubles troubles;
};

std::vector<named_troubles> misleading_machines() {
  return {{"steady", {}},
          {"drifting", {.drift = 0.05}},
          {"spikes", {.spikes = 0.03}},
          {"a cold start", {.first = 1.6}},
          {"every state cold", {.cold = 1.6}},
          {"all", {.drift = 0.05, .spikes = 0.03, .first = 1.6}}};
}

tuner square() { return {"t", {{"x", integer_range{0, 15}}, {"y", integer_range{0, 15}}}}; }

space twenty_switches() {
  std::vector<parameter> all;
  for (const std::string& name : test::numbered(20)) all.push_back({name, {false, true}});
  return space(all);
}

/// The even switches gain 1% each and the odd ones cost as much.
int worth_of_switches(const state& s) {
  int worth = 0;
  for (int i = 0; i < 20; ++i) {
    const std::string name = "s" + std::to_string(i);
    const bool on = s.baseline().empty() ? s.has(name) : s[name].as<bool>();
    if (on) worth += i % 2 == 0 ? 1 : -1;
  }
  return worth;
}

/// In how many of 100 campaigns over six values of `x` the best is `right`.
int times_right(const test::machine::timing& time, test::troubles t, int right, double budget) {
  int count = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const summary s =
        test::machine(time, t, seed).search(tuner{"t", {{"x", integer_range{0, 5}}}}, budget);
    count += s.best && (*s.best)["x"] == right ? 1 : 0;
  }
  return count;
}

double three_is_faster(const state& s, random_source& /*random*/) { return s["x"] == 3 ? 0.9 : 1; }

}  // namespace

TEST_CASE("where no candidate is better, at most one campaign in fifty recommends a change" *
          doctest::test_suite("statistics")) {
  const std::size_t campaigns = test::campaigns(15);
  const auto flat = [](const state& /*any*/, random_source& /*random*/) { return 1.0; };
  std::uint64_t all = 0;
  for (const double budget : {50, 100, 200, 0}) {
    std::string each;
    for (const auto& [name, troubles] : misleading_machines()) {
      std::uint64_t fooled = 0;
      for (std::uint64_t seed = 0; seed < campaigns; ++seed) {
        test::machine m(flat, troubles, seed + detail::hash_text(name));
        fooled += test::recommends_a_change(m.search(square(), budget)) ? 1 : 0;
      }
      each += " " + name + " " + std::to_string(fooled) + ";";
      all += fooled;
    }
    MESSAGE("budget ", budget, ", of ", campaigns, ":", each);
  }
  CHECK(all <= 4 * misleading_machines().size() * campaigns / 50);
}

TEST_CASE("final intervals cover the truth, and a campaign keeps to its budget" *
          doctest::test_suite("statistics")) {
  const auto time = [](const state& s) {
    return 1 + (std::pow(s["x"] - 11, 2) + std::pow(s["y"] - 6, 2)) / 300;
  };
  for (const double budget : {50, 100, 200}) {
    double intervals = 0;
    double covered = 0;
    detail::moments cost;
    for (const auto& [name, troubles] : misleading_machines()) {
      for (std::uint64_t seed = 0; seed < 100; ++seed) {
        test::machine m([&](const state& s, random_source&) { return time(s); }, troubles,
                        seed + detail::hash_text(name));
        const summary s = m.search(square(), budget);
        cost.add(m.now / budget);
        if (!s.speedup.low) continue;
        const double truth = time(s.best->original()) / time(*s.best);
        intervals += 1;
        covered += s.speedup.above(truth) || s.speedup.below(truth) ? 0 : 1;
      }
    }
    MESSAGE("budget ", budget, ": ", covered, " of ", intervals, " cover; cost ", cost.mean);
    CHECK(intervals >= 500);
    CHECK(covered / intervals >= 0.92);
    CHECK(covered / intervals <= 0.98);
    CHECK(std::abs(cost.mean - 1) <= 0.05);
  }
}

TEST_CASE("twenty gains and losses of 1% are told apart under 2% noise, in 200 runs" *
          doctest::test_suite("statistics")) {
  const auto time = [](const state& s, random_source& /*random*/) {
    return std::pow(0.99, worth_of_switches(s));
  };
  const auto mean_worth = [&](const team& specialists) {
    detail::moments worth;
    for (std::uint64_t seed = 0; seed < 20; ++seed)
      worth.add(worth_of_switches(
          test::machine(time, {.noise = 0.02}, seed).search(specialists, 200).best.value()));
    return worth.mean;
  };
  const double as_a_space = mean_worth(tuner{"t", twenty_switches()});
  const double as_a_list = mean_worth(test::switches(test::numbered(20)));
  MESSAGE("of 10: ", as_a_space, " as a space, ", as_a_list, " as a list of proposals");
  CHECK(as_a_space >= 8.5);
  CHECK(as_a_list >= 5);
}

TEST_CASE("two switches that pay only together are found among twenty" *
          doctest::test_suite("statistics")) {
  const auto both = [](const state& s) { return s["s3"] == true && s["s14"] == true; };
  const auto time = [&](const state& s, random_source& /*random*/) {
    return both(s) ? 0.95 : s["s3"] == true || s["s14"] == true ? 1.02 : 1;
  };
  int found = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    test::machine noisy(time, {.noise = 0.02}, seed);
    if (both(noisy.search(tuner{"t", twenty_switches()}, 200).best.value())) ++found;
  }
  MESSAGE(found, " of 10");
  CHECK(found >= 7);
}

TEST_CASE("a benchmark that fails one run in twenty, or has two speeds, hides no gain of 10%" *
          doctest::test_suite("statistics")) {
  for (const double budget : {0, 200}) {
    for (const double noise : {0.0, 0.02}) {
      const int flaky = times_right(three_is_faster, {.noise = noise, .failures = 0.05}, 3, budget);
      const int two_speeds =
          times_right(three_is_faster, {.noise = noise, .slow_share = 0.5}, 3, budget);
      MESSAGE("budget ", budget, ", noise ", noise, ", of 100: flaky ", flaky, ", two speeds ",
              two_speeds);
      CHECK(flaky >= 90);
      CHECK(two_speeds >= 90);
    }
  }
}

TEST_CASE("a candidate that is 5% faster, but five times slower in one run of seven, is not kept" *
          doctest::test_suite("statistics")) {
  const auto time = [](const state& s, random_source& random) {
    return s["x"] != 3 ? 1 : random.chance(1.0 / 7) ? 4.75 : 0.95;
  };
  for (const double budget : {0, 200}) {
    for (const double noise : {0.0, 0.02}) {
      const int right = times_right(time, {.noise = noise}, 0, budget);
      MESSAGE("budget ", budget, ", noise ", noise, ": the baseline stays in ", right, " of 100");
      CHECK(right >= 90);
    }
  }
}

TEST_CASE("a machine that changes its speed and stays there hides no gain" *
          doctest::test_suite("statistics")) {
  const auto time = [](const state& s, random_source& /*random*/) {
    return (s.has("s4") ? 0.9 : 1) * (s.has("s14") ? 0.9 : 1) * (s.has("s34") ? 0.9 : 1);
  };
  for (const double step : {0.66, 1.15, 1.5}) {
    for (const double step_at : {3, 10, 30}) {
      for (const double noise : {0.0, 0.005, 0.03}) {
        const state best =
            test::machine(time, {.noise = noise, .step = step, .step_at = step_at}, 1)
                .search(test::switches(test::numbered(40)), 0)
                .best.value();
        INFO("a step of ", step, " at run ", step_at, ", noise ", noise);
        CHECK((best.has("s4") && best.has("s14") && best.has("s34")));
      }
    }
  }
}

TEST_CASE("a candidate that fails now and then on a sound machine is not kept" *
          doctest::test_suite("statistics")) {
  const auto time = [](const state& s, random_source& random) {
    return s["x"] != 3 ? 1 : random.chance(0.25) ? 0 : 0.95;
  };
  CHECK(times_right(time, {.noise = 0.02}, 0, 0) >= 95);
}

TEST_CASE("where noise hides the answer, the summary says how much it could hide") {
  const auto time = [](const state& s, random_source& /*random*/) { return s.has("a") ? 0.99 : 1; };
  const summary s =
      test::machine(time, {.noise = 0.2}, 1).search(test::switches({"a", "b", "c"}), 0);
  CHECK(!test::recommends_a_change(s));
  CHECK(s.noise == doctest::Approx(0.2).epsilon(0.05));
  CHECK(s.unseen_gain.value() > 0.1);
  CHECK_HAS(s.note, "could not have been seen");
}

TEST_CASE("four divisors of 4096 reach their optimum in 100 trials" *
          doctest::test_suite("statistics")) {
  std::vector<parameter> sizes;
  for (const std::string& name : test::numbered(4))
    sizes.emplace_back(name, integer_range{1, 4096});
  space divisors(sizes);
  for (const std::string& name : test::numbered(4)) divisors.require("4096 % " + name + " == 0");
  const auto time = [](const state& s) {
    double product = 1;
    for (int i = 0; i < 4; ++i)
      product *=
          1 + 0.03 * std::pow(std::log2(s["s" + std::to_string(i)].as<double>()) - (i + 1), 2);
    return product;
  };
  for (std::uint64_t seed = 0; seed < 5; ++seed)
    CHECK(campaign{tuner{"t", divisors}, {.seed = seed}}.run(time)->best_figure.value() < 1.02);
}

TEST_CASE("ten increasing integers are searched with no baseline given" *
          doctest::test_suite("statistics")) {
  const std::vector<std::string> names = test::numbered(10);
  std::vector<parameter> cuts;
  cuts.reserve(names.size());
  for (const std::string& name : names) cuts.emplace_back(name, integer_range{1, 64});
  space rising(cuts);
  std::vector<std::string> order = names;
  SUBCASE("as one chain") { rising.require(detail::join(order, " < ")); }
  SUBCASE("in pairs, and not in the order of the parameters") {
    random_source(1).shuffle(order);
    for (std::size_t i = 1; i < order.size(); ++i) rising.require(order[i - 1] + " < " + order[i]);
  }
  const auto time = [&](const state& s) {
    double sum = 1;
    for (std::size_t i = 0; i < order.size(); ++i)
      sum += std::pow(s[order[i]] - static_cast<double>(3 + 4 * i), 2) / 500;
    return sum;
  };
  const summary found = campaign{tuner{"t", rising}}.run(time).value();
  MESSAGE(found.baseline_figure.value(), " -> ", found.best_figure.value());
  CHECK(found.best_figure.value() < 1.1);
}
