// The bench's hands: one job on one target.
#pragma once

#include <algorithm>
#include <pleach/measure/compare.hpp>
#include <pleach/search/bench/run_guards.hpp>
#include <pleach/search/options.hpp>
#include <utility>

namespace pleach::detail {

inline pleach::profile profile_of(const metrics& parts) {
  std::vector<bottleneck> times;
  for (const auto& [name, time] : parts) times.push_back({name, time});
  return pleach::profile(times);
}

/// Carries out one job, and leaves in `out` as much as it learns.
struct job_worker {
  const any_target& bare;
  const job& work;
  const host& around;
  const any_rule& rule;
  job_result& out;
  stored_target& target;
  run_guards guards{target, work, out};
  std::optional<sample> handed{};  ///< By the check.
  std::size_t runs_begun = 0;
  const state* last_run = nullptr;
  bool build_failed = false;

  void run() {
    if (!build(work.subject)) return;
    if (work.kind == job_kind::profile) {
      profile();
      return;
    }
    if (takes_pairs(work.kind)) {
      take_pairs();
    } else if (!work.runs.check || check()) {
      if (work.kind == job_kind::survey) {
        survey();
      } else if (work.runs.subject > 0) {
        take_runs();
      }
    } else if (work.kind == job_kind::screen && handed && !out.failure && out.gate &&
               out.gate->used) {
      sample_of(work.subject, work.seed);  // it is paid for, and shows what the accuracy would buy
    }
    guards.conclude();
    // Last, because a candidate can also tamper while it runs.
    if (!out.failure) out.conditions.fingerprint = bare.fingerprint(work.subject);
  }

  bool build(const state& s) {
    out.reference_failed = &s == &work.reference;
    build_failed = true;  // in case the target throws
    out.failure = bare.build(s, work.qualify.has_value());
    build_failed = out.failure.has_value();
    return !build_failed;
  }

  bool check() {
    const double start = target.now();
    check_result found = target.check(work.subject, false, {work.runs.check_deadline_s});
    out.check_s = target.now() - start;
    if (found.cut_off) out.cut_off_s = out.check_s;
    handed = std::move(found.sample);
    return !found.cut_off && guards.take(found);
  }

  any_run runner(const state& s) {
    return [this, &s](std::uint64_t seed) -> sample {
      last_run = &s;
      if (handed && &s == &work.subject) return *std::exchange(handed, std::nullopt);
      // The two runs of a pair share a start, so that its luck cancels.
      if (work.kind == job_kind::final && runs_begun++ % 2 == 0) bare.start_afresh();
      return target.measure(s, seed, {&s == &work.reference ? std::nullopt : work.runs.deadline_s});
    };
  }

  /// None if it fails or is cut off, and `out` then says so.
  std::optional<sample> sample_of(const state& s, std::uint64_t seed, bool timed = true) {
    for (std::size_t i = last_run == &s || !timed ? 0 : work.plan.settle; i > 0; --i) {
      if (!sample_of(s, combine(seed, i), false)) return std::nullopt;
    }
    const bool of_reference = out.reference_failed = &s == &work.reference;
    const bool is_handed = handed && !of_reference;
    auto run_once = runner(s);
    sample taken;
    double start = 0;
    std::size_t retries = work.plan.retries;
    passing_over(retries, [&] {
      start = target.now() - (handed && !of_reference ? out.check_s : 0);
      taken = take_sample(run_once, seed, [&] { return target.now(); });
      if (taken.failure && !taken.failure->machine_fault && !taken.cut_off)
        ++(of_reference ? out.failed_reference_runs : out.failed_runs);
      return !taken.failure || taken.cut_off;
    });
    if (taken.cut_off) out.cut_off_s = taken.wall_s;
    if (taken.failure && !taken.cut_off) out.failure = taken.failure;
    if (taken.failure || taken.cut_off) return std::nullopt;
    if (timed)
      out.runs.push_back(
          {taken.figure, *taken.wall_s, target.now() - start, of_reference, taken.parts});
    if (is_positive(taken.start_s)) out.start_s = std::max(out.start_s, taken.start_s);
    // A check's own run has the seed 0.
    if (!of_reference) guards.see(taken, nullptr, is_handed ? 0 : seed, timed);
    return taken;
  }

