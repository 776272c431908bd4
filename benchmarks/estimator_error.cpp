// The error of the estimators on complete games, from a quarter of their coalitions and 50 seeds,
// and how often the intervals of `regression` hold the truth from an eighth and from a half.
//
//   bench-estimators GAME.csv...    prints a JSON line for each game
#include <fmt/format.h>

#include <pleach/attribution/game_sampler.hpp>
#include <pleach/attribution/regression.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/io/tables/game_table.hpp>
#include <pleach/io/text/json.hpp>

namespace {

using pleach::detail::json;

struct tally {
  pleach::detail::moments squared_error;
  pleach::detail::moments covered;

  void add(const std::optional<pleach::estimate>& found, double truth) {
    if (!found) return;
    squared_error.add(std::pow(found->value - truth, 2));
    if (found->low) covered.add(found->above(truth + 1e-12) || found->below(truth - 1e-12) ? 0 : 1);
  }

  [[nodiscard]] json report() const {
    return {{"terms", squared_error.count},
            {"mse", squared_error.mean},
            {"coverage", covered.count > 0 ? json(covered.mean) : json()}};
  }
};

template <class Estimator>
json errors(const pleach::observed_game& game, const Estimator& estimator, std::size_t one_in) {
  std::vector<double> table(pleach::detail::only(game.players.size()));
  for (const pleach::observed_game::observation& o : game.observations)
    table.at(o.members) = o.value;
  const pleach::indices exact = *pleach::banzhaf(table);
  tally values;
  tally pairs;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    pleach::game_sampler sampler(game.players, {.budget = table.size() / one_in, .seed = seed},
                                 estimator);
    const pleach::attribution found = *sampler.run([&](pleach::coalition c) { return table[c]; });
    for (std::size_t i = 0; i < game.players.size(); ++i)
      values.add(found.banzhaf[i], exact.value(i));
    for (const pleach::attribution::pair_terms& p : found.pairs)
      pairs.add(p.banzhaf_interaction, exact.pair(p.i, p.j));
  }
  return {{"values", values.report()}, {"pairs", pairs.report()}};
}

}  // namespace

int main(int argc, char** argv) {
  for (const std::filesystem::path path : std::span(argv + 1, argv + argc)) {
    const pleach::observed_game game = pleach::detail::read_game_table(path)->games.at(0);
    const json line{{"game", path.stem().string()},
                    {"regression", errors(game, pleach::regression{}, 4)},
                    {"regression_eighth", errors(game, pleach::regression{}, 8)},
                    {"regression_half", errors(game, pleach::regression{}, 2)},
                    {"sample_reuse", errors(game, pleach::sample_reuse{}, 4)}};
    fmt::print("{}\n", line.dump());
  }
}
