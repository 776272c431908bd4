// What one tuner's configurations use of a campaign's allowances, and how much they may.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <pleach/space/models/points.hpp>
#include <pleach/tree/tree.hpp>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace pleach::detail {

/// By name, as in `usage`.
using allowance_parts = std::map<std::string, double>;

struct spent_at {
  point at;
  allowance_parts used{};  ///< With all other keys as in the baseline.

  [[nodiscard]] bool is_within(const allowance_parts& bounds) const {
    return std::all_of(bounds.begin(), bounds.end(), [&](const auto& bound) {
      return used.contains(bound.first) && used.at(bound.first) <= bound.second;
    });
  }
};

/// A usage is of a whole state. What other keys' changes use is taken off, so that a
/// configuration's own usage stays the same while they move.
class allowance_book {
 public:
  /// Reads the tree's new usages, and returns whether there were any.
  bool catch_up(const tree& t, const space& s, const std::string& key) {
    const std::size_t before = read_;
    for (; read_ < t.usages().size(); ++read_) learn(t.usages()[read_], t, s, key);
    return read_ > before;
  }

  /// Whether any state has been beyond a limit. Until then, the limits need no model.
  [[nodiscard]] bool binds() const noexcept { return binds_; }

  /// In the order in which they were first seen, so the baseline's comes first.
  [[nodiscard]] const std::vector<spent_at>& spent() const noexcept { return spent_; }

  /// How much of each allowance a whole state may use.
  [[nodiscard]] allowance_parts whole_bounds() const {
    allowance_parts all;
    for (const spent_at& each : std::span(spent_).last(std::min<std::size_t>(spent_.size(), 64))) {
      for (const auto& [name, unused] : each.used)
        all[name] = name == usage::of_check ? check_bound_ : 1;
    }
    return all;
  }

  /// The same for a configuration, in the current state.
  [[nodiscard]] allowance_parts bounds(const tree& t, const space& s,
                                       const std::string& key) const {
    allowance_parts others = used_by_others(t.current(), t, s, key);
    allowance_parts left = whole_bounds();
    for (auto& [name, bound] : left) bound -= others[name];
    return left;
  }

  /// Whether a trial that passed its check is so close to the limit that it would likely fail the
  /// held-out one.
  [[nodiscard]] bool is_too_close(node_id id) const {
    return check_bound_ < 1 && used_by(id, usage::of_check) > check_bound_;
  }

  /// Of a trial that failed its check, if it was timed all the same; or else null.
  [[nodiscard]] const usage* timed_miss(node_id id, const tree& t) const {
    const auto found = timed_misses_.find(id);
    return found == timed_misses_.end() ? nullptr : &t.usages()[found->second];
  }

 private:
  void learn(const usage& u, const tree& t, const space& s, const std::string& key) {
    if (u.gain && u.alone) timed_misses_[u.node] = read_;
    allowance_parts used = u.used;
    for (const auto& [name, part] : used) binds_ = binds_ || part > 1;
    if (const auto held_out = used.extract(usage::of_held_out))
      leave_room(used_by(u.node, usage::of_check), held_out.mapped());
    for (const auto& [name, part] : used) whole_[u.node][name] = part;

    const proposal& change = t[u.node].proposal;
    const bool is_mine = change.action.key == key && u.alone;
    if (used.empty() || (u.node != tree::root && !is_mine)) return;
    auto at = s.encode(is_mine ? t.current_state().expanded(change.action)
                               : t.state_of(tree::root).settings(key));
    if (!at) return;
    allowance_parts others = is_mine ? used_by_others(u.parent, t, s, key) : allowance_parts{};
    const auto [place, is_new] = places_.try_emplace(hash_of(*at), spent_.size());
    if (is_new) spent_.push_back({.at = std::move(*at)});
    for (const auto& [name, part] : used) spent_[place->second].used[name] = part - others[name];
  }

  /// If held-out data lose more than the search's own, the search must stop that much short.
  void leave_room(double own, double held_out) {
    constexpr double least_telling = 0.5;  // the ratio of two small losses is mostly chance
    constexpr double least_bound = 0.25;
    if (held_out > least_telling)
      check_bound_ = std::clamp(own / held_out, least_bound, check_bound_);
  }

  [[nodiscard]] double used_by(node_id id, const std::string& name) const {
    const auto whole = whole_.find(id);
    return whole != whole_.end() && whole->second.contains(name) ? whole->second.at(name) : 0;
  }

  [[nodiscard]] allowance_parts used_by_others(node_id kept, const tree& t, const space& s,
                                               const std::string& key) const {
    const auto at = s.encode(t.state_of(kept).settings(key));
    const auto place = at ? places_.find(hash_of(*at)) : places_.end();
    if (place == places_.end() || !whole_.contains(kept)) return {};
    allowance_parts others;
    for (const auto& [name, own] : spent_[place->second].used)
      others[name] = used_by(kept, name) - own;
    return others;
  }

  std::size_t read_ = 0;
  bool binds_ = false;
  double check_bound_ = 1;
  std::unordered_map<node_id, allowance_parts> whole_;
  std::unordered_map<node_id, std::size_t> timed_misses_;  ///< Into the tree's usages.
  std::vector<spent_at> spent_;
  std::unordered_map<std::uint64_t, std::size_t> places_;  ///< From a point's hash into `spent_`.
};

}  // namespace pleach::detail
