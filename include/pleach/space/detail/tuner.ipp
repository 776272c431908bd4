#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <deque>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/space/detail/allowance_pool.hpp>
#include <pleach/space/detail/gaussian_model.hpp>
#include <pleach/space/detail/point_search.hpp>
#include <pleach/space/tuner.hpp>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

class space_tuner {
 public:
  space_tuner(std::string key, space parameters, tuner_options options)
      : key_(std::move(key)), space_(std::move(parameters)), options_(std::move(options)) {
    if (options_.kind.empty()) options_.kind = key_;
  }

  result<action> baseline() const {
    auto start =
        options_.baseline.empty() ? first_valid(space_) : space_.complete(options_.baseline);
    if (!start) return start.error().at("tuner " + quote(key_));
    for (std::size_t i = 0; i < options_.start.size(); ++i) {
      if (const auto given = space_.complete(options_.start[i], *start); !given)
        return given.error().at("tuner " + quote(key_) + ": start " + std::to_string(i + 1));
    }
    return action{.kind = options_.kind, .key = key_, .payload = std::move(*start)};
  }

  result<action> admit(const action& a) const {
    if (a.key != key_) return a;
    auto held = space_.complete(a.payload);
    PLEACH_DETAIL_TRY(held);
    return action{.kind = a.kind, .key = a.key, .payload = std::move(*held)};
  }

  [[nodiscard]] bool allows(const state& s) const { return !options_.allows || options_.allows(s); }

  result<proposals> propose(const brief& b) {
    for (const std::string& needed : options_.needs) {
      if (!b.state.has(needed)) return proposals{};
    }
    if (!search_) PLEACH_DETAIL_TRY(space_.validate());
    catch_up(b.tree);

    std::vector<configuration> pending;
    for (const node_id id : b.tree.running()) {
      const action* mine = b.tree[id].proposal.under(key_);
      if (mine != nullptr && !search_->index_of(b.state.expanded(*mine)))
        pending.push_back(b.state.expanded(*mine));
    }
    const auto allowed = [&](const configuration& c) {
      const action a = b.state.reduced({.kind = options_.kind, .key = key_, .payload = c});
      return b.tree.trials_of(a).empty() && b.tree.forbidding(a) == nullptr &&
             b.state.hash_with(a) != b.state.hash() &&
             (!options_.allows || allows(b.state.with(a))) &&
             std::none_of(b.refused.begin(), b.refused.end(),
                          [&](const refusal& r) { return r.action == a; });
    };
    for (const configuration& given : starts(b.tree)) {
      auto whole = space_.complete(given, b.state.original().settings(key_));
      if (whole && !search_->index_of(*whole) && allowed(*whole))
        return proposals{
            {.action = {.kind = options_.kind, .key = key_, .payload = std::move(*whole)},
             .bottlenecks = options_.bottlenecks,
             .claimed_speedup = {},
             .expected_gain = 1}};
    }
    // The first tuner speaks for all. Every few trials, each still tries values of its own.
    constexpr std::size_t period = 4;
    const bool speaks = b.state.baseline().size() > 1 && b.state.baseline().front().key == key_ &&
                        b.tree.trials() % period != 0;
    if (const allowance_pool* all = speaks ? pool(b.tree) : nullptr) {
      if (auto offer = all->propose(b)) return proposals{std::move(*offer)};
    }
    auto next = search_->ask(b.seed, pending, allowed, budget(b.tree));
    if (!next) return proposals{};
    proposal offer{.action = {.kind = options_.kind, .key = key_, .payload = std::move(*next)},
                   .bottlenecks = options_.bottlenecks,
                   .expected_gain = search_->expected_gain()};
    return proposals{std::move(offer)};
  }

  void refine(const brief& b, std::span<belief> beliefs) {
    if (beliefs.empty()) return;
    const bool of_parts = !beliefs[0].part_of.empty();
    if ((of_parts ? beliefs[0].part_of : b.tree[beliefs[0].node].action().key) != key_) return;
    catch_up(b.tree);
    for (belief& each : of_parts ? beliefs : beliefs.first(0)) {
      const auto index = indices_.find(each.node);
      const measured_level own =
          index != indices_.end() ? search_->believed(index->second) : measured_level{};
      // The model was told of fewer runs than there are by now.
      if (own.level && own.error < each.error) each = {each.node, *own.level, own.error};
    }
    if (of_parts) return;
    const auto incumbent = search_->index_of(b.state.settings(key_));
    const measured_level bar = incumbent ? believed(*incumbent, b.tree) : measured_level{};
    const double bar_level = bar.level.value_or(0);
    const double share = std::max(b.profile.share_of(options_.bottlenecks), least_share);
    for (belief& each : beliefs) {
      const node& n = b.tree[each.node];
      if (const allowance_pool* all = pool(b.tree)) {
        all->refine(b.tree, each);
      } else if (const auto index = indices_.find(n.id);
                 n.proposal.along.empty() && bar.level && index != indices_.end()) {
        const measured_level own = believed(index->second, b.tree);
        const double left = share * std::exp(bar_level - own.level.value_or(bar_level));
        if (own.level)
          each = {.node = n.id,
                  .gain = -std::log(1 - share + left),
                  .error = own.error * left / (1 - share + left)};
      }
      if (allowances_.is_too_close(n.id)) each.gain = ruled_out;
    }
  }

