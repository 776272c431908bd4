// Does the jobs of `tune_shapes` on the target, and none of them twice.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/dispatch/shapes_options.hpp>
#include <pleach/search/perform.hpp>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach::detail {

class shape_bench {
 public:
  shape_bench(const any_target& target, const shapes_options& options, configuration baseline)
      : target_(target), options_(options), baseline_(std::move(baseline)) {
    for (const shape_job& done : options.journal.earlier) {
      remember(done);
      if (done.step == shape_step::final) reigned_.insert(pair_hash(done));
    }
  }

  [[nodiscard]] const configuration& baseline() const noexcept { return baseline_; }

  /// Why no more jobs can be done, if that is so. `run` then gives null.
  [[nodiscard]] std::optional<stop_reason> halted() const noexcept { return halted_; }
  [[nodiscard]] const std::string& halt_note() const noexcept { return halt_note_; }
  [[nodiscard]] const std::optional<error>& journal_error() const noexcept { return unstored_; }

  void halt(stop_reason why, std::string note) {
    halted_ = why;
    halt_note_ = std::move(note);
  }

  /// The time of all jobs, those of earlier processes too.
  [[nodiscard]] double spent_s() const noexcept { return spent_s_; }

  /// The stored result, or else a new one. A shape's baseline must come before its other jobs.
  const job_result* run(shape_job asked) {
    constexpr int attempts = 4;
    if (const auto known = done_.find(asked.hash()); known != done_.end()) return &known->second;
    for (int attempt = 1; !halted_; ++attempt) {
      if (!options_.host.cancelled())
        asked.result = perform_job(target_, job_for(asked), options_.host, nullptr);
      const std::optional<failure>& failed = asked.result.failure;
      if (options_.host.cancelled()) {
        halt(stop_reason::cancelled, "");
      } else if (!failed || !(failed->machine_fault || is_baselines(asked))) {
        return keep(asked);
      } else if (attempt == attempts) {
        halt(failed->machine_fault ? stop_reason::machine_fault : stop_reason::baseline_failed,
             asked.sizes.text() + ": " + failed->message);
      } else if (failed->machine_fault) {
        options_.host.pause(attempt);
      }
    }
    return nullptr;
  }

  /// Why a result may not count; empty if it may.
  [[nodiscard]] std::string fault_of(const configuration& sizes, const job_result& r) const {
    if (r.failure) return r.failure->message;
    if (r.gate && !r.gate->pass) return "it fails its check: " + r.gate->reason;
    if (r.cut_off_s) return "it was cut off as far too slow";
    const job_result* base = baseline_on(sizes);
    if (base == nullptr) return "";
    if (r.conditions.origin != base->conditions.origin)
      return "its figure is " + std::string(name(r.conditions.origin)) + ", and the baseline's " +
             std::string(name(base->conditions.origin));
    if (r.conditions.workload != base->conditions.workload)
      return "it did other work than the baseline";
    if (r.conditions.fingerprint != base->conditions.fingerprint)
      return "it changed a protected file";
    return is_implausible(*base, r)
               ? "its gain is beyond max_speedup, and the wall clock does not see it"
               : "";
  }

  /// Whether it has passed its check on the shape, if there is one, and given a figure.
  [[nodiscard]] bool has_run(const configuration& sizes, const configuration& settings) const {
    return checked_.contains(pair_hash({.sizes = sizes, .settings = settings}));
  }

  /// Whether an earlier process took its final pairs on the shape.
  [[nodiscard]] bool was_reigning(const configuration& sizes, const configuration& settings) const {
    return reigned_.contains(pair_hash({.sizes = sizes, .settings = settings}));
  }

  [[nodiscard]] const job_result* baseline_on(const configuration& sizes) const {
    const shape_job asked{.step = shape_step::baseline, .sizes = sizes, .settings = baseline_};
    const auto found = done_.find(asked.hash());
    return found == done_.end() ? nullptr : &found->second;
  }

