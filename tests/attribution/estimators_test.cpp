#include <mutex>
#include <numeric>
#include <pleach/attribution/detail/sampled_term.hpp>
#include <pleach/attribution/game_sampler.hpp>
#include <pleach/attribution/intervals/cells.hpp>
#include <pleach/attribution/regression.hpp>
#include <pleach/io/tables/game_table.hpp>
#include <thread>

#include "tests/support/doctest.hpp"
#include "tests/support/games.hpp"

using namespace pleach;

namespace {

/// Player i is worth (i - 2) / 10; 0 and 1 give 0.5 more together, and 3, 4 and 5 give 0.4.
double planted_worth(coalition c) {
  double worth = ((c & 0b11U) == 0b11U ? 0.5 : 0) + ((c & 0b111000U) == 0b111000U ? 0.4 : 0);
  for (std::size_t i = 0; i < pleach::detail::max_players; ++i)
    worth += has_player(c, i) ? (static_cast<double>(i) - 2) / 10 : 0;
  return worth;
}

double planted_value(std::size_t i) {
  return (static_cast<double>(i) - 2) / 10 + (i < 2 ? 0.25 : i >= 3 && i < 6 ? 0.1 : 0);
}

template <class Estimator>
Estimator quick() {
  if constexpr (std::is_same_v<Estimator, regression>) return {.max_interactions = 20};
  return {};
}

}  // namespace

TEST_CASE_TEMPLATE("with a budget that covers the game, an estimator gives the exact result",
                   Estimator, sample_reuse, regression) {
  random_source random(1);
  for (const std::size_t n : {1U, 2U, 5U}) {
    const std::vector<double> v = test::random_game(n, random);
    const attribution a =
        *game_sampler<Estimator>(test::player_names(n), {.budget = 999}).run([&](coalition c) {
          return v[c];
        });
    CHECK(a.method == attribution::method_type::exact);
    CHECK(a.banzhaf[0].value().value == doctest::Approx(banzhaf(v)->value(0)));

    // The estimator's own arithmetic agrees too, when it is made to run on the whole table.
    std::size_t terms = 0;
    Estimator{}(*detail::cells::of(test::observed_once(v)), n, [&](const detail::sampled_term& t) {
      const auto i = static_cast<std::size_t>(std::countr_zero(t.players));
      const auto j = static_cast<std::size_t>(std::bit_width(t.players)) - 1;
      CHECK(std::inner_product(v.begin(), v.end(), t.weights.begin(), 0.0) ==
            doctest::Approx(banzhaf(v)->pair(i, j)).epsilon(1e-4));
      ++terms;
    });
    CHECK(terms == n * (n + 1) / 2);
  }
}

TEST_CASE_TEMPLATE("a player in every sampled coalition is undefined, not 0", Estimator,
                   sample_reuse, regression) {
  observed_game game{test::player_names(6)};
  for (coalition c = 0; c < 64; ++c) {
    if (has_player(c, 2)) game.observations.push_back({c, planted_worth(c)});
  }
  const attribution a = *attribute(game, {}, Estimator{});
  CHECK(a.method == attribution::method_type::estimated);
  CHECK(!a.banzhaf[2]);
  CHECK(!a.pair(0, 2).banzhaf_interaction);
  CHECK(!a.shapley[0]);
  CHECK(!a.pair(0, 1).sigma);
  CHECK(a.banzhaf[0].value().value == doctest::Approx(planted_value(0)).epsilon(0.01));
}

TEST_CASE_TEMPLATE("the stopping rule ends on a null player and a harmful one", Estimator,
                   sample_reuse, regression) {
  for (const double harm : {-1.0, 0.0}) {
    game_sampler sampler(test::player_names(14), {.budget = 5000, .width = 0.2},
                         quick<Estimator>());
    const attribution a = *sampler.run([&](coalition c) { return has_player(c, 1) ? harm : 0.0; });
    CHECK(sampler.done());
    CHECK(a.coalitions < 1000);
    CHECK(std::abs(a.banzhaf[0].value().value) < 0.15);
    CHECK(a.banzhaf[1].value().value == doctest::Approx(harm));
  }
}

TEST_CASE("the same seed gives the same output on 1 and 4 threads") {
  const auto on_threads = [](std::size_t count) {
    game_sampler sampler(test::player_names(12), {.budget = 600, .width = 0.15, .seed = 7},
                         quick<regression>());
    std::mutex mutex;
    const auto work = [&] {
      for (std::unique_lock lock(mutex); !sampler.done();) {
        const auto members = sampler.ask();
        lock.unlock();
        std::this_thread::yield();
        const double worth =
            members ? planted_worth(*members) + random_source(*members).normal() / 4 : 0;
        lock.lock();
        if (members) sampler.tell(*members, worth).value();
      }
    };
    std::vector<std::thread> threads(count);
    for (std::thread& t : threads) t = std::thread(work);
    for (std::thread& t : threads) t.join();
    return *sampler.attribution();
  };
  const attribution alone = on_threads(1);
  CHECK(alone.coalitions > 112);  // more than one batch
  CHECK(alone.banzhaf == on_threads(4).banzhaf);
}

