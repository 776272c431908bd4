// Several tuners on one program, where each one's best depends on the others.
#include <cmath>
#include <pleach/space/tuner.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

/// A program of named parts, each with noise of its own.
struct parted_program {
  std::function<std::map<std::string, double>(const state&)> true_times;
  double noise = 0;
  random_source random{1};
  double now = 0;

  std::map<std::string, double> run(const state& s) {
    now += 1;
    std::map<std::string, double> times = true_times(s);
    for (auto& part : times) part.second *= std::exp(noise * random.normal());
    return times;
  }
  sample measure(const state& s) {
    double sum = 0;
    for (const auto& part : run(s)) sum += part.second;
    return {sum, origin::modelled};
  }
  pleach::profile profile(const state& s) {
    std::vector<bottleneck> parts;
    for (const auto& [name, time] : run(s)) parts.push_back({name, time});
    return pleach::profile(parts);
  }
};

}  // namespace

TEST_CASE("a change that pays only once another part is tuned again is kept together with that") {
  // The packed layout halves the GEMM, but attention then needs another block, or loses more.
  const auto times = [](const state& s) {
    const bool packed = s["layout"] == "packed";
    const double misfit = std::abs(s["block"] - (packed ? 5 : 0));
    return std::map<std::string, double>{{"gemm", packed ? 2 : 4},
                                         {"attention", 3 + misfit},
                                         {"norm", 1},
                                         {"copy", 1},
                                         {"sample", 1}};
  };
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    parted_program program{times, 0.005 * static_cast<double>(seed), random_source(seed)};
    campaign search{
        {tuner{"gemm", {{"layout", {"plain", "packed"}}}, {.bottlenecks = {"gemm"}}},
         tuner{"attention", {{"block", integer_range{0, 7}}}, {.bottlenecks = {"attention"}}}},
        {.seed = seed, .host = {.now = [&] { return program.now; }}}};
    const state best = search.run(program).value().best.value();
    CHECK(best["layout"] == "packed");
    CHECK(best["block"] == 5);
  }
}

TEST_CASE("a tuner tries its starts first, and completes them from the baseline") {
  const space square{{"x", integer_range{0, 30}}, {"y", integer_range{0, 30}}};
  const tuner_options options{.baseline = {{"x", 1}, {"y", 2}},
                              .start = {{{"x", 20}, {"y", 9}}, {{"y", 30}}}};
  campaign search{tuner{"t", square, options}, {.max_trials = 3}};
  REQUIRE(search.run([](const state& s) { return 100 - s["x"].as<double>(); }));
  CHECK(search.tree().state_of(1).settings().text() == "x=20 y=9");
  CHECK(search.tree().state_of(2).settings().text() == "x=1 y=30");

  campaign refused{tuner{"t", square, {.start = {{{"x", 31}}}}}};
  CHECK_HAS(test::problem(refused.ask()), "tuner 't': start 1: '31' is not a value of 'x'");
}

TEST_CASE("a lucky result is pulled towards its neighbours, until more runs bear it out") {
  space_search search(space{{"x", integer_range{0, 40}}});
  random_source random(1);
  for (int x = 0; x <= 40; ++x) {
    const double truth = 1 + x / 40.0;
    search.revise({{"x", x}}, x == 10 ? 1.45 : truth * std::exp(0.05 * random.normal()), 0.05);
  }
  CHECK(search.believed({{"x", 10}}).value().value < 1.42);
  search.revise({{"x", 10}}, 1.45, 0.005);
  CHECK(search.believed({{"x", 10}}).value().value > 1.44);
  search.tell({{"x", 10}}, 9);
  CHECK(search.believed({{"x", 10}}).value().value < 1.5);
}

TEST_CASE("a space whose first results tie keeps a share of the trials") {
  space_search search(space{{"x", integer_range{0, 99}}});
  for (int x = 0; x < 6; ++x) search.tell({{"x", x}}, 1);
  CHECK(search.expected_gain().value() > 0.001);
}