  /// A profile only steers the search, so just the baseline's must succeed.
  void profile() {
    const double start = around.now();
    auto found = bare.profile(work.subject);
    out.profile_s = around.now() - start;
    if (found) {
      out.profile = std::move(*found);
      if (out.profile.empty() && !out.runs.empty()) out.profile = profile_of(out.runs.back().parts);
    } else if (work.subject.actions().empty()) {
      out.failure = failure{.message = found.error().message};
    }
  }

  void survey() {
    for (std::size_t i = 0; i < std::max(work.plan.warmup + 1, work.runs.subject); ++i) {
      // The campaign looks at one cold run, and learns from it whether first runs are slow.
      const auto taken = sample_of(work.subject, work.seed + i, i + 1 >= work.plan.warmup);
      if (!taken) return;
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
    const bool is_known = plan.alone || work.known.contains(around.place);
    const std::size_t references = std::max<std::size_t>(plan.reference, is_known ? 0 : 1);
    for (std::size_t i = 0; i < work.plan.warmup; ++i) {
      if (!sample_of(work.subject, ~work.seed - i, false)) return;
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

  /// Of use means narrow enough to tell the gain from none.
  [[nodiscard]] bool is_of_use(std::span<const sample_pair> pairs) const {
    const estimate e = speedup_of(pairs, work.plan.goal);
    const double wanted =
        std::clamp(std::abs(std::log(e.value)) / 2, tuned::least_shift / 2, tuned::useful_reach);
    const double reach = std::log(e.high.value_or(HUGE_VAL) / e.value);
    // Stopping on a few pairs that agree by luck would make the interval too narrow.
    return reach < 1e-9 || (reach <= wanted && pairs.size() >= measurement_options{}.final_pairs);
  }

  void take_pairs() {
    constexpr std::size_t most_spare_pairs = 200;
    const auto spare_pairs = static_cast<std::size_t>(tuned::allowance_runs);
    const qualification terms = work.qualify.value_or(qualification{});
    if (!build(work.reference)) return;
    out.reference_failed = false;
    // First, so that the time that a refused state would take goes to the next in line.
    if (work.qualify && !terms.any_accuracy) guards.qualify(true);
    guards.conclude();
    if (guards.refuse()) return;

    const any_rule decides = rule ? rule : work.custom_rule ? work.custom_rule : sequential_rule{};
    const double start = target.now();
    const std::size_t planned = work.plan.max_pairs;
    bool wanted = false;  // whether the state may yet be recommended
    const auto goes_on = [&](std::span<const sample_pair> pairs,
                             const comparison_plan& /*longer*/) {
      if (guards.refuse()) return verdict::not_better;
      const verdict speed = decides(pairs, work.plan);
      wanted = speed == verdict::better || !terms.if_faster;
      const bool is_cheap = target.now() - start < terms.spare_s;
      const bool more = (speed == verdict::undecided && pairs.size() < planned) ||
                        (wanted && guards.undecided() && pairs.size() < planned + spare_pairs) ||
                        (is_cheap && !is_of_use(pairs));
      if (more) return verdict::undecided;
      return speed == verdict::undecided ? verdict::inconclusive : speed;
    };
    comparison_plan longer = work.plan;
    longer.max_pairs = std::max(planned + spare_pairs, most_spare_pairs);
    paired_samples taken = compare_runs(
        runner(work.reference), runner(work.subject), longer, work.seed, goes_on,
        [&] { return target.now(); }, std::bind_front(&run_guards::see, &guards));
    out.pairs = std::move(taken.pairs);
    out.metrics = std::move(taken.metrics);
    out.reference_failed = taken.failure && taken.reference_failed;
    if (taken.failure) out.failure = std::move(taken.failure);
    out.failed_runs = taken.failed_candidate_runs;
    out.failed_reference_runs = taken.failed_reference_runs;
    out.settle = taken.settle;
    // After the runs, since a state may be wrong only once it is warm.
    if (work.qualify && wanted) guards.qualify(false);
  }
};

}  // namespace pleach::detail
