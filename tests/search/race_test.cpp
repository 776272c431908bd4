// The race alone, on tables of beliefs.
#include <pleach/core/random.hpp>
#include <pleach/search/bench/race.hpp>
#include <vector>

#include "tests/support/doctest.hpp"

using pleach::detail::entrant;
using pleach::detail::race;
using pleach::detail::race_terms;

namespace {

constexpr race_terms usual_terms{.noise = 0.05, .indifferent = 0.01, .most_runs = 48};

std::vector<entrant> random_table(pleach::random_source& random) {
  std::vector<entrant> table(2 + random.below(8));
  for (entrant& e : table) {
    const auto runs = static_cast<double>(1 + random.below(6));
    e = {0.1 * random.normal(), usual_terms.noise / std::sqrt(runs), runs};
  }
  return table;
}

}  // namespace

TEST_CASE("a race goes on with the less certain of two close rivals, and ends with a clear lead") {
  const std::vector<entrant> close{{0.10, 0.02, 6}, {0.08, 0.05, 1}, {-0.5, 0.05, 1}};
  CHECK(race(close, usual_terms).leader == 0);
  CHECK(race(close, usual_terms).next == 1);
  const std::vector<entrant> clear{{0, 0.05, 1}, {0.4, 0.05, 1}};
  CHECK(race(clear, usual_terms).leader == 1);
  CHECK(!race(clear, usual_terms).next);
  CHECK(!race(std::vector<entrant>{{0, 0, 1}, {0, 0, 1}}, {}).next);
}

TEST_CASE("a loser gets the benefit of the doubt while all its runs may have been slow") {
  race_terms terms = usual_terms;
  terms.slow_share = 0.5;
  terms.slow_delay = 0.4;
  CHECK(race(std::vector<entrant>{{0, 0.01, 9}, {-0.3, 0.01, 2}}, terms).unlucky == 1);
  CHECK(!race(std::vector<entrant>{{0, 0.01, 9}, {-0.3, 0.01, 9}}, terms).unlucky);
  CHECK(!race(std::vector<entrant>{{0, 0.01, 9}, {-0.6, 0.01, 2}}, terms).unlucky);
}

TEST_CASE("a race depends neither on the order of its table nor on the zero of its levels") {
  pleach::random_source random(1);
  for (int round = 0; round < 200; ++round) {
    const std::vector<entrant> table = random_table(random);
    std::vector<entrant> other = table;
    random.shuffle(other);
    for (entrant& e : other) e.level += 3;
    const auto before = race(table, usual_terms);
    const auto after = race(other, usual_terms);
    CHECK(other[after.leader].level == doctest::Approx(table[before.leader].level + 3));
    CHECK(after.worth == doctest::Approx(before.worth));
  }
}

TEST_CASE("a race that is followed ends, and loses less than a choice by single runs") {
  pleach::random_source random(2);
  double raced_loss = 0;
  double single_loss = 0;
  for (int round = 0; round < 200; ++round) {
    std::vector<double> truth(8);
    std::vector<entrant> table;
    for (double& level : truth) {
      level = 0.05 * random.normal();
      table.push_back({level + usual_terms.noise * random.normal(), usual_terms.noise, 1});
    }
    const double best = *std::max_element(truth.begin(), truth.end());
    single_loss += best - truth[race(table, usual_terms).leader];
    while (const auto next = race(table, usual_terms).next) {
      entrant& e = table[*next];
      e.runs += 1;
      e.level += (truth[*next] + usual_terms.noise * random.normal() - e.level) / e.runs;
      e.error = usual_terms.noise / std::sqrt(e.runs);
    }
    raced_loss += best - truth[race(table, usual_terms).leader];
  }
  CHECK(raced_loss < single_loss / 10);
}