 private:
  /// Dividing by a smaller share would mostly magnify noise.
  static constexpr double least_share = 0.02;

  /// The gain of the bottlenecks alone, by Amdahl's law. Unlike the whole program's, it stays the
  /// same while other parts get faster.
  static measured_level own_gain(const reading& r) {
    if (r.share == 1) return {.level = r.gain, .error = r.error};
    const double share = std::max<double>(r.share, least_share);
    const double time = std::exp(-*r.gain);
    const double left = (time - (1 - share)) / share;
    // A gain beyond what the profile allows goes on rising, but stays finite.
    constexpr double knee = 0.02;
    const double speedup = left > knee ? 1 / left : (2 * knee - left) / (knee * knee);
    return {.level = std::log(speedup), .error = std::min(r.error * time / share * speedup, 1.0)};
  }

  /// The user's. Under an allowance, also each value on all sites at once: on all parameters that
  /// have the same list, if they are several. Those show what a value gains, where one site cannot.
  [[nodiscard]] std::vector<configuration> starts(const tree& t) const {
    constexpr std::size_t least_sites = 4;
    constexpr std::size_t most_values = 8;
    std::vector<configuration> all = options_.start;
    const auto& parameters = space_.parameters();
    for (auto p = parameters.begin(); !t.usages().empty() && p != parameters.end(); ++p) {
      const auto is_twin = [&](const parameter& other) { return other.values() == p->values(); };
      if (p->values().size() > most_values || std::any_of(parameters.begin(), p, is_twin) ||
          static_cast<std::size_t>(std::count_if(p, parameters.end(), is_twin)) < least_sites)
        continue;
      for (const value& v : p->values()) {
        configuration& uniform = all.emplace_back();
        for (const parameter& site : parameters) {
          if (is_twin(site)) uniform.add(site.name(), v);
        }
      }
    }
    return all;
  }

  /// Null unless several tuners meet a limit.
  const allowance_pool* pool(const tree& t) {
    if (!allowances_.binds() || t.current_state().baseline().size() < 2 ||
        t.usages().front().node != tree::root)
      return nullptr;
    if (!pool_) pool_.emplace(t, allowances_.whole_bounds());
    return pool_->applies() ? &*pool_ : nullptr;
  }

  /// Null while no limit binds.
  const budget_model* budget(const tree& t) {
    if (!allowances_.binds() || allowances_.spent().empty() || search_->results().empty())
      return nullptr;
    if (budget_ && budget_at_ == t.current()) return &*budget_;
    const std::vector<result_at>& all = search_->results();
    effect_map effects(space_, all.front().at);
    if (effects.size() > budget_model::most_effects) return nullptr;
    std::vector<result_at> latest;
    for (std::size_t i = all.size() - std::min(all.size(), budget_model::most_samples);
         i < all.size(); ++i)
      latest.push_back(as_measured(i));
    budget_at_ = t.current();
    return &budget_.emplace(std::move(effects), latest, allowances_.spent(),
                            allowances_.bounds(t, space_, key_));
  }

  [[nodiscard]] result_at as_measured(std::size_t index) const {
    result_at found = search_->results()[index];
    if (const auto own = beyond_limits_.find(index); own != beyond_limits_.end())
      static_cast<measured_level&>(found) = own->second;
    return found;
  }

  /// Next to a limit, the Gaussian process sees a cliff, and would pull good results down.
  measured_level believed(std::size_t index, const tree& t) {
    const budget_model* sums = budget(t);
    return sums != nullptr && sums->adds_up() ? sums->believed(as_measured(index))
                                              : search_->believed(index);
  }

  void catch_up(const tree& t) {
    const std::deque<reading>& readings = t.readings();
    if (!search_) {
      const bool of_baseline = !readings.empty() && readings[0].node == tree::root;
      const double error = of_baseline && options_.bottlenecks.empty() ? readings[0].error : 0;
      const configuration first = t.state_of(tree::root).settings(key_);
      const double worth = -2 * std::log(t[tree::root].excess);
      bases_[tree::root] = {.index = search_.emplace(space_, options_.hints, options_.surrogate)
                                         .store(first, {.level = worth, .error = error})};
    }
    if (allowances_.catch_up(t, space_, key_) || read_ < readings.size()) {
      budget_.reset();
      pool_.reset();
    }
    for (; read_ < readings.size(); ++read_) learn(t, readings[read_]);
  }

