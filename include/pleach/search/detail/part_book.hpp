// What the parts' own times say about each group's configurations, and about who acts on whom.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>
#include <pleach/measure/statistics/slow_runs.hpp>
#include <pleach/search/detail/part_times.hpp>
#include <pleach/search/event.hpp>
#include <pleach/tree/tree.hpp>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace pleach::detail {

/// One configuration of a group.
struct part_arm {
  action change{};
  node_id node = 0;  ///< The first trial that had it.
  double level = 0;  ///< Of the group's own time.
  double runs = 0;
  double doubt = 0;           ///< How far other groups may have moved `level` since.
  double harm = 0;            ///< The time that it adds to other groups' parts,
  double spill = 0;           ///< and to those of no group.
  std::uint64_t context = 0;  ///< The others' leaders, when those two were measured; or 0.
  std::size_t tries = 0;
  bool quiet = false;  ///< It ran alone, and no other part shifted.
  bool failed = false;
  bool soaked = false;  ///< It has been given many runs in a row.

  [[nodiscard]] double time() const { return std::exp(-level); }
};

/// A key with parameters, whose `bottlenecks` match parts that no other group has.
struct part_group {
  std::string key{};
  std::vector<std::string> bottlenecks{};
  std::vector<part_arm> arms{};  ///< The baseline's is the first.
  std::unordered_map<std::uint64_t, std::size_t> places{};
  std::size_t leader = 0;
  double first_level = 0;
  std::deque<double> surprises{};  ///< The sizes of the latest, in deviations of one run.
  double alone_for = 0;            ///< It may act on others, so it makes this many moves alone.
  double most_harm = 0;            ///< That one move has been seen to do, or undo.
  std::optional<configuration> flaky{};  ///< What all arms share that first ran and then failed.

  /// Of a new arm.
  [[nodiscard]] double failure_chance() const {
    const auto failures =
        std::count_if(arms.begin(), arms.end(), [](const part_arm& a) { return a.failed; });
    return (static_cast<double>(failures) + tuned::usual_failures) /
           static_cast<double>(arms.size() + 1);
  }

  /// The arm that `s` has, if it is known.
  [[nodiscard]] std::optional<std::size_t> arm_in(const state& s) const {
    const action* a = key.empty() ? nullptr : s.find(key);
    const auto found = places.find(a != nullptr ? a->hash() : 0);
    return found == places.end() ? std::nullopt : std::optional(found->second);
  }
};

/// The groups' leaders together are the *base*. A trial moves some groups away from it, and the
/// others stay. Those that stay show the machine's speed, and whether the movers act on them.
class part_book {
 public:
  /// The first has no key, and stands for the time that belongs to no group.
  std::vector<part_group> groups;
  bool counts_harm = false;  ///< See `joint_terms`.
  bool has_harm = false;
  bool settled = true;  ///< Whether each group's leader is known as it runs beside the others'.
  std::size_t last_movers = 0;
  std::size_t voids = 0;  ///< Trials in a row in which a shift had no one cause.
  std::size_t taken = 0;  ///< Trials that counted.

  [[nodiscard]] bool is_open() const { return groups.size() > 1 && !closed_; }
  [[nodiscard]] bool has_read(node_id id) const { return nodes_.contains(id); }
  [[nodiscard]] bool from_profiles() const { return times_.from_profiles(); }

  /// The place of a key's group; 0 if it has none.
  [[nodiscard]] std::size_t group_of(const std::string& key) const {
    for (std::size_t g = 1; g < groups.size(); ++g) {
      if (groups[g].key == key) return g;
    }
    return 0;
  }

  /// The deviation of one run of a group, by the median of its surprises and the usual one.
  [[nodiscard]] double noise_of(const part_group& g) const {
    std::vector<double> sizes(g.surprises.begin(), g.surprises.end());
    sizes.insert(sizes.end(), static_cast<std::size_t>(tuned::small_sample), usual_surprise_);
    return deviations_per_median * median(std::move(sizes));
  }

