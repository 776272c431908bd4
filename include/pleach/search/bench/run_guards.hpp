// The guards that see each run and each check of a job's subject.
#pragma once

#include <pleach/measure/statistics/limits.hpp>
#include <pleach/search/bench/allowances.hpp>
#include <pleach/search/bench/stored_target.hpp>
#include <pleach/search/detail/job_facts.hpp>

namespace pleach::detail {

/// Leaves what it finds in the job's result.
class run_guards {
 public:
  run_guards(stored_target& target, const job& work, job_result& out)
      : target_(target), work_(work), out_(out), baseline_(work.subject.original()) {}

  /// Whether something has happened that no further run can mend.
  [[nodiscard]] bool refuse() const { return other_work_ || went_wrong(out_); }

  /// Whether further runs could show that a noisy figure is within its bound.
  [[nodiscard]] bool undecided() const {
    return std::any_of(uses_.begin(), uses_.end(), [&](const auto& use) {
      return use.second.at(needs_confidence() ? 0.01 : 0.5) == standing::open;
    });
  }

  /// Workloads and scores may depend on the seed. So a lone run that seems wrong is held against
  /// one of the baseline at the same seed.
  void see(const sample& own, const sample* beside, std::uint64_t seed, bool timed) {
    const bool is_paired = beside != nullptr;
    double offset = work_.reference_used;
    const bool seems_wrong =
        (own.gate && !own.gate->pass) || own.workload != work_.workload.value_or(own.workload);
    sample control;
    if (work_.subject.hash() == 0) {
      beside = &own;
    } else if (beside == nullptr && seems_wrong && !refuse() && !target_.build(baseline_)) {
      control = target_.measure(baseline_, seed);
      if (!control.failure) beside = &control;
      offset = 0;
    }
    if (!other_work_) {
      out_.conditions = {.origin = own.origin, .workload = own.workload};
      if (beside != nullptr) out_.conditions.workload_beside = beside->workload;
      other_work_ = beside != nullptr && beside->workload != own.workload;
    }
    const gate_report other =
        beside != nullptr && beside->gate ? *beside->gate : gate_report{.pass = true};
    if (is_graded(own.gate)) {
      const double part = *own.gate->used + (other.used ? offset - *other.used : 0);
      if (timed || part > 1) uses_[usage::of_check].add(part, own.gate->reason);
    } else if (own.gate && !own.gate->pass && other.pass) {
      out_.gate = own.gate;
    }
    if (work_.subject.hash() != 0 && (timed || is_paired) && !refuse())
      take(target_.check_run(work_.subject, is_paired ? work_.reference : baseline_, seed));
    if (!timed || work_.kind == job_kind::survey) return;  // that has a cold run
    for (const auto& [name, part] : limits_used(work_.limits, own.metrics))
      uses_[name].add(part, worst_breach(work_.limits, own.metrics).value_or(breach{}).reason);
    for (const metric_limit& limit : work_.limits) {
      if (!own.metrics.contains(limit.name)) out_.breach = limit.name + " was not reported";
    }
  }

  /// Takes one check of the subject. False if that ends the job.
  bool take(const check_result& found) {
    out_.failure = found.failure;
    if (!found.gate || (out_.gate && !out_.gate->pass)) return !refuse();
    out_.gate = found.gate;
    out_.gate->pass = out_.gate->pass || (found.gate->used > 1.0 && any_accuracy());
    return !refuse();
  }

  /// Repeats a check as far as its cost allows. The held-out one is repeated only if it is noisy.
  void qualify(bool held_out) {
    const std::string name = held_out ? usage::of_held_out : usage::of_check;
    const double start = target_.now();
    allowance_use use;
    for (std::size_t n = 1; !refuse(); ++n) {
      const check_result found = target_.check(work_.subject, held_out);
      if (found.failure || !is_graded(found.gate)) {
        if (!take(found) || !found.gate) return;
      } else {
        use.add(*found.gate->used, found.gate->reason);
      }
      if (!held_out) out_.checks = n;
      const bool noisy = use.summed().squares > 0;
      const std::size_t least = noisy ? static_cast<std::size_t>(tuned::allowance_runs)
                                : use.parts.empty() ? 1
                                                    : 2;
      const double each_s = (target_.now() - start) / static_cast<double>(n);
      const bool spent =
          n >= work_.qualify->checks || each_s * static_cast<double>(n) > work_.qualify->checks_s;
      if (n >= least && (spent || (held_out && !noisy))) break;
    }
    if (use.parts.empty() || refuse()) return;
    // The baseline's score is as noisy, and the target may have taken it only once.
    if (use.summed().squares > 0 && !target_.build(baseline_)) {
      for (double& part : use.parts)
        part -= target_.check(baseline_, held_out).gate.value_or(gate_report{}).used.value_or(0);
    }
    for (const double part : use.parts) uses_[name].add(part, use.worst);
  }

  /// Judges the allowances, once all runs and checks are in.
  void conclude() {
    for (const auto& [name, use] : uses_) {
      // A state that passes was more likely lucky than not, and others will be measured against it.
      const moments all = use.summed();
      out_.used[name] = all.mean + (needs_confidence() ? std::sqrt(all.variance() / all.count) : 0);
      const bool is_score = name == usage::of_check || name == usage::of_held_out;
      const bool within = use.at(needs_confidence() ? 0.05 : 0.5) == standing::within;
      if (within || refuse() || (is_score && any_accuracy())) continue;
      if (is_score) out_.gate = {.reason = use.reason(name), .used = out_.used[name]};
      if (!is_score) out_.breach = use.reason(name);
    }
  }

 private:
  using standing = allowance_use::standing;

  /// Whether the part that it used is all that a report has to say.
  static bool is_graded(const std::optional<gate_report>& gate) {
    return gate && gate->used && (gate->pass || *gate->used > 1);
  }

  [[nodiscard]] bool any_accuracy() const { return work_.qualify && work_.qualify->any_accuracy; }

  /// Confidence is asked for once, before a keep. Other jobs refuse only what is beyond a bound.
  [[nodiscard]] bool needs_confidence() const {
    return work_.qualify && work_.kind != job_kind::final;
  }

  stored_target& target_;
  const job& work_;
  job_result& out_;
  state baseline_;
  std::map<std::string, allowance_use> uses_;
  bool other_work_ = false;
};

}  // namespace pleach::detail
