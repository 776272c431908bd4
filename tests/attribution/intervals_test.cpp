#include <pleach/attribution/sample_reuse.hpp>
#include <pleach/detail/text.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/games.hpp"

using namespace pleach;

namespace {

attribution of(const observed_game& game, const pleach::detail::attribution_options& options = {}) {
  return *attribute(game, options, sample_reuse{});
}

double width_of(const std::optional<pleach::estimate>& t) {
  return t.value().high.value() - t.value().low.value();
}

/// Pass or fail for each unit and coalition. A unit's outcomes depend on each other: each is drawn
/// with the unit's own luck with probability `dependence`. `present` is the part of them observed.
observed_game planted_study(const std::vector<double>& rates, std::size_t units, double dependence,
                            double present, random_source& random) {
  observed_game game{test::player_names(3)};
  for (std::size_t unit = 0; unit < units; ++unit) {
    const double luck = random.uniform();
    for (coalition c = 0; c < rates.size(); ++c) {
      const double draw = random.chance(dependence) ? luck : random.uniform();
      if (unit < 2 || random.chance(present))
        game.observations.push_back({c, draw < rates[c] ? 1.0 : 0.0, unit});
    }
  }
  return game;
}

/// For banzhaf, shapley, sigma, banzhaf_interaction and the three-way Möbius coefficient.
std::array<double, 5> coverage(std::size_t units, double dependence, double present = 1,
                               std::optional<double> one_rate = {}) {
  constexpr int studies = 2000;
  random_source random(units);
  std::array<double, 5> covered{};
  for (int study = 0; study < studies; ++study) {
    const auto rates = *tabulate(
        3, [&](coalition /*c*/) { return one_rate.value_or(0.1 + 0.8 * random.uniform()); });
    const attribution a =
        of(planted_study(rates, units, dependence, present, random), {.mobius_order = 3});
    for (std::size_t i = 0; i < 3; ++i) {
      const attribution::pair_terms& p = a.pairs[i];
      const std::array hits{test::covers(a.banzhaf[i], banzhaf(rates)->value(i)),
                            test::covers(a.shapley[i], shapley(rates)->value(i)),
                            test::covers(p.sigma, sigma(rates)->pair(p.i, p.j)),
                            test::covers(p.banzhaf_interaction, banzhaf(rates)->pair(p.i, p.j)),
                            test::covers(a.mobius.back().coefficient, mobius(rates)->back())};
      for (std::size_t k = 0; k < hits.size(); ++k) covered[k] += hits[k] ? 100.0 / studies / 3 : 0;
    }
  }
  return covered;
}

}  // namespace

TEST_CASE("95% intervals cover the truth in 93 to 97% of planted studies with 30 units" *
          doctest::test_suite("statistics")) {
  const auto report = [](const std::string& what, const std::array<double, 5>& covered,
                         double most) {
    std::string line = what + ":";
    for (const double percent : covered) {
      line += " " + detail::short_text(percent);
      CHECK(percent >= 93);
      CHECK(percent <= most);
    }
    MESSAGE(line);
  };
  report("30 units, independent", coverage(30, 0), 97);
  report("30 units, dependent", coverage(30, 0.7), 97);
  report("30 units, dependent, a fifth missing", coverage(30, 0.7, 0.8), 97);
  report("30 units, every rate 0.1", coverage(30, 0, 1, 0.1), 97);
  report("30 units, every rate 0.9", coverage(30, 0, 1, 0.9), 97);
  report("10 units, dependent", coverage(10, 0.7), 100);
  report("5 units, dependent", coverage(5, 0.7), 100);
}

TEST_CASE("with whole units, the interval is the t interval of their own indices") {
  // The units differ by hundreds; what the player adds to them is 1, 2 and 6.
  const observed_game game{
      {"a"}, {{0, 100, 7}, {1, 101, 7}, {0, 500, 8}, {1, 502, 8}, {0, 900, 9}, {1, 906, 9}}};
  const std::optional<pleach::estimate> t = of(game).banzhaf[0];
  CHECK(t.value().value == doctest::Approx(3));
  CHECK(width_of(t) == doctest::Approx(2 * 4.302653 * std::sqrt(7.0 / 3)));
}

