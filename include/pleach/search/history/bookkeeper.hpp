// The fold of a campaign's events into its ledger. Keeps and failures are decided elsewhere, and
// stored. What follows from them is decided here, and again at every replay.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/detail/hash.hpp>
#include <pleach/search/detail/event_check.hpp>
#include <pleach/search/detail/joint_keeper.hpp>
#include <utility>
#include <variant>

namespace pleach::detail {

class bookkeeper {
 public:
  explicit bookkeeper(ledger& book) : book_(book), tree_(book.tree), evidence_(book.evidence) {}

  /// Applies an event from storage, unless it cannot follow those before it.
  result<> replay(const event& stored) {
    PLEACH_DETAIL_TRY(event_check{book_}.admits(stored));
    apply(stored);
    return {};
  }

  void apply(const event& e) {
    const std::size_t lapses = tree_.lapses();
    book_.elapsed_s = e.at_s;
    std::visit([&](const auto& body) { on(body); }, e.body);
    if (tree_.lapses() != lapses) ask_again();
    const bool unmeasured =
        tree_.best() != tree::root && (!book_.measured || book_.measured->node != tree_.best());
    if (book_.stop != stop_reason::unfinished && !is_abrupt(book_.stop) && unmeasured &&
        book_.jobs.empty()) {
      queue(job_kind::final, tree_.best());
    }
  }

 private:
  static constexpr std::size_t max_barren = 100;  ///< See `ledger::barren`.

  void on(const events::started& e) {
    book_.start = e;
    tree_ = pleach::tree(state(e.baseline));
    book_.experience = pleach::detail::experience(e.priors);
    queue(job_kind::survey, tree::root);
  }

  void on(const events::proposed& e) {
    book_.phase = phase::asking;
    for (const proposal& p : e.accepted) {
      book_.frontier.add({.offer = p, .specialist = e.specialist});
      book_.parts.admit(p, tree_);
      if (book_.first_key.empty()) book_.first_key = p.action.key;
      book_.several_keys = book_.several_keys || p.action.key != book_.first_key;
    }
    book_.refused.insert(book_.refused.end(), e.refused.begin(), e.refused.end());
    for (const std::string& memo : e.memos) book_.memos[e.specialist].push_back(memo);
    // A specialist that sees its refusals may do better next time, but not for ever.
    book_.barren = e.accepted.empty() && !e.refused.empty() ? book_.barren + 1 : 0;
    if (e.accepted.empty() && (e.refused.empty() || book_.barren > max_barren))
      book_.spent.insert(e.specialist);
  }

  void on(const events::chosen& e) {
    if (e.again) {
      take_up(e.node, *e.again);
    } else {
      auto entry = e.joint ? frontier::entry{} : book_.frontier.take(e.action);
      node& trial = e.joint ? joint_.open(e) : tree_.open(std::move(entry.offer));
      trial.share = book_.profile().share_of(trial.proposal.bottlenecks);
      book_.trials[trial.id].specialist = entry.specialist;
      queue(job_kind::screen, trial.id);
    }
    if (e.joint) joint_.chosen(e);
  }

  void take_up(node_id id, const rerun& terms) {
    if (terms.kind == job_kind::survey) {
      book_.reliability.probed = book_.reliability.probed || id == tree::root;
      book_.reliability.doubts_current = book_.reliability.doubts_current && id == tree::root;
      queue(job_kind::survey, id, 0, terms);
      return;
    }
    std::erase(book_.reliability.doubtful, id);
    trial_notes& notes = book_.trials[id];
    notes.jobs = combine(book_.costs.runs, tree_[id].pairs);  // no two of its jobs share a seed
    if (const contender* known = evidence_.find(tree_[id])) {
      notes.gate = known->gate;
      notes.tests = known->tests;
    }
    if (!terms.along.empty()) {
      for (const action& a : terms.along) evidence_.mark_bundled(a, tree_);
      evidence_.forget(tree_[id]);
      proposal& joint = tree_.edit(id).proposal;
      joint.along = terms.along;
      joint.bottlenecks.clear();
      notes.bundled = true;
      book_.assembled = {id, terms.lead};
    } else if (terms.kind == job_kind::confirm) {
      book_.assembled.reset();
    }
    rebase(id);
    if (terms.kind == job_kind::confirm) notes.first = {remembered_pair(id, terms.against)};
    queue(terms.kind, id, 0, terms);
  }

