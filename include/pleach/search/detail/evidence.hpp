// What all runs so far say about the trials, and which of those could still win.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <pleach/measure/statistics/run_model.hpp>
#include <pleach/search/detail/job_facts.hpp>
#include <pleach/search/event.hpp>
#include <pleach/tree/tree.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace pleach::detail {

/// The logarithm of a speed-up, with its standard error.
struct gain_estimate {
  double gain = 0;
  double error = 0;

  /// This and an independent estimate of the same gain, each weighted by its precision.
  [[nodiscard]] gain_estimate with(const gain_estimate& other) const {
    const double sum = error * error + other.error * other.error;
    if (sum == 0) return *this;
    return {.gain = gain + (other.gain - gain) * error * error / sum,
            .error = error * other.error / std::sqrt(sum)};
  }

  /// With its 95% interval, for an error of so many degrees of freedom.
  [[nodiscard]] estimate as_speedup(std::size_t freedom = SIZE_MAX) const {
    // Student's 97.5% point, to within 5%, without the search for it.
    const double few = 1 / static_cast<double>(std::max<std::size_t>(freedom, 1));
    const double reach = std::min((1.96 + few * (2.4 + few * (1 + few * 7.4))) * error, 100.0);
    return {.value = std::exp(gain), .low = std::exp(gain - reach), .high = std::exp(gain + reach)};
  }
};

/// A trial that passed its check and has run, but is not kept.
struct contender {
  node_id node = 0;
  std::uint64_t state_hash = 0;  ///< Of the state that ran.
  std::optional<gate_report> gate{};
  gain_estimate over_parent{};
  gain_estimate published{};  ///< In its latest reading.
  double overtaken = 0;       ///< The gains that have been kept under its key since it ran.
  bool stale = false;     ///< Another key has changed since, so today it would be another state.
  bool bundled = false;   ///< It has been part of a bundle.
  bool by_parts = false;  ///< The `part_book` speaks for it.
  std::size_t tests = 0;  ///< Confirmations that it has failed.
};

class evidence {
 public:
  using contenders_by_key = std::map<std::string, std::vector<contender>>;

  [[nodiscard]] const run_model& runs() const noexcept { return runs_; }
  [[nodiscard]] const machine_noise& noise() const noexcept { return runs_.noise(); }
  [[nodiscard]] const contenders_by_key& contenders() const noexcept { return contenders_; }
  [[nodiscard]] const std::vector<std::string>& places() const noexcept { return places_; }

  [[nodiscard]] std::size_t place_of(const std::string& name) const {
    return static_cast<std::size_t>(std::find(places_.begin(), places_.end(), name) -
                                    places_.begin());
  }

  [[nodiscard]] const contender* find(const node& n) const {
    const auto rivals = contenders_.find(n.action().key);
    if (rivals == contenders_.end()) return nullptr;
    const auto at = std::find_if(rivals->second.begin(), rivals->second.end(),
                                 [&](const contender& c) { return c.node == n.id; });
    return at == rivals->second.end() ? nullptr : &*at;
  }
  contender* find(const node& n) { return const_cast<contender*>(std::as_const(*this).find(n)); }

  /// A contender's gain over the current state by its own runs, with the error of its own side.
  [[nodiscard]] gain_estimate lead_of(const contender& c, const tree& t) const {
    if (c.stale) return {.gain = c.over_parent.gain - c.overtaken, .error = c.over_parent.error};
    return {.gain = runs_.of(c.node).level - runs_.of(t.current()).level,
            .error = runs_.error_of(c.node)};
  }

  /// Of a trial that has run, over its parent as that stood when it was kept.
  [[nodiscard]] double gain_of(const node& n) const {
    return runs_.of(n.id).level - runs_.of(n.parent).level + slip_of(n.parent);
  }

  /// The largest lead under the key of `n`, or 0.
  [[nodiscard]] double best_lead(const node& n, const tree& t) const {
    double best = 0;
    if (const auto rivals = contenders_.find(n.action().key); rivals != contenders_.end()) {
      for (const contender& c : rivals->second) best = std::max(best, lead_of(c, t).gain);
    }
    return best;
  }

