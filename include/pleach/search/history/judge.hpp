// From a job's result to a decision.
#pragma once

#include <pleach/detail/text.hpp>
#include <pleach/search/bench/verdicts.hpp>
#include <pleach/search/detail/claims.hpp>
#include <pleach/search/detail/ledger.hpp>
#include <pleach/search/options.hpp>
#include <string>
#include <utility>

namespace pleach::detail {

/// Refuses a result that no worker could have produced.
inline result<> validate(const job_result& r, job_kind kind) {
  if (!is_finite(r.cost_s) || r.cost_s < 0) return error{"cost_s must be finite and at least 0"};
  if (!is_finite(r.start_s)) return error{"start_s must be finite"};
  if (r.figure && !is_positive(*r.figure)) return error{"the figure must be positive and finite"};
  for (const sample_pair& p : r.pairs) {
    if (!is_positive(p.reference) || !is_positive(p.candidate) || !is_finite(p.reference_wall_s) ||
        !is_finite(p.candidate_wall_s)) {
      return error{"every sample must be positive and finite; tell a failure instead"};
    }
  }
  for (const single_run& run : r.runs) {
    if (!is_positive(run.figure) || !is_finite(run.wall_s) || !is_finite(run.cost_s))
      return error{"every run must be positive and finite; tell a failure instead"};
    for (const auto& [part, time] : run.parts) {
      if (!is_finite(time) || time < 0)
        return error{"the part " + quote(part) + " must be finite and at least 0"};
    }
  }
  if (r.cut_off_s && !(kind == job_kind::screen && is_finite(*r.cut_off_s)))
    return error{"only a screen can be cut off, after a finite time"};
  for (const metrics* figures : {&r.metrics, &r.used}) {
    for (const auto& [metric, x] : *figures) {
      if (!is_finite(x)) return error{"the metric " + quote(metric) + " must be finite"};
    }
  }
  if (r.gate && r.gate->used && !is_finite(*r.gate->used))
    return error{"the part of its allowance that a gate says is used must be finite"};
  const bool refused = takes_pairs(kind) && r.gate && !r.gate->pass;
  if (!r.failure && !refused && kind != job_kind::screen && takes_pairs(kind) == r.pairs.empty()) {
    return error{"a " + std::string(name(kind)) + " job's result must " +
                 (r.pairs.empty() ? "hold pairs or a failure" : "hold no pairs")};
  }
  return {};
}

struct judge {
  const ledger& book;
  const campaign_options& options;
  const any_policies& policies;
  const pending_job& work;
  const job_result& told;
  const comparison_plan& plan;  ///< As the job was handed out.

  [[nodiscard]] decision decide() const {
    if (told.failure) return on_failure(*told.failure);
    decision d = on_success();
    d.used = limits_used(options.limits, told.metrics);
    for (const auto& [allowance, part] : told.used) d.used.try_emplace(allowance, part);
    if (told.gate && told.gate->used && !takes_pairs(work.kind))
      d.used[usage::of_check] = *told.gate->used;
    return d;
  }

 private:
  [[nodiscard]] decision on_success() const {
    if (!is_trial(work.kind)) return on_kept_state();
    if (told.gate && !told.gate->pass) return revert(cause::inaccurate, told.gate->reason);
    if (told.cut_off_s) return on_cut_off();
    if (auto crash = on_passing_failure()) return std::move(*crash);
    if (told.pairs.empty() && has_samples(told)) return on_single_runs();

    const bool compared = !told.pairs.empty();
    const auto broken = breach_in(told, options.limits);
    const bool better = compared && !broken && wins();
    const bool would_keep = better && work.kind > job_kind::compare;
    const ruling r = policies.review(gather(would_keep, told.pairs));
    const bool doubts = would_keep && r.says == ruling::type::remeasure;
    if (r.says == ruling::type::reject || (doubts && work.kind == job_kind::audit)) {
      return revert(cause::vetoed, r.reason);
    }
    if (broken) {
      decision d = revert(cause::over_limit, broken->reason, speedup());
      d.excess = broken->excess;
      return d;
    }
    if (compared && !better) return on_no_win();
    if (subject().parent != book.tree.current()) return on_stale();
    if (!compared) return {.outcome = outcome::advanced, .next = job_kind::compare};
    if (!would_keep) return {.outcome = outcome::advanced, .next = job_kind::confirm};
    if (doubts)
      return {.outcome = outcome::advanced,
              .next = job_kind::audit,
              .diagnosis = {.cause = cause::none, .finding = r.reason}};
    return {.outcome = outcome::kept, .diagnosis = why_kept(), .speedup = speedup()};
  }