TEST_CASE("a sampler refuses what it did not ask for, and hears a coalition once") {
  game_sampler sampler({"a"}, {.budget = 2});
  CHECK_HAS(test::problem(sampler.tell(1, 1.0)), "never asked for");
  while (const auto c = sampler.ask()) {
    CHECK(!sampler.tell(*c, std::nan("")));
    CHECK(sampler.tell(*c, 3.0 * static_cast<double>(*c)));
    CHECK(sampler.tell(*c, 99.0));
  }
  CHECK(sampler.attribution()->banzhaf[0] == estimate{3});
}

TEST_CASE(
    "regression finds the values of 64 players, and pairs only when the sample can give them" *
    doctest::test_suite("statistics")) {
  const attribution large =
      *game_sampler<regression>(test::player_names(64), {.budget = 600}).run(planted_worth);
  for (std::size_t i = 0; i < 64; ++i)
    CHECK(std::abs(large.banzhaf[i].value().value - planted_value(i)) < 0.03);
  CHECK(!large.pair(0, 1).banzhaf_interaction);
  const attribution small =
      *game_sampler<regression>(test::player_names(12), {.budget = 300}).run(planted_worth);
  CHECK(small.pair(0, 1).banzhaf_interaction.value().value == doctest::Approx(0.5).epsilon(1e-3));
  CHECK(small.pair(3, 5).banzhaf_interaction.value().value == doctest::Approx(0.2).epsilon(1e-3));
}

TEST_CASE_TEMPLATE("intervals from a sample cover the truth" * doctest::test_suite("statistics"),
                   Estimator, sample_reuse, regression) {
  double values = 0;
  double pairs = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const auto v = *tabulate(
        10, [&](coalition c) { return planted_worth(c) + random_source(seed, c).normal() / 5; });
    const indices truth = *banzhaf(v);
    const attribution a =
        *game_sampler(test::player_names(10), {.budget = 300, .seed = seed}, quick<Estimator>())
             .run([&](coalition c) { return v[c]; });
    for (std::size_t i = 0; i < 10; ++i)
      values += test::covers(a.banzhaf[i], truth.value(i)) ? 1.0 / 600 : 0;
    for (const attribution::pair_terms& p : a.pairs)
      pairs += test::covers(p.banzhaf_interaction, truth.pair(p.i, p.j)) ? 1.0 / 2700 : 0;
  }
  MESSAGE("coverage: values ", values, ", pairs ", pairs);
  CHECK(values > 0.92);
  CHECK(pairs > 0.92);
}

TEST_CASE("regression's intervals hold on real games, from an eighth of their coalitions" *
          doctest::test_suite("statistics") * doctest::skip(test::data_folder() == nullptr)) {
  constexpr std::uint64_t seeds = 50;
  for (const std::string file : {"california_feature_selection_8", "bike_dataset_valuation_10"}) {
    const observed_game game =
        pleach::detail::read_game_table(test::data_folder() + ("/games/" + file + ".csv"))
            ->games.at(0);
    std::vector<double> v(pleach::detail::only(game.players.size()));
    for (const observed_game::observation& o : game.observations) v.at(o.members) = o.value;
    const indices truth = *banzhaf(v);
    std::size_t covered = 0;
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      const attribution a =
          *game_sampler(game.players, {.budget = v.size() / 8, .seed = seed}, regression{})
               .run([&](coalition c) { return v[c]; });
      for (std::size_t i = 0; i < game.players.size(); ++i)
        covered += test::covers(a.banzhaf[i], truth.value(i)) ? 1U : 0U;
    }
    const double coverage =
        static_cast<double>(covered) / static_cast<double>(seeds * game.players.size());
    MESSAGE(file, ": coverage ", coverage);
    CHECK(std::abs(coverage - 0.95) <= 0.03);
  }
}

TEST_CASE("shrinkage lowers the error where most players are null, and moves no interval") {
  std::array<double, 2> squared_error{};
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const auto v = *tabulate(10, [&](coalition c) {
      return (has_player(c, 0) ? 5 : 0) + random_source(seed, c).normal();
    });
    const auto with = [&](bool shrink) {
      return game_sampler(test::player_names(10), {.budget = 80, .seed = seed},
                          regression{0, shrink})
          .run([&](coalition c) { return v[c]; })
          ->banzhaf;
    };
    const std::array found{with(false), with(true)};
    for (std::size_t i = 0; i < 10; ++i) {
      REQUIRE(found[0][i].value().low == found[1][i].value().low);
      for (std::size_t k = 0; k < 2; ++k)
        squared_error[k] += std::pow(found[k][i].value().value - banzhaf(v)->value(i), 2);
    }
  }
  CHECK(squared_error[1] < 0.6 * squared_error[0]);
}