  /// The gain of `id` over `reference` once a screen's runs are counted, without counting them.
  [[nodiscard]] gain_estimate foresee(const job_result& r, node_id id, node_id reference,
                                      goal aim) const {
    std::vector<double> own;
    std::vector<double> beside;
    for (const single_run& run : r.runs)
      (run.of_reference ? beside : own).push_back(level_of(run.figure, aim));
    if (runs_.starts_cold() && own.size() > 1) own.erase(own.begin());
    const double sigma = noise().deviation;
    const auto summed = [&](const std::vector<double>& levels) {
      return gain_estimate{.gain = median(levels),
                           .error = sigma / std::sqrt(static_cast<double>(levels.size()))};
    };
    const std::size_t place = place_of(r.place);
    gain_estimate bar{.gain = runs_.forecast(reference, place),
                      .error = std::hypot(runs_.error_of(reference), sigma / 2)};
    if (!beside.empty()) bar = place < places_.size() ? summed(beside).with(bar) : summed(beside);
    gain_estimate found = summed(own);
    if (runs_.of(id).runs > 0)
      found = found.with({.gain = runs_.forecast(id, place), .error = runs_.error_of(id)});
    return {.gain = found.gain - bar.gain, .error = std::hypot(found.error, bar.error)};
  }

  /// `a` has become part of a bundle.
  void mark_bundled(const action& a, const tree& t) {
    if (contender* c = find_alone(a, t)) c->bundled = true;
  }

  /// Takes in a job's samples. `build_runs` is the time before them, in runs.
  void take(const events::told& e, node_id reference, goal aim, double build_runs) {
    const job_result& r = e.result;
    const std::size_t place = place_of(r.place);
    if (place == places_.size()) places_.push_back(r.place);
    double gap = 1 + build_runs;
    const auto add = [&](bool of_reference, double figure) {
      runs_.add(of_reference ? reference : e.node, level_of(figure, aim), place,
                std::exchange(gap, 1), of_reference || e.kind == job_kind::survey);
    };
    if (takes_pairs(e.kind)) {
      for (const sample_pair& p : r.pairs) {
        add(!p.candidate_first, p.candidate_first ? p.candidate : p.reference);
        add(p.candidate_first, p.candidate_first ? p.reference : p.candidate);
      }
    } else if (r.pairs.empty()) {
      for (const single_run& run : r.runs) add(run.of_reference, run.figure);
      if (r.runs.empty() && r.figure) add(false, *r.figure);
    }
    refitted_ = runs_.fit() || refitted_;
    if (runs_.of(tree::root).runs > 0) pinned_.try_emplace(tree::root, runs_.of(tree::root).level);
  }

  /// Makes `n`, whose state has just run, a contender, or brings it up to date.
  contender& enter(const node& n, const tree& t) {
    if (find(n) == nullptr) {
      make_room();
      contenders_[n.action().key].push_back({.node = n.id});
      ++count_;
    }
    contender& c = *find(n);
    c.state_hash = t.state_of(n.id).hash();
    c.stale = t.current_state().hash_with_all(n.proposal) != c.state_hash;
    return c;
  }

  /// `n` is out of the running.
  void drop(const node& n) {
    const auto rivals = contenders_.find(n.action().key);
    if (rivals == contenders_.end()) return;
    count_ -= std::erase_if(rivals->second, [&](const contender& c) { return c.node == n.id; });
    if (rivals->second.empty()) contenders_.erase(rivals);
  }

  /// `n` is about to stand for another state.
  void forget(const node& n) {
    drop(n);
    runs_.forget(n.id);
  }

  /// Adds a reading of `n`, which has runs, to the tree.
  void publish(const node& n, tree& t) {
    contender passing{.node = n.id};
    contender* c = find(n);
    revise(c != nullptr ? *c : passing, t, true);
  }

  /// Adds readings of the states that others' runs have put in a new light.
  void publish_revisions(tree& t) {
    if (!std::exchange(refitted_, false)) return;
    for (auto& [key, rivals] : contenders_) {
      for (contender& c : rivals) revise(c, t, false);
    }
    const node_id now = t.current();
    if (differs({.gain = slip_of(now), .error = runs_.error_of(now)}, current_published_))
      read_current(t);
  }

  void read_current(tree& t) {
    const node_id now = t.current();
    const gain_estimate own{.gain = slip_of(now), .error = runs_.error_of(now)};
    current_published_ = own;
    t.read({.node = now,
            .parent = now,
            .gain = own.gain,
            .error = static_cast<float>(own.error),
            .share = 1,
            .excess = static_cast<float>(t[now].excess)});
  }

  /// `kept` has become the current state.
  void on_keep(const node& kept, const tree& t) {
    pinned_[kept.id] = runs_.of(kept.id).level;
    const contender* own = find(kept);
    const double gain = own != nullptr ? own->over_parent.gain : std::log(kept.speedup->value);
    double along = 0;
    for (const action& a : kept.proposal.along) along += overtake(a, std::nullopt, t);
    drop(kept);
    overtake(kept.action(), gain - along, t);
    on_move(t);
  }