  [[nodiscard]] const node& subject() const { return book.tree[work.node]; }
  [[nodiscard]] bool against_parent() const { return book.reference_of(work) == subject().parent; }

  /// Over the parent. Pairs with an earlier state do not show that, so the search's belief stands.
  [[nodiscard]] estimate speedup() const {
    return against_parent() ? speedup_of(told.pairs, options.goal) : work.again->lead;
  }

  [[nodiscard]] diagnosis why_kept() const {
    const bool for_limits = book.tree[subject().parent].diagnosis.cause == cause::over_limit;
    if (!for_limits || speedup().above(1)) return {.cause = cause::faster};
    return {.cause = cause::none, .finding = "within the limits, which the baseline is not"};
  }

  [[nodiscard]] bool wins() const {
    if (book.tree[subject().parent].diagnosis.cause == cause::over_limit) return true;
    if (policies.decide(told.pairs, plan) != verdict::better) return false;
    return against_parent() || !speedup_of(told.pairs, options.goal).below(parent_speedup());
  }

  /// Of the parent over the job's reference.
  [[nodiscard]] double parent_speedup() const {
    const run_model& model = book.evidence.runs();
    return std::exp(model.of(subject().parent).level - model.of(book.reference_of(work)).level -
                    2 * model.error_of(subject().parent));
  }

  [[nodiscard]] decision on_cut_off() const {
    const double usual_s =
        std::max(book.costs.longest_s(subject().parent),
                 told.gate || told.check_s < *told.cut_off_s ? 0 : book.costs.check_s);
    const double bound = std::min(1.0, std::max(usual_s, 1e-9) / std::max(*told.cut_off_s, 1e-9));
    return revert(cause::slower,
                  "cut off after " + short_text(*told.cut_off_s) + " s, at least " +
                      short_text(1 / bound) + " times as long as the current state",
                  estimate{.value = bound, .high = bound});
  }

  /// The job succeeded, but the candidate has failed runs that the machine does not explain.
  [[nodiscard]] std::optional<decision> on_passing_failure() const {
    const reliability& machine = book.reliability;
    if (options.measurement.retries > 0) return std::nullopt;
    if (const auto& before = book.trials.at(work.node).failed_once; before && !machine.flaky())
      return decision{.outcome = outcome::crashed, .diagnosis = *before};
    if (!machine.too_many(told.failed_runs, told.pairs.size() + told.runs.size())) return {};
    const std::string finding = "it failed " + std::to_string(told.failed_runs) +
                                " runs, which is far more often than the baseline";
    return decision{.outcome = outcome::crashed,
                    .diagnosis = {.cause = cause::unstable,
                                  .finding = finding,
                                  .signature = hash_text("it fails often")}};
  }

  /// A screen's runs prove nothing. The trial ends here, unless it is so far ahead that its test is
  /// due at once, and the race may take it up again.
  [[nodiscard]] decision on_single_runs() const {
    const gain_estimate g =
        book.evidence.foresee(told, subject().id, subject().parent, options.goal);
    const estimate seen = g.as_speedup(book.evidence.noise().freedom);
    const double reference = book.evidence.runs().of(subject().parent).level;
    const std::array pair{sample_pair{.reference = figure_of(reference, options.goal),
                                      .candidate = figure_of(reference + g.gain, options.goal)}};
    if (const ruling r = policies.review(gather(false, pair)); r.says == ruling::type::reject)
      return revert(cause::vetoed, r.reason);
    if (const auto broken = breach_in(told, options.limits)) {
      decision d = revert(cause::over_limit, broken->reason, seen);
      d.excess = broken->excess;
      return d;
    }
    const bool any_will_do = book.tree[subject().parent].diagnosis.cause == cause::over_limit;
    if (any_will_do && subject().parent != book.tree.current()) return on_stale();
    if (any_will_do || is_due(g)) return {.outcome = outcome::advanced, .next = job_kind::confirm};

    decision d = is_slower(seen)                 ? on_slower(seen)
                 : seen.below(1 + plan.min_gain) ? revert(cause::no_gain, "", seen)
                                                 : revert(cause::inconclusive, "", seen);
    if (subject().status == node_status::reverted) d.outcome = outcome::noted;
    return d;
  }

