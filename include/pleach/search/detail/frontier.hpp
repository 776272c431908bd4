// The proposals that are not yet tried: those open at the current state, and those left behind at
// its ancestors.
#pragma once

#include <algorithm>
#include <optional>
#include <pleach/search/event.hpp>
#include <pleach/tree/tree.hpp>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach::detail {

class frontier {
 public:
  struct entry {
    proposal offer{};
    std::optional<std::size_t> specialist{};  ///< None if the campaign itself brought it back.
    bool revived = false;                     ///< By the critic, which has paid for its trial.
  };

  [[nodiscard]] const std::vector<entry>& open() const noexcept { return open_; }
  [[nodiscard]] bool holds(const action& a) const { return open_hashes_.contains(identity(a)); }

  void add(entry e) {
    if (open_hashes_.insert(identity(e.offer.action)).second) open_.push_back(std::move(e));
  }

  /// `a` must be open.
  entry take(const action& a) {
    const auto at = std::find_if(open_.begin(), open_.end(), [&](const entry& e) {
      return identity(e.offer.action) == identity(a);
    });
    entry taken = std::move(*at);
    open_.erase(at);
    open_hashes_.erase(identity(a));
    return taken;
  }

  void clear() {
    open_.clear();
    open_hashes_.clear();
  }

  /// The search goes deeper than `node`. An action is left behind once, at the highest state that
  /// offered it, which bounds all returns together by the number of actions. No return would take a
  /// revived one up, so it comes along, unless the keep has taken its key.
  void leave_behind(node_id node, const std::string& kept_key) {
    std::vector<entry> before = std::move(open_);
    clear();
    for (entry& e : before) {
      if (e.revived && e.offer.action.key != kept_key) {
        add(std::move(e));
      } else if (ever_left_.insert(e.offer.action.hash()).second) {
        behind_.push_back({.node = node, .offer = std::move(e.offer)});
      }
    }
  }

  /// The ancestors with proposals that are worth going back for, the nearest last.
  [[nodiscard]] std::vector<events::returned> ways_back(const tree& t) const {
    std::vector<events::returned> ways;
    for (const left& l : behind_) {
      if (!t.on_path(l.node) || l.node == t.current() || !worth_return(l, t)) continue;
      if (ways.empty() || ways.back().node != l.node) ways.push_back({.node = l.node});
      ways.back().open.push_back(l.offer);
    }
    return ways;
  }

  /// Call once the tree has moved.
  void go_back(const events::returned& way, const tree& t) {
    std::erase_if(behind_, [&](const left& l) { return l.node == way.node || !t.on_path(l.node); });
    clear();
    for (const proposal& p : way.open) add({.offer = p});
  }

 private:
  /// One change may be open under two kinds, such as its own and "recipe". The better score counts.
  static std::uint64_t identity(const action& a) { return hash_text(a.kind, a.hash()); }

  struct left {
    node_id node = 0;
    proposal offer{};
  };

  /// An action that never ran is worth it. So is one that only ever did harm further down, where a
  /// later keep may have been in its way. One that worked there, or made no difference, is not.
  static bool worth_return(const left& l, const tree& t) {
    const auto trials = t.trials_of(l.offer.action);
    return std::all_of(trials.begin(), trials.end(), [&](node_id id) {
      const cause why = t[id].diagnosis.cause;
      const bool harmed = why == cause::slower || why == cause::slower_end_to_end ||
                          why == cause::inaccurate || t[id].status == node_status::crashed;
      return harmed && t[id].parent != l.node &&
             !t.has_tried(t.state_of(l.node).hash_with(l.offer.action));
    });
  }

  std::vector<entry> open_;
  std::unordered_set<std::uint64_t> open_hashes_;
  std::vector<left> behind_;
  std::unordered_set<std::uint64_t> ever_left_;
};

}  // namespace pleach::detail