  /// A reading is over the trial's parent, so its worth beside the baseline's configuration is its
  /// own gain plus the worth of the configuration that it replaced.
  void learn(const tree& t, const reading& r) {
    const node& n = t[r.node];
    if (!r.part_of.empty()) {
      if (r.part_of != key_) return;
      const action* mine = n.proposal.under(key_);
      const configuration settings =
          t.current_state().expanded(mine != nullptr ? *mine : action{.key = key_});
      if (const auto index = search_->store(settings, {.level = r.gain, .error = r.error}))
        indices_[n.id] = *index;
      return;
    }
    const base replaced = base_at(t, r.parent);
    if (r.node == r.parent) {
      // A new figure for the whole program says nothing of one small part.
      if (is_whole_ && replaced.index && r.excess == 1)
        search_->store(*replaced.index,
                       {.level = replaced.worth + r.gain.value_or(0), .error = r.error});
      return;
    }
    if (n.action().key != key_) return;
    is_whole_ = r.share == 1;
    measured_level found = r.gain ? own_gain(r) : measured_level{};
    const double measured = found.level.value_or(0) + replaced.worth;
    if (found.level) {
      // A slope back to the limit is easier to learn than a cliff.
      if (r.excess > 1) found.level = std::min(*found.level, 0.0) - std::log(r.excess);
      *found.level += replaced.worth;
    }
    const auto index = search_->store(t.current_state().expanded(n.action()), found);
    if (!index) return;
    beyond_limits_.erase(*index);
    if (found.level && r.excess > 1)
      beyond_limits_[*index] = {.level = measured, .error = found.error};
    if (const usage* miss = allowances_.timed_miss(n.id, t);
        miss != nullptr && !found.level && is_whole_)
      beyond_limits_[*index] = {.level = miss->gain.value_or(0) + replaced.worth,
                                .error = miss->error};
    indices_[n.id] = *index;
  }

  /// This tuner's configuration in a kept state, with its worth when that state was first read.
  struct base {
    std::optional<std::size_t> index{};
    double worth = 0;
  };

  base base_at(const tree& t, node_id kept) {
    std::vector<node_id> unknown;
    for (; !bases_.contains(kept); kept = t[kept].parent) unknown.push_back(kept);
    base found = bases_[kept];
    for (auto id = unknown.rbegin(); id != unknown.rend(); ++id) {
      const proposal& step = t[*id].proposal;
      std::vector<action> changes = step.along;
      changes.push_back(step.action);
      for (const action& a : changes) {
        if (a.key != key_) continue;
        found.index = search_->index_of(t.current_state().expanded(a));
        if (found.index) found.worth = search_->stored(*found.index).level.value_or(found.worth);
      }
      bases_[*id] = found;
    }
    return found;
  }

  std::string key_;
  space space_;
  tuner_options options_;
  std::optional<point_search> search_;
  std::size_t read_ = 0;
  /// Whether its parameters affect all of the time.
  bool is_whole_ = options_.bottlenecks.empty();
  std::unordered_map<node_id, base> bases_;
  std::unordered_map<node_id, std::size_t> indices_;  ///< Of each trial's configuration.
  allowance_book allowances_;
  /// The measured levels of the results that `search_` was told less of.
  std::unordered_map<std::size_t, measured_level> beyond_limits_;
  std::optional<budget_model> budget_;
  std::optional<allowance_pool> pool_;
  node_id budget_at_ = tree::root;
};

}  // namespace detail

PLEACH_DETAIL_INLINE tuner::tuner(std::string key, space parameters, tuner_options options)
    : tuner_(std::in_place, std::move(key), std::move(parameters), std::move(options)) {}

PLEACH_DETAIL_INLINE result<action> tuner::baseline() const { return tuner_->baseline(); }

PLEACH_DETAIL_INLINE result<action> tuner::admit(const action& a) const { return tuner_->admit(a); }

PLEACH_DETAIL_INLINE bool tuner::allows(const state& s) const { return tuner_->allows(s); }

PLEACH_DETAIL_INLINE result<proposals> tuner::propose(const brief& b) { return tuner_->propose(b); }

PLEACH_DETAIL_INLINE void tuner::refine(const brief& b, std::span<detail::belief> beliefs) {
  tuner_->refine(b, beliefs);
}

#ifdef PLEACH_COMPILED
template specialist::specialist(tuner);
#endif

}  // namespace pleach