  void on(const events::returned& e) {
    tree_.move_to(e.node);
    evidence_.on_move(tree_);
    joint_.moved();
    book_.frontier.go_back(e, tree_);
    book_.phase = phase::returned;
  }

  void on(const events::stopped& e) { book_.stop = e.reason; }

  void on(const events::resumed& e) {
    if (e.to_recheck) {
      queue(tree_.best() == tree::root ? job_kind::survey : job_kind::final, tree_.best(), 0,
            rerun{job_kind::final});
      return;
    }
    book_.stop = stop_reason::unfinished;
    book_.stop_note.clear();
    book_.gave_up_after_stop = false;
    book_.refused_at_last = 0;
    book_.spent.clear();
    book_.vitals = {.restarted_at = tree_.finished().size(),
                    .checked_at = tree_.finished().size(),
                    .longest_job_s = book_.vitals.longest_job_s};
    std::erase_if(book_.jobs, [](const auto& j) { return j.second.kind == job_kind::final; });
  }

  void on(const events::requested& e) {
    const request& r = e.request;
    switch (r.remedy) {
      case remedy::pause: ++book_.vitals.pauses; break;
      case remedy::stop:
        book_.stop = stop_reason::critic;
        book_.stop_note = r.reason;
        break;
      case remedy::recheck:
        book_.vitals.checked_at = tree_.finished().size();
        queue(job_kind::survey, tree_.current());
        break;
      case remedy::roll_back:
        condemn(r.nodes[0], {.cause = cause::unstable, .finding = r.reason});
        if (r.constraint && !book_.parts.has_read(r.nodes[0])) tree_.publish(*r.constraint);
        break;
      case remedy::revive:
        for (const node_id id : r.nodes)
          book_.frontier.add({.offer = tree_[id].proposal, .revived = true});
        break;
      case remedy::lift: tree_.lift([](const constraint& c) { return c.provisional; }); break;
    }
  }

  void on(const events::told& e) {
    const pending_job done = book_.jobs.at(e.job);
    book_.jobs.erase(e.job);
    const machine_noise noise = evidence_.noise();
    count(e, done);
    book_.settle = std::max(book_.settle, e.result.settle);
    book_.set_aside.insert(e.result.set_aside.begin(), e.result.set_aside.end());
    const decision& d = e.decision;
    if (const node& n = tree_[e.node]; !d.used.empty()) {
      const bool ran_in_vain = d.diagnosis.cause == cause::inaccurate && has_samples(e.result);
      tree_.spend({.node = n.id,
                   .parent = n.parent,
                   .alone = n.proposal.along.empty(),
                   .used = d.used,
                   .gain = ran_in_vain ? std::optional(evidence_.gain_of(n)) : std::nullopt,
                   .error = evidence_.runs().error_of(n.id)});
    }
    joint_.told(e);
    switch (d.outcome) {
      case outcome::noted: is_trial(e.kind) ? close(e, done) : note(e, done, noise); break;
      case outcome::advanced:
      case outcome::rebased: advance(e, done); break;
      case outcome::retried: queue(done.kind, done.node, done.attempts + 1, done.again); break;
      case outcome::kept:
      case outcome::reverted:
      case outcome::crashed: close(e, done); break;
      case outcome::condemned:
        queue(done.kind, done.node, 0, done.again);
        condemn(d.blamed.value_or(done.node), {.cause = cause::unstable,
                                               .finding = d.diagnosis.finding,
                                               .signature = d.diagnosis.signature});
        break;
      case outcome::abandoned:
        queue(done.kind, done.node, 0, done.again);  // for a resume
        book_.stop = d.blamed ? stop_reason::baseline_failed : stop_reason::machine_fault;
        book_.stop_note = d.diagnosis.finding;
        if (!d.blamed && done.attempts > 0)
          book_.stop_note += " (" + std::to_string(done.attempts + 1) + " times; see max_attempts)";
        break;
    }
    evidence_.publish_revisions(tree_);
  }

