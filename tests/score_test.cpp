#include <array>
#include <cmath>
#include <pleach/core/random.hpp>
#include <pleach/score.hpp>
#include <stdexcept>
#include <vector>

#include "tests/support/doctest.hpp"

using namespace pleach;

TEST_CASE("the heuristic gives the worked example at compile time") {
  constexpr action_estimate a{.gain = 12, .cost = 4, .accuracy_risk = 0.15, .crash_risk = 0.05};
  constexpr search_context c{.urgency = 1.3, .total_trials = 20, .category_trials = 3};
  constexpr double h = ucb_heuristic{.exploration = 0.6}(a, c);
  CHECK(h == doctest::Approx(3.668495).epsilon(1e-6));
  constexpr double printed = printed_heuristic{}(a, c);
  CHECK(printed == doctest::Approx(12 / (4 * 0.85 * 0.95 * 1.3) + 0.6 * std::log(20.0) / 4));
}

TEST_CASE("the heuristic agrees with <cmath> over twelve orders of magnitude") {
  random_source random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto total = static_cast<std::size_t>(std::pow(1e12, random.uniform()));
    const std::size_t tried = random.below(total + 1);
    const double expected = std::sqrt(std::log(std::max(2.0, static_cast<double>(total))) /
                                      static_cast<double>(1 + tried));
    REQUIRE(ucb_heuristic{1}({}, {1, total, tried}) / expected ==
            doctest::Approx(1).epsilon(1e-14));
  }
}

TEST_CASE("risk lowers the default score and raises the printed one") {
  const action_estimate safe{1, 1, 0, 0};
  const action_estimate risky{1, 1, 0.5, 0.5};
  CHECK(ucb_heuristic{}(risky, {}) < ucb_heuristic{}(safe, {}));
  CHECK(printed_heuristic{}(risky, {}) > printed_heuristic{}(safe, {}));
}

TEST_CASE("a free action and a certain failure have finite scores") {
  CHECK(std::isfinite(ucb_heuristic{}({1, 0, 0, 0}, {})));
  CHECK(std::isfinite(printed_heuristic{}({1, 1, 1, 1}, {})));
  CHECK(ucb_heuristic{0}({0, 0, 1, 0}, {}) == 0);
}

TEST_CASE("a span is scored in one call, and the first of equals wins") {
  static constexpr std::array<score_terms, 3> all{{{{1, 2}}, {{3, 1}}, {{6, 2}}}};
  static_assert(score_all(ucb_heuristic{}, all) == 1);
  std::array<double, 3> scores{};
  CHECK(score_all(ucb_heuristic{0}, all, scores) == 1);
  CHECK(scores == std::array{0.5, 3.0, 3.0});
  CHECK(!score_all(ucb_heuristic{}, {}));
}

TEST_CASE("urgency runs from 1 to 2") {
  CHECK(urgency_for_gap(-5) == 1);
  CHECK(urgency_for_gap(30) == 1.3);
  CHECK(urgency_for_gap(250) == 2);
}

TEST_CASE("a ranking does not depend on the units of gain and cost, and NaN comes last") {
  for (const double unit : {1e-3, 1.0, 1e4}) {
    const std::vector<pleach::score_terms> ideas{{{.gain = std::nan("")}, {1, 9, 0}},
                                                 {{.gain = 0.01, .cost = 90 * unit}, {1, 9, 0}},
                                                 {{.gain = 0.2, .cost = 30 * unit}, {1, 9, 6}},
                                                 {{.gain = 0.2, .cost = 30 * unit}, {1, 9, 6}}};
    CHECK(pleach::ranking(ideas) == std::vector<std::size_t>{2, 3, 1, 0});
  }
}

TEST_CASE("a ranking refuses a free action, and takes rewards from any zero") {
  const auto arms = [](double zero, double first_cost) {
    return std::vector<score_terms>{{{.gain = zero + 1, .cost = first_cost}, {1, 40, 0}},
                                    {{.gain = zero + 9}, {1, 40, 30}},
                                    {{.gain = zero + 7}, {1, 40, 2}}};
  };
  CHECK_THROWS_WITH(static_cast<void>(ranking(arms(0, 0))), "ranking: every cost must be positive");
  for (const double zero : {-100.0, 1e4}) CHECK(ranking(arms(zero, 1)) == ranking(arms(0, 1)));
}
