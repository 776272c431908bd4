// What a campaign's steps have cost, for planning the next ones.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <pleach/search/detail/job_facts.hpp>
#include <pleach/search/event.hpp>

namespace pleach::detail {

/// A mean in which old values fade.
class recent_mean {
 public:
  void add(double x) {
    count_ = std::min(count_ + 1, tuned::cost_memory);
    mean_ += (x - mean_) / count_;
  }
  [[nodiscard]] double get() const noexcept { return mean_; }
  [[nodiscard]] double count() const noexcept { return count_; }

 private:
  double mean_ = 0;
  double count_ = 0;
};

class cost_book {
 public:
  recent_mean prepare_s;  ///< To build and check a new state.
  recent_mean revisit_s;  ///< The same for one that has run before, whose build may be gone.
  recent_mean new_run_s;  ///< One run of a new state.
  recent_mean profile_s;
  double check_s = 0;    ///< The baseline's.
  double start_s = 0;    ///< A fresh start, which each pair of the final measurement needs.
  double testing_s = 0;  ///< All confirmations and audits.
  std::size_t runs = 0;
  std::size_t tested_runs = 0;
  std::size_t reruns = 0;  ///< Screens of states that had run before,
  std::size_t builds = 0;  ///< and of the others.

  /// `revisit` says that the job's subject has been built before.
  void take(const events::told& e, node_id reference, bool revisit) {
    const job_result& r = e.result;
    double overhead_s = r.cost_s - r.profile_s;
    for (const single_run& run : r.runs) {
      overhead_s -= run.cost_s;
      time_of(run.of_reference ? reference : e.node).add(run.cost_s, run.wall_s);
      if (e.kind == job_kind::screen && !revisit && !run.of_reference) new_run_s.add(run.cost_s);
    }
    runs += r.runs.size();
    if (r.start_s > 0) start_s = r.start_s;
    if (!r.profile.empty()) profile_s.add(r.profile_s);
    if (e.kind == job_kind::survey && e.node == tree::root) check_s = std::max(check_s, r.check_s);
    if (e.kind == job_kind::survey && !r.runs.empty() && new_run_s.count() == 0)
      first_build_s_ = overhead_s - r.runs.back().cost_s;
    if (e.kind == job_kind::screen && !r.failure) {
      (revisit ? revisit_s : prepare_s).add(std::max(overhead_s, 0.0));
      ++(revisit ? reruns : builds);
    }
    if (!takes_pairs(e.kind)) return;
    runs += 2 * r.pairs.size();
    if (e.kind == job_kind::confirm || e.kind == job_kind::audit) {
      testing_s += r.cost_s;
      tested_runs += 2 * r.pairs.size();
    }
    // A worker or a journal with no single runs still says what a pair costs.
    const double each_s = r.cost_s / static_cast<double>(2 * r.pairs.size() + 2);
    for (const node_id id : {reference, e.node}) {
      if (!r.pairs.empty() && run_s(id) == 0) time_of(id).add(each_s, 0);
    }
  }

  /// A trial that moved so many groups to new configurations has taken `seconds`.
  void take_joint(double seconds, std::size_t groups) {
    (groups == 1 ? alone_s_ : together_s_).add(seconds);
    if (groups > 1) together_.add(static_cast<double>(groups));
  }

  [[nodiscard]] bool knows_joint_cost() const { return together_.count() > 0; }

  /// Whether most of a trial's cost is the same however many groups it moves, as a server's start
  /// is. Where each has a build of its own, they had better go by their scores.
  [[nodiscard]] bool moves_together() const {
    if (in_runs(prepare_s.count() > 0 ? prepare_s.get() : first_build_s_) < 1) return true;
    if (alone_s_.count() < tuned::small_sample) return false;
    const double each_s = (together_s_.get() - alone_s_.get()) / std::max(together_.get() - 1, 1.0);
    return 2 * each_s < alone_s_.get();
  }

  /// One run of a node's state; 0 if unknown.
  [[nodiscard]] double run_s(node_id id) const {
    return id < times_.size() ? times_[id].mean_s : 0;
  }
  [[nodiscard]] work_costs of(node_id best) const {
    return {
        .prepare_s = prepare_s.get(), .run_s = run_s(best), .baseline_run_s = run_s(tree::root)};
  }
  /// The longest that a run of it took, by the clock that a deadline applies to.
  [[nodiscard]] double longest_s(node_id id) const {
    return id < times_.size() ? times_[id].longest_s : 0;
  }

  /// How many runs cost as much as `seconds`. Times that are too short to plan by count as nothing,
  /// so that a clock's jitter does not steer a search of a program that takes no time.
  [[nodiscard]] double in_runs(double seconds) const {
    return seconds / std::max(new_run_s.get(), tuned::least_run_s);
  }

 private:
  struct run_time {
    float mean_s = 0;
    float longest_s = 0;
    float count = 0;

    void add(double cost_s, double wall_s) {
      count = std::min(count + 1, static_cast<float>(tuned::cost_memory));
      mean_s += (static_cast<float>(cost_s) - mean_s) / count;
      longest_s = std::max(longest_s, static_cast<float>(wall_s));
    }
  };

  run_time& time_of(node_id id) {
    if (times_.size() <= id) times_.resize(id + 1);
    return times_[id];
  }

  std::deque<run_time> times_;
  double first_build_s_ = 0;  ///< What the baseline took to build and check, beyond one run.
  recent_mean alone_s_;
  recent_mean together_s_;
  recent_mean together_;  ///< The groups that those trials moved.
};

}  // namespace pleach::detail
