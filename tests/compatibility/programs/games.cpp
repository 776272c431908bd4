// Attribution: exact indices, intervals, estimators, and their text and plots.
#include <cstddef>
#include <optional>
#include <pleach/attribution/exact.hpp>
#include <pleach/attribution/game_sampler.hpp>
#include <pleach/estimate/regression.hpp>
#include <pleach/report/attribution_plots.hpp>
#include <pleach/report/attribution_text.hpp>
#include <string>
#include <vector>

#include "tests/compatibility/support.hpp"

namespace compatibility {
namespace {

/// Player 0 gives 1 alone, and players 0, 1 and 2 give 4 more together.
double worth_of(pleach::coalition members) {
  const double alone = pleach::has_player(members, 0) ? 1 : 0;
  const bool together = (members & pleach::everyone(3)) == pleach::everyone(3);
  return alone + (together ? 4 : 0);
}

std::vector<std::string> player_names() { return {"debugger", "analyzer", "profiler"}; }

pleach::observed_game three_units() {
  pleach::observed_game game{.players = player_names(), .observations = {}};
  for (std::size_t unit = 0; unit < 3; ++unit) {
    const double scale = 0.5 + 0.5 * static_cast<double>(unit);
    for (pleach::coalition s = 0; s <= pleach::everyone(3); ++s) {
      game.observations.push_back(
          pleach::observation{.members = s, .value = scale * worth_of(s), .unit = unit});
    }
  }
  return game;
}

TEST_CASE("exact indices are as worked by hand") {
  const std::vector<double> table = pleach::tabulate(3, worth_of).value();
  const pleach::indices banzhaf = pleach::banzhaf(table).value();
  CHECK(banzhaf.players() == 3);
  CHECK(banzhaf.value(0) == doctest::Approx(2));
  CHECK(banzhaf.pair(0, 1) == doctest::Approx(2));
  CHECK(pleach::shapley(table)->value(1) == doctest::Approx(4.0 / 3));
  CHECK(pleach::sigma(table)->pair(0, 1) == doctest::Approx(0));
  CHECK(pleach::mobius(table)->back() == doctest::Approx(4));
  CHECK(pleach::coalition_text(pleach::only(0) | pleach::only(2), player_names()) ==
        "debugger+profiler");
  static_assert(pleach::max_players >= 64);
  static_assert(pleach::max_exact_players >= 30);
}

TEST_CASE("observations give terms with intervals") {
  const pleach::attribution_options options{.simultaneous = true, .games = 2, .mobius_order = 3};
  const pleach::attribution a = pleach::attribute(three_units(), options).value();
  CHECK(a.players == player_names());
  CHECK(a.method == pleach::attribution_method::exact);
  CHECK(a.coalitions == 8);
  const pleach::term first = a.banzhaf.at(0);
  CHECK(first.value().value == doctest::Approx(2));
  CHECK(first.value().low.value() < first.value().high.value());
  CHECK(a.shapley.at(1).value().value == doctest::Approx(4.0 / 3));
  CHECK(pleach::more_units_for(first.value(), a.units, 0.1).value() > 0);

  const pleach::pair_terms& pair = a.pair(1, 0);
  CHECK(a.pairs.size() == 3);
  CHECK(pair.i < pair.j);
  CHECK(pair.sigma.value().value == doctest::Approx(0));
  CHECK(pair.banzhaf_interaction.value().value == doctest::Approx(2));
  CHECK(pair.shapley_interaction.value().value == doctest::Approx(2));
  const pleach::mobius_term& highest = a.mobius.back();
  CHECK(highest.members == pleach::everyone(3));
  CHECK(highest.coefficient.value == doctest::Approx(4));
}

TEST_CASE("a sampler estimates a large game") {
  std::vector<std::string> names(12);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i);
  const pleach::game_sampler_options options{
      .budget = 600, .width = 0.01, .pairs_too = true, .seed = 1, .report = {}};
  const pleach::regression estimator{.max_interactions = 20, .shrink = false};
  static_assert(pleach::game_estimator<pleach::regression>);
  pleach::game_sampler<pleach::regression> sampler(names, options, estimator);
  const pleach::attribution a = sampler.run(worth_of).value();
  CHECK(a.method == pleach::attribution_method::estimated);
  CHECK(a.banzhaf.at(0).value().value == doctest::Approx(2).epsilon(0.2));
}

TEST_CASE("a sampler works by ask and tell") {
  pleach::game_sampler<pleach::sample_reuse> sampler(player_names());
  while (const std::optional<pleach::coalition> next = sampler.ask()) {
    sampler.tell(*next, worth_of(*next)).value();
    sampler.tell(*next, std::vector<double>{99}).value();  // a second telling changes nothing
  }
  CHECK(sampler.done());
  CHECK(sampler.attribution()->banzhaf.at(0).value().value == doctest::Approx(2));
}

TEST_CASE("an attribution has text, a table and plots") {
  const pleach::attribution a =
      pleach::attribute(three_units(), {}, pleach::sample_reuse{}).value();
  const std::vector<pleach::attribution> games{a, a};
  const std::vector<std::string> groups{"early", "late"};
  CHECK(contains(pleach::attribution_text(a, 3), "debugger"));
  CHECK(contains(pleach::attribution_csv(games, groups), "late"));
  CHECK(contains(pleach::banzhaf_svg(a, "early"), "<svg"));
  CHECK(contains(pleach::pairs_svg(a, "early"), "<svg"));
  CHECK(contains(pleach::groups_svg(games, groups), "<svg"));
}

}  // namespace
}  // namespace compatibility
