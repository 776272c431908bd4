// Tables that lack some coalitions, or in which some units do.
#include <Eigen/Dense>
#include <cmath>
#include <pleach/attribution/regression.hpp>
#include <pleach/attribution/sample_reuse.hpp>
#include <pleach/detail/statistics.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/games.hpp"

namespace {

/// Player 0 has the Banzhaf value 0.15, and adds 0.2 to all the others.
double with_one_pair(pleach::coalition s) {
  const auto in = [&](std::size_t i) { return pleach::has_player(s, i) ? 1.0 : 0.0; };
  return 0.1 * in(0) + 0.1 * in(0) * in(1) + 0.05 * in(2);
}

/// The units differ five times as much as the noise. Each row is missing with a chance of 1 in 10.
pleach::observed_game with_gaps(std::size_t players, std::size_t units, bool whole_coalitions,
                                pleach::random_source& random) {
  pleach::observed_game game{test::player_names(players)};
  std::vector<double> levels(units);
  for (double& level : levels) level = 0.5 * random.normal();
  for (pleach::coalition s = 0; s <= pleach::detail::everyone(players); ++s) {
    if (whole_coalitions && random.below(10) == 0) continue;
    for (std::size_t u = 0; u < units; ++u) {
      if (whole_coalitions || random.below(10) != 0)
        game.observations.push_back({s, with_one_pair(s) + levels[u] + 0.1 * random.normal(), u});
    }
  }
  return game;
}

/// Of player 0's interval, by ordinary least squares with every unit, player and pair.
double least_squares_width(const pleach::observed_game& game, std::size_t units) {
  const std::size_t n = game.players.size();
  Eigen::MatrixXd x = Eigen::MatrixXd::Zero(std::ssize(game.observations),
                                            static_cast<Eigen::Index>(n * (n + 1) / 2 + units));
  Eigen::VectorXd y(x.rows());
  for (Eigen::Index row = 0; row < x.rows(); ++row) {
    const pleach::observed_game::observation& o = game.observations[static_cast<std::size_t>(row)];
    const auto sign = [&](std::size_t i) { return pleach::has_player(o.members, i) ? 1.0 : -1.0; };
    Eigen::Index column = 0;
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = i; j < n; ++j) x(row, column++) = i == j ? sign(i) : sign(i) * sign(j);
    }
    x(row, column + static_cast<Eigen::Index>(o.unit.value())) = 1;
    y[row] = o.value;
  }
  const Eigen::LLT<Eigen::MatrixXd> normal(x.transpose() * x);
  const double variance = (y - x * normal.solve(x.transpose() * y)).squaredNorm() /
                          static_cast<double>(x.rows() - x.cols());
  const Eigen::VectorXd first = normal.solve(Eigen::VectorXd::Unit(x.cols(), 0));
  return 2 * 1.96 * 2 * std::sqrt(variance * first[0]);  // a value is twice its coefficient
}

}  // namespace

TEST_CASE("leaving each player out in turn gives no Banzhaf value, and says what it does give") {
  for (const std::size_t players : {3U, 4U, 8U, 20U}) {
    const pleach::coalition all = pleach::detail::everyone(players);
    pleach::observed_game game{test::player_names(players), {{all, with_one_pair(all)}}};
    for (std::size_t i = 0; i < players; ++i) {
      const pleach::coalition rest = all & ~pleach::detail::only(i);
      game.observations.push_back({rest, with_one_pair(rest)});
    }
    for (const auto& found : {attribute(game), attribute(game, {}, pleach::sample_reuse{})}) {
      CHECK_FALSE(found->banzhaf[0].has_value());
      REQUIRE(found->warnings.size() == 2);
      CHECK_HAS(found->warnings[1], "'p0' 0.2,");
    }
  }
}

TEST_CASE("each player alone and each left out give the values, if no three interact") {
  constexpr std::size_t players = 4;
  pleach::observed_game game{test::player_names(players)};
  for (pleach::coalition s = 0; s <= pleach::detail::everyone(players); ++s) {
    if (std::popcount(s) != 2) game.observations.push_back({s, with_one_pair(s)});
  }
  CHECK(attribute(game)->banzhaf[0].value().value == doctest::Approx(0.15).epsilon(0.05));
}

TEST_CASE("small coalitions alone give the right values under an assumption that is named") {
  constexpr std::size_t players = 10;
  pleach::observed_game game{test::player_names(players)};
  for (pleach::coalition s = 0; s <= pleach::detail::everyone(players); ++s) {
    if (std::popcount(s) <= 2) game.observations.push_back({s, with_one_pair(s)});
  }
  const pleach::attribution found = attribute(game).value();
  CHECK(found.assumes == pleach::attribution::assumption::no_triples);
  CHECK(found.banzhaf[0].value().value == doctest::Approx(0.15).epsilon(1e-4));
  CHECK(found.pair(0, 1).banzhaf_interaction.value().value == doctest::Approx(0.1).epsilon(1e-4));
}

TEST_CASE("with a tenth missing, intervals hold and are about as narrow as least squares'" *
          doctest::test_suite("statistics")) {
  constexpr int games = 300;
  constexpr std::size_t units = 12;
  pleach::random_source random(1);
  for (const bool whole_coalitions : {false, true}) {
    for (const std::size_t players : {4U, 6U}) {
      pleach::detail::moments ratio;
      pleach::detail::moments covered;
      for (int i = 0; i < games; ++i) {
        const pleach::observed_game game = with_gaps(players, units, whole_coalitions, random);
        const std::optional<pleach::estimate> value = attribute(game)->banzhaf[0];
        const double plain = least_squares_width(game, units);
        if (!value || !std::isfinite(plain)) continue;  // too many coalitions went
        ratio.add((value->high.value() - value->low.value()) / plain);
        covered.add(test::covers(value, 0.15) ? 1 : 0);
      }
      MESSAGE(players, " players, ", std::string(whole_coalitions ? "coalitions" : "rows"),
              " missing: width ", ratio.mean, ", coverage ", covered.mean, " of ", covered.count);
      CHECK(covered.count > 0.95 * games);
      CHECK(ratio.mean < 1.25);
      CHECK(covered.mean > 0.92);
    }
  }
}

TEST_CASE("where three players do interact, the misfit widens the intervals" *
          doctest::test_suite("statistics")) {
  pleach::random_source random(2);
  for (const std::size_t players : {4U, 6U}) {
    pleach::detail::moments covered;
    for (int i = 0; i < 300; ++i) {
      pleach::observed_game game = with_gaps(players, 12, /*whole_coalitions=*/true, random);
      for (pleach::observed_game::observation& o : game.observations)
        o.value += (o.members & 7U) == 7 ? 0.4 : 0;
      if (const std::optional<pleach::estimate> value = attribute(game)->banzhaf[0])
        covered.add(test::covers(value, 0.25) ? 1 : 0);
    }
    MESSAGE(players, " players, with a triple: coverage ", covered.mean);
    CHECK(covered.mean > 0.9);
  }
}

TEST_CASE("the interval of a difference of shares stays within what shares can differ by") {
  pleach::observed_game game{test::player_names(1)};
  for (std::size_t unit = 0; unit < 3; ++unit)
    game.observations.insert(game.observations.end(),
                             {{0, 0, unit}, {1, unit == 0 ? 0.0 : 1.0, unit}});
  const pleach::estimate value = attribute(game)->banzhaf[0].value();
  CHECK(value.value == doctest::Approx(2.0 / 3));
  CHECK(value.high == 1);
  CHECK(value.low >= -1);
}
