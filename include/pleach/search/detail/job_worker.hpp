#pragma once

#include <exception>
#include <pleach/measure/compare.hpp>
#include <pleach/measure/detail/limits.hpp>
#include <pleach/measure/detail/take_sample.hpp>
#include <pleach/search/detail/any_target.hpp>
#include <pleach/search/detail/job_facts.hpp>
#include <pleach/search/host.hpp>
#include <utility>

namespace pleach::detail {

/// Calls `step`, and gives what it throws as a failure.
template <class Step>
std::optional<failure> failure_of(Step step) {
#if defined(__cpp_exceptions)
  try {
    step();
  } catch (const std::exception& thrown) {
    return failure{.message = std::string("the target threw: ") + thrown.what()};
  }
#else
  step();
#endif
  return std::nullopt;
}

/// Carries out one job, and leaves in `out` as much as it learns.
struct job_worker {
  const any_target& target;
  const job& work;
  const host& around;
  const any_rule& rule;
  job_result& out;
  std::optional<sample> handed{};  ///< By the check.
  std::size_t runs_begun = 0;

  void run() {
    if (!build(work.subject)) return;
    if (work.kind == job_kind::profile) {
      profile();
      return;
    }
    if (takes_pairs(work.kind)) {
      if (work.kind != job_kind::confirm || check_held_out()) take_pairs();
    } else if (!work.runs.check || check()) {
      if (work.kind == job_kind::survey) {
        survey();
      } else if (work.plan.screen_gain > 0) {
        screen();
      } else if (work.runs.subject > 0) {
        take_runs();
      }
    } else if (work.kind == job_kind::screen && handed && !out.failure && out.gate &&
               out.gate->used) {
      sample_of(work.subject, work.seed);  // it is paid for, and shows what the accuracy would buy
    }
    // Last, because a candidate can also tamper while it runs.
    if (!out.failure) out.conditions.fingerprint = target.fingerprint(work.subject);
  }

  bool build(const state& s) {
    out.reference_failed = &s == &work.reference;  // in case the target throws
    out.failure = target.build(s);
    return !out.failure;
  }

  bool check() {
    const double start = around.now();
    check_result found = target.check(work.subject, {work.runs.check_deadline_s});
    out.check_s = around.now() - start;
    if (found.cut_off) {
      out.cut_off_s = out.check_s;
      return false;
    }
    out.failure = std::move(found.failure);
    out.gate = std::move(found.gate);
    handed = std::move(found.sample);
    return !out.failure && (!out.gate || out.gate->pass);
  }

  /// Before the pairs, so that the time that a refused state would take goes to the next in line.
  bool check_held_out() {
    check_result found = target.check_held_out(work.subject);
    out.failure = std::move(found.failure);
    out.gate = std::move(found.gate);
    return !out.failure && (!out.gate || out.gate->pass);
  }

  any_run runner(const state& s) {
    return [this, &s](std::uint64_t seed) -> sample {
      out.reference_failed = &s == &work.reference;
      if (around.cancelled())
        return {.failure = failure{.message = "cancelled", .machine_fault = true}};
      if (handed && &s == &work.subject) return *std::exchange(handed, std::nullopt);
      // The two runs of a pair share a start, so that its luck cancels.
      if (work.kind == job_kind::final && runs_begun++ % 2 == 0) target.start_afresh();
      const deadline by{out.reference_failed ? std::nullopt : work.runs.deadline_s};
      sample taken;
      if (auto thrown = failure_of([&] { taken = target.measure(s, seed, by); }))
        taken.failure = std::move(thrown);
      return taken;
    };
  }

  /// None if it fails or is cut off, and `out` then says so.
  std::optional<sample> sample_of(const state& s, std::uint64_t seed) {
    const bool of_reference = &s == &work.reference;
    auto run_once = runner(s);
    for (std::size_t left = work.plan.retries;; --left) {
      const double start = around.now() - (handed && !of_reference ? out.check_s : 0);
      sample taken = take_sample(run_once, seed, around.now);
      if (taken.cut_off && !of_reference) {
        out.cut_off_s = taken.wall_s;
        return std::nullopt;
      }
      if (!taken.failure) {
        out.runs.push_back({.figure = taken.figure,
                            .wall_s = *taken.wall_s,
                            .cost_s = around.now() - start,
                            .of_reference = of_reference});
        if (is_positive(taken.start_s)) out.start_s = std::max(out.start_s, taken.start_s);
        if (!of_reference) out.conditions = {.origin = taken.origin, .workload = taken.workload};
        return taken;
      }
      if (!taken.failure->machine_fault)
        ++(of_reference ? out.failed_reference_runs : out.failed_runs);
      if (left > 0) continue;
      out.failure = std::move(taken.failure);
      return std::nullopt;
    }
  }