 private:
  /// The wall time of a model or a table says nothing about its figures.
  [[nodiscard]] bool is_implausible(const job_result& base, const job_result& r) const {
    if (r.conditions.origin != origin::measured || (r.pairs.empty() && r.runs.empty()))
      return false;
    std::vector<sample_pair> pairs = r.pairs;
    if (pairs.empty()) {
      pairs.push_back({.reference = base.runs.back().figure,
                       .candidate = r.runs.back().figure,
                       .reference_wall_s = base.runs.back().wall_s,
                       .candidate_wall_s = r.runs.back().wall_s});
    }
    if (speedup_of(pairs, options_.goal).value <= options_.max_speedup) return false;
    for (sample_pair& p : pairs)
      p = {.reference = std::max(p.reference_wall_s, 1e-9),
           .candidate = std::max(p.candidate_wall_s, 1e-9)};
    const estimate seen = speedup_of(pairs, goal::min);
    return seen.low.value_or(seen.value) <= plausibility_guard{}.min_wall_speedup;
  }

  /// Whether a failure is the baseline's, which is then tried again and never stored.
  [[nodiscard]] bool is_baselines(const shape_job& failed) const {
    return (failed.result.reference_failed ? failed.reference : failed.settings) == baseline_;
  }

  [[nodiscard]] job job_for(const shape_job& asked) const {
    constexpr std::size_t baseline_runs = 3;  // enough for a median, and to show the noise
    const state original(
        {{.key = shape_key, .payload = asked.sizes}, {.key = kernel_key, .payload = baseline_}});
    const auto with = [&](const configuration& c) {
      return original.with({.kind = kernel_key, .key = kernel_key, .payload = c});
    };
    job work{.kind = asked.step == shape_step::confirm ? job_kind::confirm
                     : asked.step == shape_step::final ? job_kind::final
                                                       : job_kind::screen,
             .subject = with(asked.settings),
             .reference = with(asked.reference),
             .seed = combine(options_.seed, asked.hash())};
    work.plan = options_.measurement.plan(work.kind, options_.goal);
    if (work.kind != job_kind::screen) return work;

    work.known[options_.host.place] = 1;  // so that the reference does not run
    work.runs = {.subject = asked.step == shape_step::baseline ? baseline_runs : 1,
                 .check = !has_run(asked.sizes, asked.settings)};
    if (asked.step == shape_step::baseline) return work;
    work.plan.warmup = 0;
    if (const double cutoff = options_.measurement.cutoff; cutoff > 0) {
      constexpr double least_deadline_s = 1;  // below this, a hiccup could end a good run
      work.runs.deadline_s =
          std::max(least_deadline_s, cutoff * baseline_on(asked.sizes)->runs.back().cost_s);
    }
    return work;
  }

  static std::uint64_t pair_hash(const shape_job& j) {
    return combine(j.sizes.hash(), j.settings.hash());
  }

  const job_result* keep(const shape_job& done) {
    const std::string fault = fault_of(done.sizes, done.result);
    if (done.step == shape_step::baseline && !fault.empty()) {
      halt(stop_reason::baseline_failed, done.sizes.text() + ": " + fault);
      return nullptr;
    }
    if (const result<> stored = options_.journal.store ? options_.journal.store(done) : result<>();
        !stored) {
      unstored_ = stored.error();
      halt(stop_reason::machine_fault, stored.error().message);
      return nullptr;
    }
    return remember(done);
  }

  const job_result* remember(const shape_job& done) {
    spent_s_ += done.result.cost_s;
    const bool is_single = done.step != shape_step::confirm && done.step != shape_step::final;
    if (is_single && fault_of(done.sizes, done.result).empty()) checked_.insert(pair_hash(done));
    return &(done_[done.hash()] = done.result);
  }

  const any_target& target_;
  const shapes_options& options_;
  configuration baseline_;
  std::unordered_map<std::uint64_t, job_result> done_;
  std::unordered_set<std::uint64_t> checked_;
  std::unordered_set<std::uint64_t> reigned_;
  double spent_s_ = 0;
  std::optional<stop_reason> halted_;
  std::string halt_note_;
  std::optional<error> unstored_;
};

}  // namespace pleach::detail