TEST_CASE("with no units, it is Welch's interval") {
  const observed_game game{{"a"}, {{0, 1}, {0, 2}, {0, 3}, {1, 11}, {1, 12}, {1, 13}}};
  CHECK(width_of(of(game).banzhaf[0]) == doctest::Approx(2 * 2.776445 * std::sqrt(2.0 / 3)));
}

TEST_CASE("copies of a unit's rows add no certainty, and one unit gives no interval") {
  random_source random(3);
  observed_game game = planted_study(std::vector(8, 0.5), 12, 0.5, 1, random);
  const double before = width_of(of(game).banzhaf[1]);
  const auto rows = game.observations;
  game.observations.insert(game.observations.end(), rows.begin(), rows.end());
  random.shuffle(game.observations);
  CHECK(width_of(of(game).banzhaf[1]) == doctest::Approx(before));
  for (observed_game::observation& o : game.observations) o.unit = 0;
  CHECK(!of(game).banzhaf[1].value().low);
  CHECK(!of(test::observed_once({0, 1, 2, 4})).pairs[0].sigma.value().low);
}

TEST_CASE("pass or fail data that do not vary never give an interval of zero width") {
  for (const bool with_units : {true, false}) {
    for (const coalition decisive : {0U, 1U}) {
      observed_game game{test::player_names(3)};
      for (std::size_t unit = 0; unit < 30; ++unit) {
        for (coalition c = 0; c < 8; ++c)
          game.observations.push_back({c, (c & decisive) != 0 ? 1.0 : 0.0,
                                       with_units ? std::optional(unit) : std::nullopt});
      }
      const attribution a = of(game, {.mobius_order = 3});
      for (const std::optional<pleach::estimate>& t :
           {a.banzhaf[0], a.shapley[2], a.pairs[0].sigma, a.pairs[1].banzhaf_interaction,
            a.pairs[2].shapley_interaction,
            std::optional<pleach::estimate>(a.mobius.back().coefficient)}) {
        CHECK(t->value - t->low.value() > 0.025);  // above, a value of 1 has no room
      }
    }
  }
}

TEST_CASE("simultaneous intervals hold together" * doctest::test_suite("statistics")) {
  random_source random(4);
  std::array<int, 2> fooled{};
  for (int study = 0; study < 1000; ++study) {
    observed_game game{test::player_names(5)};
    for (std::size_t row = 0; row < 320; ++row)
      game.observations.push_back({row % 32, random.normal(), row / 32});
    for (const bool simultaneous : {false, true}) {
      const auto pairs = of(game, {.simultaneous = simultaneous}).pairs;
      fooled[simultaneous ? 1 : 0] += std::all_of(pairs.begin(), pairs.end(),
                                                  [](const attribution::pair_terms& p) {
                                                    return test::covers(p.banzhaf_interaction, 0);
                                                  })
                                          ? 0
                                          : 1;
    }
  }
  CHECK(fooled[0] > 300);
  CHECK(fooled[1] < 65);
}

TEST_CASE("the units that a width takes follow the t distribution") {
  const estimate wide{0, -2.262157 / std::sqrt(10.0),
                      2.262157 / std::sqrt(10.0)};  // ten units of deviation 1
  CHECK(more_units_for(wide, 10, 0.5) == 54);       // 64 in all, by the usual tables
  CHECK(more_units_for(wide, 10, 2) == 0);
  CHECK(!more_units_for({0}, 10, 0.5));
}

TEST_CASE("a pair is the same in either order, and a bad game is refused") {
  random_source random(5);
  const attribution a = of(test::observed_once(test::random_game(5, random)));
  for (const attribution::pair_terms& p : a.pairs)
    CHECK((&a.pair(p.j, p.i) == &p && &a.pair(p.i, p.j) == &p));
  const auto problem = [](const observed_game& game) {
    return test::problem(attribute(game, {}, sample_reuse{}));
  };
  CHECK_HAS(problem({{"a"}}), "no observations");
  CHECK_HAS(problem({{"a"}, {{2, 1}}}), "a player that the game does not");
  CHECK_HAS(problem({{"a"}, {{0, 1, 1}, {1, 1}}}), "some have none");
}
