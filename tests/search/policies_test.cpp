// A campaign obeys the policies that replace its own.
#include <pleach/credit/credit.hpp>
#include <pleach/search/campaign.hpp>
#include <span>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

namespace own_policies {

using namespace pleach;

TEST_CASE("a prior model orders a campaign's trials") {
  const auto first_trial = [](auto priors) {
    test::simulation sim;
    campaign search{test::switches({"a", "b", "c"}),
                    sim.options(),
                    default_critic{},
                    ucb_heuristic{},
                    sequential_rule{},
                    depth_first{},
                    priors};
    search.run(sim).value();
    return search.tree()[1].action().key;
  };
  const auto hopes_of_c = [](const proposal& offer, action_estimate learned,
                             const tree& /*unused*/) {
    if (offer.action.key == "c") learned.gain *= 3;
    return learned;
  };
  CHECK(first_trial(learned_priors{}) == "a");
  CHECK(first_trial(hopes_of_c) == "c");
}

TEST_CASE("a traversal decides whether a campaign goes back to an earlier state") {
  // Once "a" is kept, nothing more is proposed, but "b" is still open at the baseline.
  const auto at_baseline = [](const brief& b) {
    return b.state.actions().empty() ? test::switches({"a", "b", "c", "d", "e", "f", "g", "h"})
                                     : proposals{};
  };
  const auto trials_under = [&](auto traversal) {
    test::simulation sim{{{"a", 2}}};
    campaign search{at_baseline,     sim.options(),     default_critic{},
                    ucb_heuristic{}, sequential_rule{}, traversal};
    CHECK(test::winners(search, sim) == "a");
    return search.tree().trials();
  };
  const auto stay = [](const tree& /*unused*/, std::span<const node_id> /*open*/) {
    return std::optional<node_id>();
  };
  CHECK(trials_under(depth_first{}) >= 8);
  CHECK(trials_under(stay) < 8);
}

TEST_CASE("credit asks the campaign's own critic whom a failure blames") {
  const auto failed_subsets = [](const default_critic& judge) {
    test::simulation sim{{{"a", 2}, {"b", 2}}};
    campaign search{test::switches({"a", "b"}), sim.options(), judge};
    CHECK(test::winners(search, sim) == "a b");
    bool once = true;
    sim.crash = [&](const state& s) -> std::optional<failure> {
      if (s.has("a") || !s.has("b") || !std::exchange(once, false)) return std::nullopt;
      return failure{.message = "exit status 1", .log = "FlexLM -15"};
    };
    return measure_credit(sim, search).value().failed_subsets;
  };
  default_critic knows_licences;
  auto& rules = knows_licences.get<root_cause>().rules;
  rules.insert(rules.begin(), {cause::machine, "the licence server is down", {"FlexLM"}});
  CHECK(failed_subsets(default_critic{}) == 1);
  CHECK(failed_subsets(knows_licences) == 0);
}

}  // namespace own_policies