  /// A profile only steers the search, so just the baseline's must succeed.
  void profile() {
    const double start = around.now();
    auto found = target.profile(work.subject);
    out.profile_s = around.now() - start;
    if (found) {
      out.profile = std::move(*found);
    } else if (work.subject.actions().empty()) {
      out.failure = failure{.message = found.error().message};
    }
  }

  void survey() {
    for (std::size_t i = 0; i < std::max(work.plan.warmup + 1, work.runs.subject); ++i) {
      const auto taken = sample_of(work.subject, work.seed + i);
      if (!taken) return;
      // The campaign looks at one cold run, and learns from it whether first runs are slow.
      if (i + 1 < work.plan.warmup) out.runs.pop_back();
      out.figure = taken->figure;
      metric_medians finite;
      finite.add(taken->metrics);
      out.metrics = finite.get();
    }
    profile();
  }

  /// The two states take turns, so that each run of one has a run of the other beside it.
  void take_runs() {
    const run_plan& plan = work.runs;
    const std::size_t references = work.known.contains(around.place)
                                       ? plan.reference
                                       : std::max<std::size_t>(plan.reference, 2);
    for (std::size_t i = 0; i < work.plan.warmup; ++i) {
      if (!sample_of(work.subject, ~work.seed - i)) return;
      out.runs.pop_back();
    }
    metric_medians others;
    for (std::size_t i = 0; i < std::max(plan.subject, references); ++i) {
      if (i < plan.subject) {
        const auto taken = sample_of(work.subject, work.seed + 2 * i);
        if (!taken) return;
        others.add(taken->metrics);
      }
      if (i == 0 && references > 0 && !build(work.reference)) return;
      if (i < references && !sample_of(work.reference, work.seed + 2 * i + 1)) return;
    }
    out.metrics = others.get();
    if (plan.profile) profile();
  }

  std::optional<double> reference_figure() {
    if (const auto found = work.known.find(around.place); found != work.known.end())
      return found->second;
    if (!build(work.reference)) return std::nullopt;
    std::vector<double> figures;
    for (std::uint64_t i = 0; i < 3; ++i) {
      const auto taken = sample_of(work.reference, work.seed + i);
      if (!taken) return std::nullopt;
      figures.push_back(taken->figure);
    }
    return median(std::move(figures));
  }

  /// With `screen_gain`. A second sample is taken only if the first leaves the answer open.
  void screen() {
    constexpr double clear_miss =
        0.3;  // parts of `screen_gain`, on either side of the half that passes
    constexpr double clear_hit = 0.9;
    const std::optional<double> reference = reference_figure();
    metric_medians others;
    for (std::uint64_t i = 0; reference && i < 2; ++i) {
      const auto taken = sample_of(work.subject, work.seed + i);
      if (!taken) return;
      others.add(taken->metrics);
      out.pairs.push_back({.reference = *reference, .candidate = taken->figure});
      const double part = screened_part(out.pairs, work.plan);
      if (part < clear_miss || part > clear_hit) break;
    }
    out.metrics = others.get();
  }

  void take_pairs() {
    if (!build(work.reference)) return;
    any_rule decides = rule ? rule : work.custom_rule;
    if (!decides) decides = work.rule;
    paired_samples taken = compare_runs(runner(work.reference), runner(work.subject), work.plan,
                                        work.seed, decides, around.now);
    out.pairs = std::move(taken.pairs);
    out.metrics = std::move(taken.metrics);
    out.conditions = {.origin = taken.origin, .workload = std::move(taken.workload)};
    out.failure = std::move(taken.failure);
    out.reference_failed = taken.reference_failed;
    out.failed_runs = taken.failed_candidate_runs;
    out.failed_reference_runs = taken.failed_reference_runs;
  }
};

}  // namespace pleach::detail