  [[nodiscard]] bool is_due(const gain_estimate& g) const {
    const timetable times(book, options);
    const claim c{.node = subject().id, .against = subject().parent, .gain = g.gain};
    const bool leads = g.gain > book.evidence.best_lead(subject(), book.tree);
    return subject().status == node_status::running && subject().parent == book.tree.current() &&
           !book.parts.has_read(work.node) && book.tree.forbidding(subject().action()) == nullptr &&
           leads && g.gain >= std::log1p(plan.min_gain) && is_clear(g, book.evidence.noise()) &&
           times.fits_a_confirmation(c) && pays_to_test(book, options, c, false);
  }

  static decision revert(cause why, const std::string& finding,
                         std::optional<estimate> speedup = {}) {
    return {.outcome = outcome::reverted,
            .diagnosis = {.cause = why, .finding = clip(finding, max_finding)},
            .speedup = speedup};
  }

  [[nodiscard]] trial_evidence gather(bool would_keep, std::span<const sample_pair> fresh) const {
    static const profile no_profile;  // for a claim that spans several groups
    const trial_notes& notes = book.trials.at(work.node);
    const bool known_sound = !told.gate && book.evidence.find(subject()) != nullptr;
    const auto fresh_or = [&](job_kind kind, const std::vector<sample_pair>& earlier) {
      return std::span<const sample_pair>(work.kind == kind ? told.pairs : earlier);
    };
    return {.tree = book.tree,
            .trial = subject(),
            .profile = against_parent()                 ? book.profile()
                       : book.parts.has_read(work.node) ? no_profile
                                                        : book.kept.at(work.again->against).profile,
            .goal = options.goal,
            .baseline_checked = book.baseline_checked,
            .baseline = book.baseline.value_or(conditions{}),
            .candidate = told.conditions,
            .gate = work.kind == job_kind::screen && !known_sound ? told.gate : notes.gate,
            .first = work.kind <= job_kind::compare ? fresh : notes.first,
            .confirmation = fresh_or(job_kind::confirm, notes.confirmation),
            .audit = work.kind == job_kind::audit ? std::span(told.pairs)
                                                  : std::span<const sample_pair>{},
            .would_keep = would_keep};
  }

  [[nodiscard]] decision on_no_win() const {
    const estimate s = speedup();
    const slow_tail tail = tail_of(told.pairs, options.goal);
    if (tail.runs >= 2 && tail.cost > trimmed_mean(log_speedups(told.pairs, options.goal)).centre) {
      return revert(cause::slower,
                    std::to_string(tail.runs) + " of its " + std::to_string(told.pairs.size()) +
                        " runs took up to " + short_text(std::exp(tail.worst)) +
                        " times as long as the others, so it is slower on average",
                    estimate{.value = std::min(s.value, std::exp(-tail.cost / 2))});
    }
    if (work.kind > job_kind::compare) {
      return revert(cause::unconfirmed, "it looked faster, but not on fresh samples", s);
    }
    if (work.kind == job_kind::compare && policies.decide(told.pairs, plan) != verdict::not_better)
      return revert(cause::inconclusive, "", s);
    return is_slower(s) ? on_slower(s) : revert(cause::no_gain, "", s);
  }

  /// A few runs give a wide interval, even when the loss is plain.
  [[nodiscard]] bool is_slower(const estimate& s) const {
    const double loss = -std::log(s.value);
    return loss > tuned::least_shift &&
           (s.below(1) || loss > 2 * tuned::far * book.evidence.noise().deviation);
  }

  [[nodiscard]] decision on_slower(const estimate& s) const {
    if (const double claim = subject().proposal.claimed_speedup.value_or(1); claim > 1) {
      return revert(cause::slower_end_to_end,
                    "claimed " + short_text(claim) + "x on its own, but is slower end to end", s);
    }
    return revert(cause::slower, "", s);
  }