  /// Updates the counters that every result touches.
  void count(const events::told& e, const pending_job& done) {
    const bool spoiled = blames_machine(e.decision.diagnosis.cause);
    // That something builds does not show that the machine can run it.
    const bool ran =
        e.kind != job_kind::profile && !(e.kind == job_kind::screen && e.decision.next);
    book_.vitals.machine_faults = spoiled ? book_.vitals.machine_faults + 1
                                  : ran   ? 0
                                          : book_.vitals.machine_faults;
    book_.vitals.pauses = 0;
    book_.vitals.longest_job_s = std::max(book_.vitals.longest_job_s, e.result.cost_s);
    if (spoiled) return;
    weigh(e, done);
    node& subject = tree_.edit(e.node);
    if (e.decision.blamed) {
      ++tree_.edit(*e.decision.blamed).runs;
      ++tree_.edit(*e.decision.blamed).faults;
    } else if (!is_trial(e.kind)) {
      ++subject.runs;
    } else {
      subject.cost_s += e.result.cost_s;
      subject.pairs += static_cast<std::uint32_t>(e.result.pairs.size());
      if (!e.result.pairs.empty()) ++tree_.edit(book_.reference_of(done)).runs;
      if (!has_samples(e.result) || e.result.failure) return;
      subject.metrics = e.result.metrics;
      subject.excess = e.decision.excess;
    }
  }

  /// Takes in a result's runs, their cost and their failures.
  void weigh(const events::told& e, const pending_job& done) {
    const job_result& r = e.result;
    const node_id reference = book_.reference_of(done);
    const bool by_parts = book_.parts.has_read(e.node);
    const std::size_t fresh = by_parts ? book_.parts.fresh_in(tree_.state_of(e.node)) : 1;
    const bool revisit = evidence_.runs().of(e.node).runs > 0 || fresh == 0;
    book_.costs.take(e, reference, revisit);
    if (by_parts && !revisit && has_samples(r)) book_.costs.take_joint(r.cost_s, fresh);
    const double build_runs =
        revisit ? 0 : std::floor(book_.costs.in_runs(book_.costs.prepare_s.get()));
    // The figures of a candidate that cheats say nothing, even about the machine.
    // Nor may a resume's look at a finished campaign change what that found.
    const bool rechecks = done.again && done.again->kind == job_kind::final;
    if (e.decision.diagnosis.cause != cause::vetoed && !rechecks)
      evidence_.take(e, reference, book_.start->goal, build_runs);
    book_.any_ran = book_.any_ran || (is_trial(e.kind) && has_samples(r));
    if (!book_.any_ran && r.cut_off_s) ++book_.cut_off_in_a_row;

    const auto of_reference = static_cast<std::size_t>(std::count_if(
        r.runs.begin(), r.runs.end(), [](const single_run& run) { return run.of_reference; }));
    const std::size_t paired = takes_pairs(e.kind) ? r.pairs.size() : 0;
    tally(e.node, paired + r.runs.size() - of_reference, r.failed_runs);
    tally(reference, paired + of_reference, r.failed_reference_runs);
    if (e.decision.outcome == outcome::retried && is_trial(e.kind) && !e.decision.blamed) {
      book_.reliability.retried.insert(e.decision.diagnosis.signature);
      book_.trials[e.node].failed_once = e.decision.diagnosis;
    }
  }

  void tally(node_id id, std::size_t runs, std::size_t failures) {
    if (id == tree::root) {
      book_.reliability.baseline_runs += runs;
      book_.reliability.baseline_failures += failures;
      return;
    }
    const auto notes = book_.trials.find(id);
    const bool has_failed =
        failures > 0 || (notes != book_.trials.end() && notes->second.failed_once);
    if (!has_failed || evidence_.runs().of(id).runs == 0) return;
    book_.reliability.intermittent = true;
    book_.reliability.doubts_current = !book_.has_job(job_kind::survey);
  }

  /// Stands for a trial's single runs where the critic expects pairs.
  [[nodiscard]] sample_pair remembered_pair(node_id id, node_id reference) const {
    return {.reference = figure_of(evidence_.runs().forecast(reference, 0), book_.start->goal),
            .candidate = figure_of(evidence_.runs().forecast(id, 0), book_.start->goal)};
  }

