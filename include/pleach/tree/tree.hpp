#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <deque>
#include <pleach/tree/node.hpp>
#include <pleach/tree/state.hpp>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach {

/// What a tree holds: a value that an action changes, and that has a hash to tell it from others.
template <class State, class Action = typename State::action_type>
concept tree_state = std::copyable<State> && requires(State& s, const Action& a) {
  s.apply(a);
  { std::as_const(s).hash() } -> std::convertible_to<std::uint64_t>;
};

/// Every trial of a search, with the place where the search stands. It is the memory that a
/// campaign, its critic and its specialists share. No step takes longer as trials pile up.
///
/// Only the root's state and the current one are stored; the others are rebuilt from actions.
/// `trials_of` and `forbidding` go by an action's key, so they exist for `pleach::state` alone.
template <class State = state, class Action = typename State::action_type>
class basic_tree {
  static_assert(
      tree_state<State, Action>,
      "a tree's state must be copyable, with members apply(const action_type&) and hash() const");

 public:
  /// Whether the state is pleach's own, whose actions have keys.
  static constexpr bool has_keys = std::same_as<State, state>;
  using node = detail::basic_node<Action>;
  using proposal = basic_proposal<Action>;

  static constexpr node_id root = 0;

  explicit basic_tree(const State& baseline = {}) : baseline_(baseline), state_(baseline) {
    if constexpr (has_keys) state_ = baseline_ = baseline.original();
    nodes_.push_back({.status = node_status::kept});
    states_.insert(state_.hash());
  }

  /// References to nodes stay valid for the life of the tree.
  const node& operator[](node_id id) const { return nodes_[id]; }
  [[nodiscard]] auto begin() const noexcept { return nodes_.begin(); }
  [[nodiscard]] auto end() const noexcept { return nodes_.end(); }
  [[nodiscard]] std::size_t size() const noexcept { return nodes_.size(); }
  [[nodiscard]] std::size_t trials() const noexcept { return nodes_.size() - 1; }

  [[nodiscard]] node_id current() const noexcept { return path_.back(); }
  [[nodiscard]] const State& current_state() const noexcept { return state_; }
  /// The fastest state that has not failed since it was kept.
  [[nodiscard]] node_id best() const noexcept { return best_; }

  /// From the root to the current node.
  [[nodiscard]] std::span<const node_id> path() const noexcept { return path_; }
  [[nodiscard]] bool on_path(node_id id) const { return on_path_.contains(id); }
  [[nodiscard]] std::span<const node_id> running() const noexcept { return running_; }
  /// Trials in the order in which they first ended. It only ever grows.
  [[nodiscard]] std::span<const node_id> finished() const noexcept { return finished_; }
  /// The last `count` of `finished()`.
  [[nodiscard]] std::span<const node_id> recent(std::size_t count) const noexcept {
    return finished().last(std::min(count, finished_.size()));
  }
  /// Trials that were kept, in that order, even if they failed later.
  [[nodiscard]] std::span<const node_id> keeps() const noexcept { return keeps_; }

  /// All that was learned of the trials' speed, in order. It only ever grows, so a model that is
  /// built from it is the same after a resume.
  [[nodiscard]] const std::deque<detail::reading>& readings() const noexcept { return readings_; }
  /// The same for their accuracy and their limited metrics.
  [[nodiscard]] const std::vector<detail::usage>& usages() const noexcept { return usages_; }

  /// The part of the check's allowance that a node's state was last seen to use.
  [[nodiscard]] double used_by(node_id id) const {
    for (auto u = usages_.rbegin(); id != root && u != usages_.rend(); ++u) {
      if (u->node == id && u->used.contains(detail::usage::of_check))
        return u->used.at(detail::usage::of_check);
    }
    return 0;
  }

  /// Every trial of this action, oldest first.
  [[nodiscard]] std::span<const node_id> trials_of(const Action& a) const
    requires has_keys
  {
    const auto found = by_action_.find(state_.reduced(a).hash());
    return found == by_action_.end() ? std::span<const node_id>{} : std::span(found->second);
  }
  [[nodiscard]] bool has_tried(std::uint64_t state_hash) const {
    return states_.contains(state_hash);
  }

  /// The hash of the state that `changes` would make of the current one.
  [[nodiscard]] std::uint64_t hash_after(const proposal& changes) const {
    if constexpr (has_keys) {
      return state_.hash_with_all(changes);
    } else {
      State next = state_;
      apply(changes, next);
      return next.hash();
    }
  }

  /// The state that the path to `id` gives. Linear in the depth, unless `id` is the current node
  /// or a child of it.
  [[nodiscard]] State state_of(node_id id) const {
    std::vector<node_id> steps;
    for (; id != root && id != current(); id = nodes_[id].parent) steps.push_back(id);
    State built = id == current() ? state_ : baseline_;
    for (auto at = steps.rbegin(); at != steps.rend(); ++at) apply(nodes_[*at].proposal, built);
    return built;
  }

  /// Whether `id` and all its ancestors are kept.
  [[nodiscard]] bool sound(node_id id) const {
    while (!on_path(id) && nodes_[id].status == node_status::kept) id = nodes_[id].parent;
    return on_path(id);
  }

  /// Whether `id` was soundly measured, but against a state that has since been given up.
  [[nodiscard]] bool orphaned(node_id id) const {
    return nodes_[id].speedup && nodes_[id].status != node_status::crashed &&
           !sound(nodes_[id].parent);
  }