  /// The current state has changed, by a keep or by a step back.
  void on_move(const tree& t) {
    current_published_ = {};
    for (auto& [key, rivals] : contenders_) {
      const bool tuned = t.current_state().has_parameters(key);
      count_ -= std::erase_if(rivals, [&](contender& c) {
        const node& n = t[c.node];
        const std::uint64_t today = t.current_state().hash_with_all(n.proposal);
        c.stale = today != c.state_hash;
        // Only a model can carry a gain from one branch to another.
        const bool lost = !t.on_path(n.parent) && !tuned;
        const bool changes = today != t.current_state().hash();
        return !changes || (c.stale && (lost || !n.proposal.along.empty()));
      });
    }
    std::erase_if(contenders_, [](const auto& entry) { return entry.second.empty(); });
  }

 private:
  /// Enough for every trial of a short campaign, and it bounds the time of a step in a long one.
  static constexpr std::size_t most_contenders = 256;

  contender* find_alone(const action& a, const tree& t) {
    const auto rivals = contenders_.find(a.key);
    if (rivals == contenders_.end()) return nullptr;
    const auto is_it = [&](const contender& c) {
      return t[c.node].action() == a && t[c.node].proposal.along.empty();
    };
    const auto at = std::find_if(rivals->second.rbegin(), rivals->second.rend(), is_it);
    return at == rivals->second.rend() ? nullptr : &*at;
  }

  /// How far a kept state's level has been revised since it was kept.
  [[nodiscard]] double slip_of(node_id kept) const {
    const auto pinned = pinned_.find(kept);
    return pinned == pinned_.end() ? 0 : runs_.of(kept).level - pinned->second;
  }

  [[nodiscard]] bool differs(const gain_estimate& now, const gain_estimate& before) const {
    const double unit = std::max(now.error, 1e-6);
    return std::abs(now.gain - before.gain) > unit / 4 ||
           std::abs(now.error - before.error) > unit / 4;
  }

  void revise(contender& c, tree& t, bool always) {
    node& n = t.edit(c.node);
    const gain_estimate measured{.gain = runs_.of(n.id).level - runs_.of(n.parent).level,
                                 .error = runs_.error_of(n.id)};
    c.over_parent = measured;
    if (c.by_parts) return;
    gain_estimate told = c.over_parent;
    if (n.share == 1) told.gain += slip_of(n.parent);
    if (!always && !differs(told, c.published)) return;
    c.published = told;
    reading found{.node = n.id,
                  .parent = n.parent,
                  .gain = told.gain,
                  .error = static_cast<float>(told.error),
                  .share = static_cast<float>(n.share),
                  .excess = static_cast<float>(n.excess)};
    // The gain of several changes together belongs to none of them.
    if (n.proposal.along.empty()) t.read(found);
    if (n.status != node_status::reverted) return;
    n.speedup = gain_estimate{measured.gain, std::hypot(measured.error, runs_.error_of(n.parent))}
                    .as_speedup(noise().freedom);
  }

  /// `kept` has raised the bar for the other contenders of its key. Returns by how much: by `gain`,
  /// or else by its own contender's.
  double overtake(const action& kept, std::optional<double> gain, const tree& t) {
    const auto rivals = contenders_.find(kept.key);
    if (rivals == contenders_.end()) return 0;
    if (const contender* c = gain ? nullptr : find_alone(kept, t))
      gain = c->over_parent.gain - c->overtaken;
    for (contender& c : rivals->second) c.overtaken += gain.value_or(0);
    return gain.value_or(0);
  }

  /// Drops the weakest contender of the key that has most.
  void make_room() {
    if (count_ < most_contenders) return;
    const auto weaker = [](const contender& a, const contender& b) {
      return a.over_parent.gain - a.overtaken < b.over_parent.gain - b.overtaken;
    };
    const auto fullest =
        std::max_element(contenders_.begin(), contenders_.end(), [&](const auto& a, const auto& b) {
          return a.second.size() != b.second.size() ? a.second.size() < b.second.size()
                                                    : weaker(b.second[0], a.second[0]);
        });
    std::vector<contender>& rivals = fullest->second;
    rivals.erase(std::min_element(rivals.begin(), rivals.end(), weaker));
    if (rivals.empty()) contenders_.erase(fullest);
    --count_;
  }

  run_model runs_;
  std::vector<std::string> places_;
  contenders_by_key contenders_;
  std::size_t count_ = 0;
  std::unordered_map<node_id, double> pinned_;  ///< Each kept state's level when it was kept.
  gain_estimate current_published_;
  bool refitted_ = false;
};

}  // namespace pleach::detail
