// Ranking and selection by the knowledge gradient: who leads, and whose next run would teach most.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/detail/statistics.hpp>
#include <pleach/detail/tuned.hpp>
#include <span>
#include <utility>

namespace pleach::detail {

/// What is believed of one of several rivals, of which only one can be chosen.
struct entrant {
  double level = 0;
  double error = 0;  ///< The standard error of `level`.
  double runs = 0;
  bool is_dear = false;  ///< It would have to be built again.
};

struct race_terms {
  double noise = 0;        ///< Of one run.
  double indifferent = 0;  ///< A loss up to this is not worth another run.
  double most_runs = HUGE_VAL;
  double slow_share = 0;  ///< The chance that a run is slow,
  double slow_delay = 0;  ///< and by how much it may be.
};

struct race_standing {
  std::size_t leader = 0;             ///< The first of the best.
  std::optional<std::size_t> next{};  ///< None once more runs would hardly change the choice.
  double worth = 0;  ///< The level that a run of `next` is expected to add to the final choice.
  /// Of those that may be behind only because all their runs were slow, the one with fewest.
  std::optional<std::size_t> unlucky{};
};

/// The expected amount by which a normal value of this deviation passes a bar `gap` above its mean.
inline double expected_excess(double gap, double deviation) {
  if (deviation <= 0) return 0;
  const double z = gap / deviation;
  return deviation * (normal_pdf(z) - z * normal_cdf(-z));
}

/// What a run of `e` is worth against the best of the others; none if their order is settled.
inline std::optional<double> worth_of_a_run(const entrant& e, const entrant& rival,
                                            const race_terms& terms) {
  const double gap = std::abs(e.level - rival.level);
  const bool open = tuned::clear * std::hypot(e.error, rival.error) - gap > terms.indifferent;
  if (!open || e.runs >= terms.most_runs) return std::nullopt;
  const double news = e.error / std::max(std::hypot(e.error, terms.noise), 1e-12);
  return news * expected_excess(gap, std::hypot(e.error, rival.error / 2));
}

/// `table` must not be empty.
inline race_standing race(std::span<const entrant> table, const race_terms& terms) {
  race_standing found;
  std::optional<std::size_t> second;
  for (std::size_t i = 1; i < table.size(); ++i) {
    if (table[i].level > table[found.leader].level) {
      second = std::exchange(found.leader, i);
    } else if (!second || table[i].level > table[*second].level) {
      second = i;
    }
  }
  for (std::size_t i = 0; second && i < table.size(); ++i) {
    const entrant& e = table[i];
    const entrant& rival = table[i == found.leader ? *second : found.leader];
    const bool may_be_unlucky = i != found.leader && !e.is_dear &&
                                rival.level - e.level < terms.slow_delay &&
                                std::pow(terms.slow_share, e.runs) > tuned::futility / 2;
    if (may_be_unlucky && (!found.unlucky || e.runs < table[*found.unlucky].runs))
      found.unlucky = i;
    const auto worth = worth_of_a_run(e, rival, terms);
    if (!worth || (found.next && *worth <= found.worth)) continue;
    found.next = i;
    found.worth = *worth;
  }
  return found;
}

}  // namespace pleach::detail