  [[nodiscard]] double error_of(const part_group& g, const part_arm& a) const {
    return std::hypot(noise_of(g) / std::sqrt(std::max(a.runs, 1.0)), a.doubt);
  }

  /// The time that an arm answers for.
  [[nodiscard]] double cost_of(const part_arm& a) const {
    return a.time() + a.spill + (counts_harm ? a.harm : 0);
  }

  /// Whether the other groups' times would stay as they are, if this arm became the leader.
  [[nodiscard]] static bool follows_quietly(const part_group& g, std::size_t arm) {
    const part_arm& before = g.arms[g.leader];
    const part_arm& now = g.arms[arm];
    return arm == g.leader || (now.quiet && now.harm == before.harm && now.spill == before.spill);
  }

  /// Of the base's time.
  [[nodiscard]] double share_of(std::size_t group) const {
    double whole = 0;
    for (const part_group& g : groups) whole += g.arms[g.leader].time();
    return groups[group].arms[groups[group].leader].time() / whole;
  }

  /// The leaders of all groups but `g`.
  [[nodiscard]] std::uint64_t context_of(std::size_t g) const {
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < groups.size(); ++i)
      hash = combine(hash, i == g ? 0 : groups[i].leader);
    return hash;
  }

  /// Whether a trial is the first with its last change, and not just another mixture.
  [[nodiscard]] bool began(const node& n) const {
    const std::size_t g = group_of(n.action().key);
    return g != 0 && std::any_of(groups[g].arms.begin(), groups[g].arms.end(),
                                 [&](const part_arm& a) { return a.node == n.id; });
  }

  /// The arms of `s` that have never run.
  [[nodiscard]] std::size_t fresh_in(const state& s) const {
    return static_cast<std::size_t>(
        std::count_if(groups.begin(), groups.end(), [&](const part_group& g) {
          const auto arm = g.arm_in(s);
          return arm && g.arms[*arm].runs == 0;
        }));
  }

  /// The sum of the parts when this state last ran, if groups act on each other.
  [[nodiscard]] std::optional<double> total_of(const state& s) const {
    const auto found = totals_.find(s.hash());
    return has_harm && found != totals_.end() ? std::optional(found->second) : std::nullopt;
  }

  void begin(const job_result& survey, goal aim, double run_noise) {
    times_ = part_times(survey, aim);
    usual_surprise_ = run_noise / deviations_per_median;
  }

  /// Makes a group of the proposal's key, if it can be one.
  void admit(const proposal& p, const tree& t) {
    const std::string& key = p.action.key;
    if (closed_ || !t.current_state().has_parameters(key) || !p.along.empty() ||
        group_of(key) != 0 || !times_.claim(p.bottlenecks))
      return;
    groups.resize(std::max<std::size_t>(groups.size(), 1));
    groups.push_back({.key = key, .bottlenecks = p.bottlenecks});
    for (const std::size_t g : {std::size_t{0}, groups.size() - 1}) {
      const std::vector<double> levels = times_.baseline_levels(g);
      part_group& own = groups[g];
      own.surprises.clear();
      moments all;
      for (const double level : levels) {
        if (all.count > 0)
          own.surprises.push_back(std::abs(level - all.mean) / std::sqrt(1 + 1 / all.count));
        all.add(level);
      }
      own.arms = {{.change = {.kind = p.action.kind, .key = own.key},
                   .level = all.mean,
                   .runs = all.count}};
      own.places = {{0, 0}};
      own.first_level = all.mean;
    }
    pool_surprises();
    totals_[0] = groups[0].arms[0].time() / share_of(0);
    follow(t[t.current()], t);
  }

  /// `n` has become the current state by other means than its parts. It takes the lead where it
  /// is new.
  void follow(const node& n, const tree& t) {
    for (part_group& g : groups) {
      if (enter(g, t.current_state(), n.id)) g.leader = g.arms.size() - 1;
    }
    settled = settled && n.id == tree::root;
  }

  /// Trials are judged by the whole from now on.
  void close() { closed_ = true; }

  /// A trial is about to run on these terms.
  void open(const node& n, const joint_terms& terms, const tree& t) {
    nodes_.insert(n.id);
    const state s = t.state_of(n.id);
    for (part_group& g : groups) {
      enter(g, s, n.id);
      if (!terms.traces) ++g.arms[g.arm_in(s).value()].tries;
    }
    for (const action& a : terms.leaders) {
      const std::size_t g = group_of(a.key);
      if (const auto arm = g != 0 ? groups[g].arm_in(s.with(a)) : std::nullopt)
        lead(groups[g], *arm);
    }
    for (part_group& g : groups) g.arms[g.leader].soaked = g.arms[g.leader].soaked || terms.soaks;
  }

  void count_harm(tree& t) {
    counts_harm = true;
    for (part_group& g : groups) publish_all(g, t);
  }

  void lead(part_group& g, std::size_t arm) {
    settled = settled && follows_quietly(g, arm);
    g.leader = arm;
  }

  /// Takes the runs of one of its trials. If the very first has no parts, all trials go by the
  /// whole.
  void take(node_id id, const job_result& r, bool skip_first, tree& t) {
    const state s = t.state_of(id);
    const std::optional<part_levels> seen = times_.of(r, skip_first);
    if (!seen && taken == 0) {
      nodes_.clear();
      groups.clear();
      close();
    }
    if (!seen) return;
    std::vector<sighting> all;
    for (std::size_t g = 0; g < groups.size(); ++g) {
      if (const auto arm = groups[g].arm_in(s); arm && (g > 0 || times_.has_rest()))
        all.push_back(
            {&groups[g], &groups[g].arms[*arm], seen->levels[g], *arm != groups[g].leader});
    }
    last_movers = static_cast<std::size_t>(
        std::count_if(all.begin(), all.end(), [](const sighting& x) { return x.moved; }));
    take_out_the_machine(all);
    double& total = totals_[s.hash()] = 0;
    for (sighting& x : all) {
      total += std::exp(-x.level);
      const double limit = far_limit(
          std::hypot(noise_of(*x.group) / std::sqrt(seen->runs), error_of(*x.group, *x.arm)),
          pooled_);
      x.shifted = x.arm->runs > 0 && std::abs(x.surprise()) > limit;
    }
    if (!explain_shifts(all, t)) return;
    ++taken;
    for (const sighting& x : all) learn(x, seen->runs, t);
    pool_surprises();
  }

  void publish(const part_group& g, const part_arm& a, tree& t) const {
    if (g.key.empty() || (a.runs == 0 && !a.failed)) return;
    t.read(
        {.node = a.node,
         .gain = a.runs == 0 ? std::nullopt : std::optional(-std::log(cost_of(a)) - g.first_level),
         .error = static_cast<float>(error_of(g, a)),
         .part_of = g.key});
  }

 private:
  static constexpr double deviations_per_median = 1.4826;
  static constexpr std::size_t most_surprises = 64;

  struct sighting {
    part_group* group = nullptr;
    part_arm* arm = nullptr;
    double level = 0;
    bool moved = false;
    bool shifted = false;

    [[nodiscard]] double surprise() const { return level - arm->level; }
  };

  /// Whether the group's configuration in `s` is a new arm.
  static bool enter(part_group& g, const state& s, node_id id) {
    const action* a = g.key.empty() ? nullptr : s.find(g.key);
    if (a == nullptr || !g.places.try_emplace(a->hash(), g.arms.size()).second) return false;
    const part_arm leader = g.arms[g.leader];
    g.arms.push_back({.change = *a,
                      .node = id,
                      .level = leader.level,
                      .harm = leader.harm,
                      .spill = leader.spill});
    return true;
  }

  /// Where most groups stay, their median surprise is the machine's drift, or a slow run.
  void take_out_the_machine(std::vector<sighting>& all) {
    std::vector<double> surprises{drift_};
    for (const sighting& x : all) {
      if (!x.moved && x.arm->runs > 0 && x.arm->doubt == 0) surprises.push_back(x.surprise());
    }
    const bool shown = surprises.size() > std::max<std::size_t>(2, last_movers);
    if (shown) drift_ = median(surprises);
    for (sighting& x : all) x.level -= shown ? drift_ : 0;
  }

  /// Finds who shifted the groups that stayed. False if it could be any of several.
  bool explain_shifts(std::vector<sighting>& all, tree& t) {
    double harm = 0;
    double spill = 0;
    for (const sighting& x : all) {
      if (!x.moved && x.shifted)
        (x.group->key.empty() ? spill : harm) += std::exp(-x.level) - x.arm->time();
    }
    const bool quiet = harm == 0 && spill == 0;
    const bool alone = last_movers == 1 && settled;
    // A slow run shifts them too, but does not do it twice.
    voids = quiet || alone || last_movers == 0 ? 0 : voids + 1;
    for (sighting& x : all) {
      part_group& g = *x.group;
      if (x.moved && voids > 1) g.alone_for = std::max(g.alone_for, tuned::quiet_moves);
      if (x.moved && alone) charge(g, *x.arm, harm, spill, t);
      if (!x.moved && x.shifted && (voids > 1 || (last_movers == 0 && !settled))) {
        for (part_arm& a : g.arms) a.doubt = std::hypot(a.doubt, x.surprise());
        publish_all(g, t);
      }
    }
    has_harm = has_harm || (!quiet && voids != 1);
    settled = settled && voids < 2;
    settled = settled || last_movers == 0;
    return voids == 0;
  }

  /// `a` has run in the leader's place, and added so much time to other parts.
  void charge(part_group& g, part_arm& a, double harm, double spill, tree& t) const {
    a.quiet = harm == 0 && spill == 0;
    a.context = context_of(group_of(g.key));
    a.harm = g.arms[g.leader].harm + harm;
    a.spill = g.arms[g.leader].spill + spill;
    g.alone_for = a.quiet ? std::max(g.alone_for - 1, 0.0) : 2 * tuned::quiet_moves;
    g.most_harm = std::max(g.most_harm, std::abs(harm + spill));
    // Both count from the arm that does least.
    const double least_harm = std::min(a.harm, 0.0);
    const double least_spill = std::min(a.spill, 0.0);
    if (least_harm + least_spill == 0) return;
    for (part_arm& each : g.arms) {
      each.harm -= least_harm;
      each.spill -= least_spill;
    }
    publish_all(g, t);
  }

  void learn(const sighting& x, double runs, tree& t) const {
    part_arm& a = *x.arm;
    const double before = a.runs;
    if (a.runs == 0 || a.doubt > 0) {
      a.level = x.level;
      a.runs = runs;
      a.doubt = 0;
      a.failed = false;
      return publish(*x.group, a, t);
    }
    if (!x.shifted) {
      // Shifts are left out. If the noise is larger than it seems, the rest fill their range, and
      // raise it.
      std::deque<double>& surprises = x.group->surprises;
      surprises.push_back(std::abs(x.surprise()) / std::sqrt(1 / runs + 1 / a.runs));
      if (surprises.size() > most_surprises) surprises.pop_front();
      a.runs += runs;
      a.level += x.surprise() * runs / a.runs;
    } else if (x.moved) {
      a.doubt = std::abs(x.surprise());  // a third run will say which was right
      a.level = std::max(a.level, x.level);
    }
    // A leader runs all the time, and its tuner need only hear when it is known twice as well.
    if (x.moved || std::ilogb(a.runs) > std::ilogb(before)) publish(*x.group, a, t);
  }

  void publish_all(const part_group& g, tree& t) const {
    for (const part_arm& a : g.arms) publish(g, a, t);
  }

  void pool_surprises() {
    std::vector<double> all;
    for (const part_group& g : groups)
      all.insert(all.end(), g.surprises.begin(), g.surprises.end());
    pooled_ = static_cast<double>(all.size());
    if (!all.empty()) usual_surprise_ = median(std::move(all));
  }

  part_times times_;
  std::unordered_set<node_id> nodes_;
  std::unordered_map<std::uint64_t, double> totals_;
  double usual_surprise_ = 0;
  double pooled_ = 0;  ///< The surprises that it rests on.
  double drift_ = 0;
  bool closed_ = false;
};

}  // namespace pleach::detail
