// The contenders as they stand: a race under each key, on the beliefs of the runs and the tuners.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/search/bench/race.hpp>
#include <pleach/search/detail/ledger.hpp>
#include <pleach/search/options.hpp>
#include <pleach/search/specialist.hpp>
#include <vector>

namespace pleach::detail {

struct standing {
  const contender* who = nullptr;
  gain_estimate lead{};  ///< Over the current state, with the error of both sides.
  double worth = 0;      ///< As in `race_standing`.
};

/// Losing less than the longest test could show is no loss.
inline race_terms terms_for(double noise, const measurement_options& asked) {
  const auto most_runs = 2 * static_cast<double>(asked.max_pairs);
  return {
      .noise = noise,
      .indifferent = std::max(asked.min_gain, (tuned::clear + 1) * noise / std::sqrt(most_runs)),
      .most_runs = most_runs};
}

class standings {
 public:
  std::vector<standing> leaders;    ///< The best of each key, if it is ahead at all; best first.
  std::optional<standing> next;     ///< Whose run would teach most.
  std::optional<standing> unlucky;  ///< As in `race_standing`.

  standings(const ledger& book, const measurement_options& asked, team& specialists) {
    const machine_noise& noise = book.evidence.noise();
    race_terms terms = terms_for(noise.deviation, asked);
    // A few runs that agree do not show that the machine has only one speed.
    if (noise.has_two_speeds() || static_cast<double>(noise.freedom) < tuned::two_speeds_pairs) {
      terms.slow_share = 0.5;
      terms.slow_delay = noise.has_two_speeds() ? noise.slow_delay : std::log(2.0);
    }
    for (const auto& [key, rivals] : book.evidence.contenders())
      read_key(book, rivals, terms, specialists);
    std::sort(leaders.begin(), leaders.end(), [](const standing& a, const standing& b) {
      return a.lead.gain != b.lead.gain ? a.lead.gain > b.lead.gain : a.who->node < b.who->node;
    });
  }

 private:
  /// Looking each one up is slow, and those far down the order do not matter.
  static constexpr std::size_t most_entrants = 24;

  void read_key(const ledger& book, const std::vector<contender>& rivals, const race_terms& terms,
                team& specialists) {
    const tree& t = book.tree;
    const run_model& model = book.evidence.runs();
    std::vector<belief> beliefs;
    for (const contender& c : rivals) {
      if (book.trials.contains(c.node) || book.parts.has_read(c.node)) continue;
      const gain_estimate own = book.evidence.lead_of(c, t);
      beliefs.push_back({.node = c.node, .gain = own.gain, .error = own.error});
    }
    if (!beliefs.empty() && t.current_state().has_parameters(t[beliefs[0].node].action().key))
      specialists.refine({.tree = t, .state = t.current_state(), .profile = book.profile()},
                         beliefs);
    std::sort(beliefs.begin(), beliefs.end(), [](const belief& a, const belief& b) {
      return a.gain != b.gain ? a.gain > b.gain : a.node < b.node;
    });

    // The current state comes first. It runs beside the others, and has no turn of its own.
    std::vector<entrant> table{{.error = model.error_of(t.current()), .runs = HUGE_VAL}};
    std::vector<const contender*> who{nullptr};
    for (auto b = beliefs.begin(); b != beliefs.end() && table.size() <= most_entrants; ++b) {
      const node& n = t[b->node];
      const contender* c = book.evidence.find(n);
      if (b->gain <= ruled_out || t.forbidding(n.action()) != nullptr || !book.can_run_again(*c) ||
          (c->stale && !specialists.allows(t.current_state().with_all(n.proposal))))
        continue;
      table.push_back({b->gain, b->error, static_cast<double>(model.of(n.id).runs), c->stale});
      who.push_back(c);
    }
    const race_standing found = race(table, terms);
    const auto at = [&](std::size_t i) {
      return standing{
          who[i], {table[i].level, std::hypot(table[i].error, table[0].error)}, found.worth};
    };
    if (found.leader > 0) leaders.push_back(at(found.leader));
    if (found.unlucky &&
        (!unlucky || table[*found.unlucky].runs < model.of(unlucky->who->node).runs))
      unlucky = at(*found.unlucky);
    if (found.next && (!next || found.worth > next->worth)) next = at(*found.next);
  }
};

}  // namespace pleach::detail