  void note(const events::told& e, const pending_job& done, const machine_noise& noise) {
    const bool rechecks = done.again && done.again->kind == job_kind::final;
    if (e.decision.next) book_.measured.reset();
    if (e.kind == job_kind::final && !rechecks) {
      const job_result& r = e.result;
      book_.measured = {e.node,   r.pairs,       e.decision.diagnosis.finding, noise, e.job,
                        r.checks, r.surroundings};
      tree_.edit(e.node).metrics = r.metrics;
    }
    if (rechecks && e.node == tree::root) book_.kept[e.node].figure = e.result.figure;
    if (!e.result.profile.empty()) book_.kept[e.node].profile = e.result.profile;
    if (e.kind == job_kind::survey && !book_.baseline) {
      book_.baseline = e.result.conditions;
      std::vector<prior> priors = book_.start->priors;
      const origin own = e.result.conditions.origin;
      std::erase_if(priors, [&](const prior& p) { return p.origin.value_or(own) != own; });
      book_.experience = pleach::detail::experience(priors);
      book_.baseline_checked = e.result.gate.has_value();
      book_.kept[e.node].figure = e.result.figure;
      node& root = tree_.edit(e.node);
      root.metrics = e.result.metrics;
      root.diagnosis = e.decision.diagnosis;
      root.excess = e.decision.excess;
      evidence_.read_current(tree_);
      book_.parts.begin(e.result, book_.start->goal, evidence_.noise().deviation);
    }
  }

  void advance(const events::told& e, const pending_job& done) {
    trial_notes& notes = book_.trials[e.node];
    if (e.kind == job_kind::screen && e.result.gate) notes.gate = e.result.gate;
    if (e.kind <= job_kind::compare) notes.first = e.result.pairs;
    if (e.kind == job_kind::confirm) notes.confirmation = e.result.pairs;
    if (e.kind == job_kind::screen && notes.first.empty() && has_samples(e.result)) {
      notes.first = {remembered_pair(e.node, tree_[e.node].parent)};
      contend(e);
    }
    const bool rebased = e.decision.outcome == outcome::rebased;
    if (rebased) rebase(e.node);
    queue(e.decision.next.value_or(job_kind::screen), e.node, 0,
          rebased ? std::nullopt : done.again);
  }

  /// Moves a trial below the current state. If that makes it another state, its runs are void.
  void rebase(node_id id) {
    const node& n = tree_[id];
    contender* known = evidence_.find(n);
    const bool same = tree_.state_of(id).hash() == tree_.current_state().hash_with_all(n.proposal);
    if (!same) {
      evidence_.forget(n);
    } else if (known != nullptr && n.parent != tree_.current()) {
      known->over_parent.gain -= std::exchange(known->overtaken, 0);
    }
    tree_.rebase(id);
    tree_.edit(id).share = book_.profile().share_of(n.proposal.bottlenecks);
    book_.trials[id].first.clear();
    book_.trials[id].confirmation.clear();
  }

  /// The trial has run, and may yet win.
  void contend(const events::told& e) {
    const node& n = tree_[e.node];
    const trial_notes& notes = book_.trials[e.node];
    contender& c = evidence_.enter(n, tree_);
    c.gate = e.result.gate ? e.result.gate : notes.gate;
    c.tests = notes.tests + (e.kind == job_kind::screen ? 0 : 1);
    c.bundled = c.bundled || notes.bundled;
    c.by_parts = book_.parts.has_read(n.id);
  }

  /// Whether more runs could overturn a trial's loss.
  [[nodiscard]] bool may_contend(const events::told& e) const {
    const cause why = e.decision.diagnosis.cause;
    if (e.kind == job_kind::screen) {
      const bool lost_on_time = why == cause::no_gain || why == cause::inconclusive ||
                                why == cause::slower || why == cause::slower_end_to_end;
      return lost_on_time && e.result.pairs.empty() && has_samples(e.result) && !e.result.cut_off_s;
    }
    return e.kind == job_kind::confirm && why == cause::unconfirmed &&
           evidence_.find(tree_[e.node]) != nullptr;
  }

