// Games for tests, and a brute-force twin of the exact indices, written from their definitions.
#pragma once

#include <cmath>
#include <pleach/attribution/attribution.hpp>
#include <pleach/core/random.hpp>
#include <string>
#include <vector>

namespace test {

inline std::vector<std::string> player_names(std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = "p" + std::to_string(i);
  return names;
}

inline std::vector<double> random_game(std::size_t players, pleach::random_source& random) {
  return *pleach::tabulate(players, [&](pleach::coalition /*members*/) { return random.normal(); });
}

inline pleach::observed_game observed_once(const std::vector<double>& table) {
  pleach::observed_game game{
      player_names(static_cast<std::size_t>(std::countr_zero(table.size())))};
  for (pleach::coalition c = 0; c < table.size(); ++c) game.observations.push_back({c, table[c]});
  return game;
}

/// A value if i == j, and else a pair's term.
inline double by_definition(const std::vector<double>& v, std::size_t i, std::size_t j,
                            bool shapley) {
  const double others = std::log2(static_cast<double>(v.size())) - (i == j ? 1 : 2);
  const pleach::coalition a = pleach::detail::only(i);
  const pleach::coalition b = pleach::detail::only(j);
  double sum = 0;
  for (pleach::coalition s = 0; s < v.size(); ++s) {
    if ((s & (a | b)) != 0) continue;
    const double size = std::popcount(s);
    const double weight =
        shapley ? std::tgamma(size + 1) * std::tgamma(others - size + 1) / std::tgamma(others + 2)
                : std::exp2(-others);
    sum += weight * (i == j ? v[s | a] - v[s] : v[s | a | b] - v[s | a] - v[s | b] + v[s]);
  }
  return sum;
}

inline bool covers(const std::optional<pleach::estimate>& t, double truth) {
  return t && t->low && !t->above(truth) && !t->below(truth);
}

}  // namespace test