  /// The constraints that hold at the current node.
  [[nodiscard]] std::vector<constraint> constraints() const {
    std::vector<constraint> holding;
    std::copy_if(constraints_.begin(), constraints_.end(), std::back_inserter(holding),
                 [&](const constraint& c) { return on_path(c.scope); });
    return holding;
  }

  /// The first constraint at the current node that forbids `a`, or null.
  [[nodiscard]] const constraint* forbidding(const Action& a) const
    requires has_keys
  {
    if (constraints_.empty()) return nullptr;
    const configuration settings = state_.expanded(a);
    for (const constraint& c : constraints_) {
      if (on_path(c.scope) && c.forbids(a.key, settings)) return &c;
    }
    return nullptr;
  }

  /// Counts the times that constraints lapsed or were lifted.
  [[nodiscard]] std::size_t lapses() const noexcept { return lapses_; }

  /// Begins a trial below the current node.
  node& open(proposal p) {
    const node_id id = nodes_.size();
    if constexpr (has_keys) {
      p.action = state_.reduced(p.action);
      by_action_[p.action.hash()].push_back(id);
    }
    running_.push_back(id);
    nodes_.push_back({.id = id, .proposal = std::move(p)});
    rebase(id);
    lift([&](const constraint& c) { return c.until_trial && trials() >= *c.until_trial; });
    return nodes_.back();
  }

  /// Moves a trial that is not kept below the current node.
  void rebase(node_id id) {
    nodes_[id].parent = current();
    states_.insert(hash_after(nodes_[id].proposal));
  }

  /// Ends a trial, and reads it by its `speedup`. A kept one becomes the current node.
  void close(node_id id, node_status status, diagnosis why, std::optional<estimate> speedup = {}) {
    const bool says_nothing = detail::blames_machine(why.cause) || why.cause == cause::superseded;
    const node& n = nodes_[id];
    detail::reading found{
        id, n.parent, {}, 0, static_cast<float>(n.share), static_cast<float>(n.excess)};
    if (speedup) found.gain = std::log(speedup->value);
    if (!says_nothing) read(found);
    settle(id, status, std::move(why), speedup);
  }

  /// The same with no reading. A trial that has ended may be settled again, as more runs come in.
  void settle(node_id id, node_status status, diagnosis why, std::optional<estimate> speedup) {
    node& n = nodes_[id];
    if (n.status == node_status::running) finished_.push_back(id);
    n.status = status;
    n.diagnosis = std::move(why);
    n.speedup = speedup;
    std::erase(running_, id);
    if (status != node_status::kept) return;
    n.level = nodes_[n.parent].level + (speedup ? std::log(speedup->value) : 0);
    keeps_.push_back(id);
    if (beats_best(id)) best_ = id;
    move_to(id);
    if constexpr (has_keys) {
      lift([&](const constraint& c) {
        return std::count(c.until_changed.begin(), c.until_changed.end(), n.action().key) > 0;
      });
    }
  }

  /// Makes a sound node the current one.
  void move_to(node_id id) {
    state_ = state_of(id);
    std::vector<node_id> steps;
    for (; !on_path(id); id = nodes_[id].parent) steps.push_back(id);
    for (; path_.back() != id; path_.pop_back()) on_path_.erase(path_.back());
    path_.insert(path_.end(), steps.rbegin(), steps.rend());
    on_path_.insert(steps.begin(), steps.end());
  }

  /// Gives up a kept node other than the root, and with it everything below.
  void condemn(node_id id, diagnosis why) {
    if (on_path(id)) move_to(nodes_[id].parent);
    nodes_[id].status = node_status::crashed;
    nodes_[id].diagnosis = std::move(why);
    best_ = root;
    for (const node_id k : keeps_) {
      if (beats_best(k) && sound(k)) best_ = k;
    }
  }

  void read(const detail::reading& found) { readings_.push_back(found); }
  void spend(detail::usage found) { usages_.push_back(std::move(found)); }

  void publish(constraint c) { constraints_.push_back(std::move(c)); }

  template <class Predicate>
  void lift(Predicate lapsed) {
    if (std::erase_if(constraints_, lapsed) > 0) ++lapses_;
  }

  /// For the counters of a node. Status and parent change through the functions above.
  node& edit(node_id id) { return nodes_[id]; }

 private:
  static void apply(const proposal& changes, State& to) {
    for (const Action& a : changes.along) to.apply(a);
    to.apply(changes.action);
  }

  /// Of the kept states, only the baseline can be beyond a limit.
  [[nodiscard]] bool beats_best(node_id id) const {
    return nodes_[id].level > nodes_[best_].level ||
           nodes_[best_].diagnosis.cause == cause::over_limit;
  }

  std::deque<node> nodes_;
  State baseline_;
  State state_;  ///< Of the current node.
  node_id best_ = root;
  std::vector<node_id> path_{root};
  std::unordered_set<node_id> on_path_{root};
  std::vector<node_id> running_;
  std::vector<node_id> finished_;
  std::vector<node_id> keeps_;
  std::deque<detail::reading> readings_;
  std::vector<detail::usage> usages_;
  std::unordered_map<std::uint64_t, std::vector<node_id>> by_action_;
  std::unordered_set<std::uint64_t> states_;
  std::vector<constraint> constraints_;
  std::size_t lapses_ = 0;
};

/// The tree of a campaign.
using tree = basic_tree<>;

}  // namespace pleach