  void close(const events::told& e, const pending_job& done) {
    const decision& d = e.decision;
    const node& n = tree_[e.node];
    const bool keep = d.outcome == outcome::kept;
    const bool first_end = n.status == node_status::running;
    const bool contends = may_contend(e);
    if (contends) contend(e);
    if (const auto specialist = book_.trials[e.node].specialist) book_.spent.erase(*specialist);
    // One that failed twice running and never ran is beyond doubt.
    const bool beyond_doubt = done.attempts > 0 && evidence_.runs().of(n.id).runs == 0;
    const bool failed_a_run = e.result.failed_runs > 0 || book_.trials[e.node].failed_once;
    if (d.outcome == outcome::crashed && failed_a_run && !beyond_doubt &&
        !book_.reliability.flaky() && may_be_chance(d.diagnosis.cause))
      book_.reliability.doubt(n.id);
    book_.trials.erase(e.node);
    if (d.constraint) tree_.publish(*d.constraint);
    if (keep) {
      book_.frontier.leave_behind(tree_.current(), n.action().key);
      // The parent's profile stands in until the new one is told.
      book_.kept[e.node] = {.profile = book_.profile(),
                            .figure = median_of(e.result.pairs, &sample_pair::candidate)};
      arrive();
      queue(job_kind::profile, e.node);
    }
    const node_status status = keep                            ? node_status::kept
                               : d.outcome == outcome::crashed ? node_status::crashed
                                                               : node_status::reverted;
    // The model of all runs speaks for a trial, unless the decision knows better.
    const bool modelled = contends || (d.speedup && evidence_.runs().of(n.id).runs > 0 &&
                                       (keep || d.diagnosis.cause == cause::over_limit));
    const bool by_parts = book_.parts.has_read(n.id);
    if (modelled || by_parts) {
      tree_.settle(e.node, status, d.diagnosis, d.speedup);
      if (!by_parts) evidence_.publish(n, tree_);
    } else {
      tree_.close(e.node, status, d.diagnosis, d.speedup);
    }
    if (keep) {
      evidence_.on_keep(n, tree_);
      joint_.moved();
    } else if (!contends) {
      evidence_.drop(n);
    }
    if (first_end && (!by_parts || book_.parts.began(n))) {
      book_.experience.learn(n);
    } else if (keep) {
      book_.experience.learn_gain(n);
    }
    const bool unconfirmed = d.diagnosis.cause == cause::unconfirmed;
    bool last_chance = done.again && done.again->last_chance;
    // A state that the held-out check refuses takes no pairs, and leaves its chance to the next.
    if (last_chance && d.diagnosis.cause == cause::inaccurate)
      last_chance = static_cast<double>(++book_.refused_at_last) > tuned::most_tests + 1;
    if (last_chance) book_.last_chance_s = book_.elapsed_s;
    book_.failed_last_chances = keep ? 0 : book_.failed_last_chances + (last_chance ? 1 : 0);
    book_.failed_tests = keep ? 0 : book_.failed_tests + (unconfirmed ? 1 : 0);
    book_.since_keep = keep ? 0 : book_.since_keep + (first_end ? 1 : 0);
  }

  /// Gives up a kept node. Jobs about it are withdrawn, and trials below it start again.
  void condemn(node_id id, diagnosis why) {
    const node_id before = tree_.current();
    tree_.condemn(id, std::move(why));
    book_.withdrawn.push_back(id);
    book_.last_chance_s.reset();  // the next best gets its test, however late it is
    if (tree_.current() != before) {
      book_.frontier.clear();
      evidence_.on_move(tree_);
      joint_.moved(id);
      book_.reliability.doubts_current = book_.reliability.intermittent;  // the flaw may be older
      arrive();
    }
    book_.gave_up_after_stop = book_.stop != stop_reason::unfinished;
    // What was spent at the old state may not be spent at this one.
    if (book_.stop == stop_reason::exhausted) on(events::resumed{});
    std::erase_if(book_.jobs, [&](const auto& entry) {
      const pending_job& j = entry.second;
      return !tree_.sound(is_trial(j.kind) ? tree_[j.node].parent : j.node);
    });
    std::erase_if(book_.trials, [&](const auto& entry) {
      const node& n = tree_[entry.first];
      return n.status != node_status::running && !tree_.sound(n.parent);
    });
    for (const node_id trial : tree_.running()) {
      if (tree_.sound(tree_[trial].parent)) continue;
      rebase(trial);
      queue(job_kind::screen, trial);
    }
  }

  void arrive() {
    book_.phase = phase::arrived;
    ask_again();
  }

  void ask_again() {
    book_.spent.clear();
    book_.refused.clear();
  }

  /// A job's seed depends on its place in its own trial and not on its id, so that a final
  /// measurement in the middle of a campaign does not change what follows.
  void queue(job_kind kind, node_id id, std::size_t attempts = 0, std::optional<rerun> again = {}) {
    const std::uint64_t place =
        is_trial(kind) ? book_.trials[id].jobs++ : tree_[id].faults + attempts;
    const std::uint64_t seed = combine(combine(book_.start ? book_.start->seed : 0, id),
                                       combine(static_cast<std::uint64_t>(kind), place));
    book_.jobs[book_.next_job++] = {
        .kind = kind, .node = id, .seed = seed, .attempts = attempts, .again = std::move(again)};
  }

  ledger& book_;
  tree& tree_;
  evidence& evidence_;
  joint_keeper joint_{book_};
};

}  // namespace pleach::detail
