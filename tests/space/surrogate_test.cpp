#include <cmath>
#include <pleach/space/space_search.hpp>
#include <pleach/space/tuner.hpp>
#include <span>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

namespace own_surrogate {
namespace {

using namespace pleach;

/// It knows where the needle is, which no results would tell.
struct oracle {
  static std::vector<forecast> predict(std::span<const tried_point> /*tried*/,
                                       std::span<const configuration> candidates) {
    std::vector<forecast> all;
    for (const configuration& c : candidates)
      all.push_back({.level = c["x"] == 777 ? 1.0 : -1.0, .deviation = 0.1});
    return all;
  }
};

space haystack() { return {{"x", integer_range{.min = 0, .max = 1999}}}; }

TEST_CASE("a surrogate decides what a search of a space asks for") {
  const auto finds = [](const surrogate& model) {
    space_search search(haystack(), {}, model);
    for (std::uint64_t step = 0; step < 20; ++step) {
      const configuration next = search.ask(step).value();
      if (next["x"] == 777) return true;
      search.tell(next, 1 + 0.01 * std::sin(next["x"].as<double>()));
    }
    return false;
  };
  CHECK(finds(oracle{}));
  CHECK(!finds(surrogate{}));
}

TEST_CASE("a tuner's surrogate leads a campaign") {
  test::simulation sim{.twist = [](double figure, const state& s, std::size_t /*run*/) {
    return s["x"] == 777 ? figure / 2 : figure;
  }};
  campaign_options options = sim.options();
  options.max_trials = 20;
  campaign search{tuner{"needle", haystack(), {.surrogate = oracle{}}}, options};
  CHECK(search.run(sim)->best.value()["x"] == 777);
}

}  // namespace
}  // namespace own_surrogate