  /// The trial was begun at a state that is no longer current.
  [[nodiscard]] decision on_stale() const {
    const std::uint64_t before = book.tree.state_of(work.node).hash();
    const std::uint64_t after = book.tree.current_state().hash_with_all(subject().proposal);
    if (after == before && after != book.tree.current_state().hash()) {
      return {.outcome = outcome::rebased, .next = job_kind::compare};  // screened already
    }
    if (book.tree.has_tried(after)) return revert(cause::superseded, "");
    return {.outcome = outcome::rebased, .next = job_kind::screen};
  }

  [[nodiscard]] decision on_kept_state() const {
    if (work.kind == job_kind::profile) return {};
    if (work.node == tree::root) return on_baseline();
    const bool rechecks = work.kind == job_kind::final && work.again && book.measured;
    if (rechecks && (told.surroundings != book.measured->surroundings ||
                     needs_measuring_again(book.measured->pairs, told, options.goal)))
      return {.next = job_kind::final};
    // A survey's one run is no evidence on a noisy limit.
    const bool is_final = work.kind == job_kind::final;
    auto refused = objection_to(told, book.baseline.value_or(told.conditions),
                                is_final ? options.limits : std::span<const metric_limit>{});
    if (!refused && is_final && !rechecks && !book.baseline_is_over_limit())
      refused = objection_to(final_speedup(told.pairs, options.goal, book.evidence.noise()));
    if (!refused) return {};
    refused->finding.insert(0, is_final ? "in the final measurement, " : "");
    refused->finding = clip(refused->finding, max_finding);
    return {.outcome = outcome::condemned, .diagnosis = *refused, .blamed = work.node};
  }

  [[nodiscard]] decision on_baseline() const {
    if (told.gate && !told.gate->pass)
      return on_failure({.message = "it fails its check: " + told.gate->reason});
    const ruling same =
        evidence_guard::compare(book.baseline.value_or(told.conditions), told.conditions, true);
    if (same.says != ruling::type::approve) return on_failure({.message = same.reason});
    const auto broken = worst_breach(options.limits, told.metrics);
    if (!broken) return {};
    return {.diagnosis = {.cause = cause::over_limit, .finding = broken->reason},
            .excess = broken->excess};
  }

  [[nodiscard]] decision on_failure(const failure& f) const {
    node_id failed = work.node;
    const bool has_reference =
        takes_pairs(work.kind) || (work.kind == job_kind::screen && has_samples(told));
    if (told.reference_failed && has_reference) failed = book.reference_of(work);
    if (told.baseline_works == false) failed = tree::root;
    explanation found = explain(policies, f, book.tree[failed], book.tree);

    decision d{.outcome = outcome::retried, .diagnosis = found.diagnosis};
    const bool last = is_last_attempt(work.attempts + 1, options.max_attempts, d.diagnosis.cause);
    if (blames_machine(d.diagnosis.cause)) {
      if (last) d.outcome = is_trial(work.kind) ? outcome::crashed : outcome::abandoned;
    } else if (failed == work.node && is_trial(work.kind)) {
      if (deserves_second_chance(f, d.diagnosis)) return d;
      d.outcome = outcome::crashed;
      // Of several changes, a trace has yet to find the one at fault.
      const bool is_sole =
          book.parts.began(subject()) && book.parts.fresh_in(book.tree.state_of(work.node)) == 1;
      if (is_sole || !book.parts.has_read(work.node)) d.constraint = std::move(found.constraint);
    } else {
      d.blamed = failed;
      const bool by_chance =
          told.failed_runs > 0 && !f.timed_out && may_be_chance(d.diagnosis.cause);
      if (last || (!book.baseline && !by_chance))
        d.outcome = failed == tree::root ? outcome::abandoned : outcome::condemned;
    }
    return d;
  }

  /// The first run to fail in a new way is repeated, to see whether the failure comes and goes.
  [[nodiscard]] bool deserves_second_chance(const failure& f, const diagnosis& why) const {
    return told.failed_runs == 1 && work.attempts == 0 && options.max_attempts > 1 &&
           !f.timed_out && may_be_chance(why.cause) && !book.is_traced(work.node) &&
           !book.traces.awaits(work.node) && book.evidence.runs().of(work.node).runs == 0 &&
           !has_samples(told) && !book.reliability.retried.contains(why.signature);
  }
};

}  // namespace pleach::detail
