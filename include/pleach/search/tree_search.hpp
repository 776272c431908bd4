// A search over states and actions of your own types.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <map>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/detail/finite.hpp>
#include <pleach/score.hpp>
#include <pleach/search/priors.hpp>
#include <pleach/tree/traversal.hpp>
#include <pleach/tree/tree.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// A `tree_search`'s budget, and which way its figure should go.
struct tree_search_options {
  std::size_t max_trials = 100;
  pleach::goal goal = goal::min;
  std::vector<prior> priors{};  ///< Kinds that are not listed get `default_prior`.
};

}  // namespace detail

/// A campaign's tree, score and priors, for any `tree_state`: it tries the open action with the
/// best score, keeps it if the figure improves, and goes where `Traversal` says. No state is
/// measured twice.
///
/// It takes each figure at its word, so it suits counts, models and simulations. Timings need a
/// `campaign`, which tests a gain before it keeps it.
///
/// If the action type has a text member `kind`, gains and risks are learned for each kind.
template <class State = state, heuristic Heuristic = ucb_heuristic, class Traversal = depth_first,
          class Priors = learned_priors>
class tree_search {
 public:
  using tree_type = basic_tree<State>;
  using proposal = typename tree_type::proposal;

  static_assert(
      traversal<Traversal, tree_type>,
      "a traversal must be callable as optional<node_id>(const tree&, span<const node_id>)");
  static_assert(prior_model<Priors, tree_type>,
                "a prior model must be callable as action_estimate(const proposal&, const "
                "action_estimate&, const tree&)");

  explicit tree_search(const State& start, detail::tree_search_options options = {},
                       Heuristic heuristic = {}, Traversal pick = {}, Priors priors = {})
      : tree_(start),
        options_(std::move(options)),
        heuristic_(std::move(heuristic)),
        pick_(std::move(pick)),
        priors_(std::move(priors)),
        experience_(options_.priors) {}

  /// Searches to the end, and gives the best state. `propose(state)` gives a vector of `proposal`,
  /// once for each kept state. `measure(state)` gives a positive figure, or none if the state
  /// fails.
  template <std::invocable<const State&> Propose, std::invocable<const State&> Measure>
  result<State> run(Propose&& propose, Measure&& measure) {
    if (kept_.empty()) {
      const std::optional<double> figure = measure(tree_.current_state());
      if (!works(figure)) return error{"the first state must give a positive, finite figure"};
      arrive(*figure, propose(tree_.current_state()));
    }
    while (tree_.trials() < options_.max_trials && !open_.empty()) {
      const std::optional<node_id> next = pick_(tree_, std::span<const node_id>(open_));
      if (!next) break;
      if (std::find(open_.begin(), open_.end(), *next) == open_.end())
        return error{"the traversal chose node " + std::to_string(*next) + ", which is not open"};
      if (*next != tree_.current()) tree_.move_to(*next);
      const std::optional<node_id> trial = open_best();
      if (!trial) continue;
      const std::optional<double> figure = measure(tree_.state_of(*trial));
      if (judge(*trial, figure)) arrive(*figure, propose(tree_.current_state()));
    }
    return tree_.state_of(tree_.best());
  }

  [[nodiscard]] const tree_type& tree() const noexcept { return tree_; }

 private:
  struct kept_state {
    double figure = 0;
    std::vector<proposal> untried{};
  };

  static bool works(std::optional<double> figure) { return figure && detail::is_positive(*figure); }

  /// `offer` as `experience` knows proposals.
  static pleach::proposal outline(const proposal& offer) {
    pleach::proposal known{.claimed_speedup = offer.claimed_speedup,
                           .expected_gain = offer.expected_gain};
    if constexpr (requires { std::string(offer.action.kind); })
      known.action.kind = std::string(offer.action.kind);
    return known;
  }

  void arrive(double figure, std::vector<proposal> offers) {
    if (!offers.empty()) open_.push_back(tree_.current());
    kept_[tree_.current()] = {.figure = figure, .untried = std::move(offers)};
  }

  /// Begins the best-scored trial at the current state, unless all lead to states already tried.
  std::optional<node_id> open_best() {
    std::vector<proposal>& untried = kept_[tree_.current()].untried;
    std::erase_if(untried, [&](const proposal& p) { return tree_.has_tried(tree_.hash_after(p)); });
    if (untried.size() <= 1) std::erase(open_, tree_.current());
    if (untried.empty()) return std::nullopt;

    std::vector<score_terms> terms;
    for (const proposal& offer : untried) {
      score_terms& t = terms.emplace_back(experience_.expect(outline(offer), 1, 1));
      t.estimate = priors_(offer, t.estimate, tree_);
    }
    detail::scale_gains(terms);
    const auto best =
        untried.begin() + static_cast<std::ptrdiff_t>(score_all(heuristic_, terms).value_or(0));
    const node_id id = tree_.open(std::move(*best)).id;
    untried.erase(best);
    return id;
  }

  /// Ends a trial, and says whether it was kept.
  bool judge(node_id id, std::optional<double> figure) {
    if (works(figure)) {
      const double before = kept_[tree_.current()].figure;
      const estimate speedup{.value =
                                 options_.goal == goal::min ? before / *figure : *figure / before};
      if (speedup.value > 1) {
        tree_.close(id, node_status::kept, {.cause = cause::faster}, speedup);
      } else {
        const cause why = speedup.value < 1 ? cause::slower : cause::no_gain;
        tree_.close(id, node_status::reverted, {.cause = why}, speedup);
      }
    } else {
      tree_.close(id, node_status::crashed, {.cause = cause::unknown});
    }
    const auto& trial = tree_[id];
    experience_.learn(
        {.proposal = outline(trial.proposal), .status = trial.status, .speedup = trial.speedup});
    return trial.status == node_status::kept;
  }

  tree_type tree_;
  detail::tree_search_options options_;
  Heuristic heuristic_;
  Traversal pick_;
  Priors priors_;
  detail::experience experience_;
  std::map<node_id, kept_state> kept_;
  std::vector<node_id> open_;  ///< The kept nodes that have untried proposals.
};

}  // namespace pleach
