// The manual's code for games. It is apart so that it compiles beside the estimators' tests.
#include <pleach/attribution/exact.hpp>
#include <pleach/attribution/game_sampler.hpp>
#include <pleach/attribution/regression.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"

TEST_CASE("the manual's games give their values") {
  const auto worth = [](pleach::coalition s) {
    return 0.2 + 0.3 * pleach::has_player(s, 0) + (s == 0b111 ? 0.4 : 0);
  };
  const auto table = pleach::tabulate(3, worth).value();     // at most 30 players
  const pleach::indices b = pleach::banzhaf(table).value();  // b.value(i), b.pair(i, j)
  CHECK(b.value(0) == doctest::Approx(0.4));

  const std::vector<std::string> names{"debugger", "analyzer", "profiler"};
  pleach::game_sampler<pleach::regression> sampler(names, {.budget = 2000, .width = 0.01});
  const pleach::attribution a = sampler.run(worth).value();
  CHECK(a.banzhaf[1]->value == doctest::Approx(0.1));
}
