// A campaign's whole state, as a fold over its events. It decides nothing.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/detail/hash.hpp>
#include <pleach/search/detail/cost_book.hpp>
#include <pleach/search/detail/evidence.hpp>
#include <pleach/search/detail/reliability.hpp>
#include <pleach/search/event.hpp>
#include <pleach/search/frontier.hpp>
#include <set>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

namespace pleach::detail {

struct pending_job {
  job_kind kind = job_kind::survey;
  node_id node = 0;
  std::uint64_t seed = 0;
  std::size_t attempts = 0;      ///< That failed.
  std::optional<rerun> again{};  ///< If the job came of one.
};

/// What a running trial has shown so far.
struct trial_notes {
  std::optional<std::size_t> specialist{};
  std::optional<gate_report> gate{};
  std::vector<sample_pair> first{};
  std::vector<sample_pair> confirmation{};
  std::uint64_t jobs = 0;
  std::optional<diagnosis> failed_once{};  ///< A failure that was given a second chance.
  std::optional<gain_estimate> implied{};  ///< For a bundle, by its parts.
  std::size_t tests = 0;                   ///< As in `contender`.
};

/// A kept state's figure at one place, for screens to compare with.
struct known_figure {
  /// After this many screens it is measured again, because machines drift.
  static constexpr std::size_t max_uses = 16;
  double figure = 0;
  std::size_t uses = 0;
};

struct kept_notes {
  pleach::profile profile{};
  std::optional<double> figure{};
  std::map<std::string, known_figure> known{};
};

struct final_measurement {
  node_id node = 0;
  std::vector<sample_pair> pairs{};
  std::string breach{};
  machine_noise noise{};  ///< As it was known before these pairs.
};

/// How far the asking of specialists has come at the current state.
enum class phase : std::uint8_t {
  arrived,  ///< None has been asked.
  asking,
  returned,  ///< None will be: asking again at an ancestor would walk through every subset.
};

/// The members are public for reading; only `apply` writes them.
struct ledger {
  std::optional<events::started> start;
  pleach::tree tree;
  detail::frontier frontier;
  pleach::experience experience;
  pleach::vitals vitals;
  detail::evidence evidence;
  detail::reliability reliability;
  cost_book costs;
  std::map<job_id, pending_job> jobs;
  job_id next_job = 0;
  std::unordered_map<node_id, trial_notes> trials;
  std::unordered_map<node_id, kept_notes> kept{{tree::root, {}}};
  std::optional<conditions> baseline;  ///< Known once the baseline has run.
  bool baseline_checked = false;
  detail::phase phase = phase::arrived;
  std::set<std::size_t> spent;   ///< Specialists with nothing new for the current state.
  std::vector<refusal> refused;  ///< At the current state.
  std::size_t barren = 0;        ///< Answers in a row that held nothing but refused proposals.
  std::size_t since_keep = 0;
  std::size_t failed_last_chances = 0;  ///< Since the last keep.
  std::optional<double> last_chance_s;  ///< When the latest of them ended, failed or not.
  std::size_t cut_off_in_a_row = 0;     ///< Counted until a first candidate runs to its end.
  bool any_ran = false;
  bool several_keys = false;  ///< Whether proposals have come under more than one key.
  std::optional<final_measurement> measured;
  stop_reason stop = stop_reason::unfinished;
  std::string stop_note;
  double elapsed_s = 0;

  [[nodiscard]] const pleach::profile& profile() const { return kept.at(tree.current()).profile; }

  [[nodiscard]] bool has_job(job_kind kind) const {
    return std::any_of(jobs.begin(), jobs.end(),
                       [&](const auto& j) { return j.second.kind == kind; });
  }

  /// False if, from the current state, a contender would repeat another trial.
  [[nodiscard]] bool can_run_again(const contender& c) const {
    if (!c.stale) return true;
    const std::uint64_t today = tree.current_state().hash_with_all(tree[c.node].proposal);
    return today == c.state_hash || !tree.has_tried(today);
  }

  /// The node whose state is the job's reference.
  [[nodiscard]] node_id reference_of(const pending_job& work) const {
    if (work.kind == job_kind::final) return tree::root;
    const bool tests = work.again && work.again->kind == job_kind::confirm;
    return tests ? work.again->against : tree[work.node].parent;
  }

  /// Whether `e` can follow the events so far. Only a damaged journal holds one that cannot.
  result<> admits(const event& e) const {
    const bool first = std::holds_alternative<events::started>(e.body);
    if (first == start.has_value()) return error{"a campaign starts once, with its first event"};
    if (std::visit([&](const auto& body) { return fits(body); }, e.body)) return {};
    return error{"the event does not follow from those before it"};
  }

  void apply(const event& e) {
    const std::size_t lapses = tree.lapses();
    elapsed_s = e.at_s;
    std::visit([&](const auto& body) { on(body); }, e.body);
    if (tree.lapses() != lapses) ask_again();
    const bool unmeasured =
        tree.best() != tree::root && (!measured || measured->node != tree.best());
    if (stop != stop_reason::unfinished && !is_abrupt(stop) && unmeasured && jobs.empty()) {
      queue(job_kind::final, tree.best());
    }
  }

 private:
  std::string first_key_;

  static bool fits(const auto& /*always*/) { return true; }
  [[nodiscard]] bool fits(const events::chosen& e) const {
    if (!e.again) return e.node == tree.size() && frontier.holds(e.action);
    if (e.node >= tree.size() || trials.contains(e.node)) return false;
    if (e.again->kind == job_kind::survey) return tree.on_path(e.node);
    const bool tests = e.again->kind == job_kind::confirm && evidence.find(tree[e.node]) != nullptr;
    return tree[e.node].status != node_status::kept && tree.on_path(e.again->against) &&
           is_positive(e.again->lead.value) && (tests || e.again->kind == job_kind::screen);
  }
  [[nodiscard]] bool fits(const events::returned& e) const { return tree.on_path(e.node); }
  [[nodiscard]] bool fits(const events::requested& e) const {
    const auto& nodes = e.request.nodes;
    if (std::any_of(nodes.begin(), nodes.end(), [&](node_id n) { return n >= tree.size(); }))
      return false;
    return e.request.remedy != remedy::roll_back || (nodes.size() == 1 && can_condemn(nodes[0]));
  }
  [[nodiscard]] bool fits(const events::told& e) const {
    const auto found = jobs.find(e.job);
    if (found == jobs.end() || found->second.kind != e.kind || found->second.node != e.node)
      return false;
    const decision& d = e.decision;
    if (d.blamed && *d.blamed >= tree.size()) return false;
    switch (d.outcome) {
      case outcome::noted:
        if (e.kind == job_kind::screen) return tree[e.node].status != node_status::running;
        return !is_trial(e.kind) && takes_pairs(e.kind) != e.result.pairs.empty();
      case outcome::advanced:
      case outcome::rebased: return is_trial(e.kind) && d.next && is_trial(*d.next);
      case outcome::kept:
        return is_trial(e.kind) && d.speedup && !e.result.pairs.empty() &&
               tree[e.node].parent == tree.current();
      case outcome::reverted:
      case outcome::crashed: return is_trial(e.kind);
      case outcome::condemned: return d.blamed && can_condemn(*d.blamed);
      default: return true;
    }
  }
  [[nodiscard]] bool can_condemn(node_id id) const { return id != tree::root && tree.sound(id); }

  void on(const events::started& e) {
    start = e;
    tree = pleach::tree(state(e.baseline));
    experience = pleach::experience(e.priors);
    queue(job_kind::survey, tree::root);
  }

  void on(const events::proposed& e) {
    phase = phase::asking;
    for (const proposal& p : e.accepted) {
      frontier.add({p, e.specialist});
      if (first_key_.empty()) first_key_ = p.action.key;
      several_keys = several_keys || p.action.key != first_key_;
    }
    refused.insert(refused.end(), e.refused.begin(), e.refused.end());
    // A specialist that sees its refusals may do better next time, but not for ever.
    barren = e.accepted.empty() && !e.refused.empty() ? barren + 1 : 0;
    if (e.accepted.empty() && (e.refused.empty() || barren > 100)) spent.insert(e.specialist);
  }

  void on(const events::chosen& e) {
    if (e.again) {
      take_up(e.node, *e.again);
      return;
    }
    auto [offer, specialist] = frontier.take(e.action);
    node& trial = tree.open(std::move(offer));
    trial.share = profile().share_of(trial.proposal.bottlenecks);
    trials[trial.id].specialist = specialist;
    queue(job_kind::screen, trial.id);
  }

  void take_up(node_id id, const rerun& terms) {
    if (terms.kind == job_kind::survey) {
      reliability.probed = reliability.probed || id == tree::root;
      reliability.doubts_current = reliability.doubts_current && id == tree::root;
      queue(job_kind::survey, id, 0, terms);
      return;
    }
    std::erase(reliability.doubtful, id);
    trial_notes& notes = trials[id];
    notes.jobs = combine(costs.runs, tree[id].pairs);  // no two of its jobs share a seed
    if (const contender* known = evidence.find(tree[id])) {
      notes.gate = known->gate;
      notes.tests = known->tests;
    }
    if (!terms.along.empty()) {
      for (const action& a : terms.along) evidence.mark_bundled(a, tree);
      evidence.forget(tree[id]);
      proposal& joint = tree.edit(id).proposal;
      joint.along = terms.along;
      joint.bottlenecks.clear();
      const double width = std::log(terms.lead.high.value_or(1) / terms.lead.low.value_or(1));
      notes.implied = {std::log(terms.lead.value), width / 4};
    }
    rebase(id);
    if (terms.kind == job_kind::confirm) notes.first = {remembered_pair(id, terms.against)};
    queue(terms.kind, id, 0, terms);
  }

  void on(const events::returned& e) {
    tree.move_to(e.node);
    evidence.on_move(tree);
    frontier.go_back(e, tree);
    phase = phase::returned;
  }

  void on(const events::stopped& e) { stop = e.reason; }

  void on(const events::resumed& /*unused*/) {
    stop = stop_reason::unfinished;
    stop_note.clear();
    spent.clear();
    vitals = {.restarted_at = tree.finished().size(),
              .checked_at = tree.finished().size(),
              .longest_job_s = vitals.longest_job_s};
    std::erase_if(jobs, [](const auto& j) { return j.second.kind == job_kind::final; });
  }

  void on(const events::requested& e) {
    const request& r = e.request;
    switch (r.remedy) {
      case remedy::pause: ++vitals.pauses; break;
      case remedy::stop: stop = stop_reason::critic, stop_note = r.reason; break;
      case remedy::recheck:
        vitals.checked_at = tree.finished().size();
        queue(job_kind::survey, tree.current());
        break;
      case remedy::roll_back:
        condemn(r.nodes[0], {cause::unstable, r.reason});
        if (r.constraint) tree.publish(*r.constraint);
        break;
      case remedy::revive:
        for (const node_id id : r.nodes) frontier.add({tree[id].proposal});
        break;
      case remedy::lift: tree.lift([](const constraint& c) { return c.provisional; }); break;
    }
  }

  void on(const events::told& e) {
    const pending_job done = jobs.at(e.job);
    jobs.erase(e.job);
    const machine_noise noise = evidence.noise();
    count(e, done);
    const decision& d = e.decision;
    switch (d.outcome) {
      case outcome::noted: is_trial(e.kind) ? close(e, done) : note(e, noise); break;
      case outcome::advanced:
      case outcome::rebased: advance(e, done); break;
      case outcome::retried: queue(done.kind, done.node, done.attempts + 1, done.again); break;
      case outcome::kept:
      case outcome::reverted:
      case outcome::crashed: close(e, done); break;
      case outcome::condemned:
        queue(done.kind, done.node, 0, done.again);
        condemn(d.blamed.value_or(done.node),
                {cause::unstable, d.diagnosis.finding, d.diagnosis.signature});
        break;
      case outcome::abandoned:
        queue(done.kind, done.node, 0, done.again);  // for a resume
        stop = d.blamed ? stop_reason::baseline_failed : stop_reason::machine_fault;
        stop_note = d.diagnosis.finding;
        break;
    }
    evidence.publish_revisions(tree);
  }

  /// Updates the counters that every result touches.
  void count(const events::told& e, const pending_job& done) {
    const bool spoiled = blames_machine(e.decision.diagnosis.cause);
    // That something builds does not show that the machine can run it.
    const bool ran =
        e.kind != job_kind::profile && !(e.kind == job_kind::screen && e.decision.next);
    vitals.machine_faults = spoiled ? vitals.machine_faults + 1 : ran ? 0 : vitals.machine_faults;
    vitals.pauses = 0;
    vitals.longest_job_s = std::max(vitals.longest_job_s, e.result.cost_s);
    if (spoiled) return;
    weigh(e, done);
    node& subject = tree.edit(e.node);
    if (e.decision.blamed) {
      ++tree.edit(*e.decision.blamed).runs;
      ++tree.edit(*e.decision.blamed).faults;
    } else if (!is_trial(e.kind)) {
      ++subject.runs;
    } else {
      subject.cost_s += e.result.cost_s;
      subject.pairs += static_cast<std::uint32_t>(e.result.pairs.size());
      if (!e.result.pairs.empty()) ++tree.edit(reference_of(done)).runs;
      if (has_samples(e.result) && !e.result.failure) remember(e, reference_of(done));
    }
  }

  /// Takes in a result's runs, their cost and their failures.
  void weigh(const events::told& e, const pending_job& done) {
    const job_result& r = e.result;
    const node_id reference = reference_of(done);
    const bool revisit = evidence.runs().of(e.node).runs > 0;
    costs.take(e, reference, revisit);
    const double build_runs = revisit ? 0 : std::floor(costs.in_runs(costs.prepare_s.get()));
    // The figures of a candidate that cheats say nothing, even about the machine.
    if (e.decision.diagnosis.cause != cause::vetoed)
      evidence.take(e, reference, start->goal, std::min(build_runs, 100.0));
    any_ran = any_ran || (is_trial(e.kind) && has_samples(r));
    if (!any_ran && r.cut_off_s) ++cut_off_in_a_row;

    const auto of_reference = static_cast<std::size_t>(std::count_if(
        r.runs.begin(), r.runs.end(), [](const single_run& run) { return run.of_reference; }));
    const std::size_t paired = takes_pairs(e.kind) ? r.pairs.size() : 0;
    tally(e.node, paired + r.runs.size() - of_reference, r.failed_runs);
    tally(reference, paired + of_reference, r.failed_reference_runs);
    if (e.decision.outcome == outcome::retried && is_trial(e.kind) && !e.decision.blamed) {
      reliability.retried.insert(e.decision.diagnosis.signature);
      trials[e.node].failed_once = e.decision.diagnosis;
    }
  }

  void tally(node_id id, std::size_t runs, std::size_t failures) {
    if (id == tree::root) {
      reliability.baseline_runs += runs;
      reliability.baseline_failures += failures;
      return;
    }
    const auto notes = trials.find(id);
    const bool has_failed = failures > 0 || (notes != trials.end() && notes->second.failed_once);
    if (!has_failed || evidence.runs().of(id).runs == 0) return;
    reliability.intermittent = true;
    reliability.doubts_current = !has_job(job_kind::survey);
  }

  /// Stands for a trial's single runs where the critic expects pairs.
  [[nodiscard]] sample_pair remembered_pair(node_id id, node_id reference) const {
    return {figure_of(evidence.runs().forecast(reference, 0), start->goal),
            figure_of(evidence.runs().forecast(id, 0), start->goal)};
  }

  void remember(const events::told& e, node_id reference) {
    node& subject = tree.edit(e.node);
    subject.metrics = e.result.metrics;
    subject.excess = e.decision.excess;
    if (e.result.pairs.empty()) return;
    auto& known = kept[reference].known;
    const auto at = known.find(e.result.place);
    if (e.kind != job_kind::screen || at == known.end()) {
      known[e.result.place] = {median_of(e.result.pairs, &sample_pair::reference)};
    } else if (++at->second.uses >= known_figure::max_uses) {
      known.erase(at);
    }
  }

  void note(const events::told& e, const machine_noise& noise) {
    if (e.kind == job_kind::final) {
      measured = {e.node, e.result.pairs, e.decision.diagnosis.finding, noise};
      tree.edit(e.node).metrics = e.result.metrics;
      return;
    }
    if (!e.result.profile.empty()) kept[e.node].profile = e.result.profile;
    if (e.kind == job_kind::survey && !baseline) {
      baseline = e.result.conditions;
      baseline_checked = e.result.gate.has_value();
      kept[e.node].figure = e.result.figure;
      node& root = tree.edit(e.node);
      root.metrics = e.result.metrics;
      root.diagnosis = e.decision.diagnosis;
      root.excess = e.decision.excess;
      evidence.read_current(tree);
    }
  }

  void advance(const events::told& e, const pending_job& done) {
    trial_notes& notes = trials[e.node];
    if (e.kind == job_kind::screen && e.result.gate) notes.gate = e.result.gate;
    if (e.kind <= job_kind::compare) notes.first = e.result.pairs;
    if (e.kind == job_kind::confirm) notes.confirmation = e.result.pairs;
    if (e.kind == job_kind::screen && notes.first.empty() && has_samples(e.result)) {
      notes.first = {remembered_pair(e.node, tree[e.node].parent)};
      contend(e);
    }
    const bool rebased = e.decision.outcome == outcome::rebased;
    if (rebased) rebase(e.node);
    queue(e.decision.next.value_or(job_kind::screen), e.node, 0,
          rebased ? std::nullopt : done.again);
  }

  /// Moves a trial below the current state. If that makes it another state, its runs are void.
  void rebase(node_id id) {
    const node& n = tree[id];
    contender* known = evidence.find(n);
    const bool same = tree.state_of(id).hash() == tree.current_state().hash_with_all(n.proposal);
    // A profile can only be read beside the parent's.
    if (!same || (known != nullptr && known->parts && n.parent != tree.current())) {
      evidence.forget(n);
    } else if (known != nullptr && n.parent != tree.current()) {
      known->over_parent.gain -= std::exchange(known->overtaken, 0);
    }
    tree.rebase(id);
    tree.edit(id).share = profile().share_of(n.proposal.bottlenecks);
    trials[id].first.clear();
    trials[id].confirmation.clear();
  }

  /// The trial has run, and may yet win.
  void contend(const events::told& e) {
    const node& n = tree[e.node];
    const trial_notes& notes = trials[e.node];
    contender& c = evidence.enter(n, tree);
    c.gate = e.result.gate ? e.result.gate : notes.gate;
    c.tests = notes.tests + (e.kind == job_kind::screen ? 0 : 1);
    c.bundled = c.bundled || notes.implied;
    if (notes.implied) c.implied = notes.implied;
    if (!e.result.profile.empty())
      evidence.take_parts(c, kept[n.parent].profile, e.result.profile, tree);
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
           evidence.find(tree[e.node]) != nullptr;
  }

  void close(const events::told& e, const pending_job& done) {
    const decision& d = e.decision;
    const node& n = tree[e.node];
    const bool keep = d.outcome == outcome::kept;
    const bool first_end = n.status == node_status::running;
    const bool contends = may_contend(e);
    if (contends) contend(e);
    if (const auto specialist = trials[e.node].specialist) spent.erase(*specialist);
    // One that failed twice running and never ran is beyond doubt.
    const bool beyond_doubt = done.attempts > 0 && evidence.runs().of(n.id).runs == 0;
    const bool failed_a_run = e.result.failed_runs > 0 || trials[e.node].failed_once;
    if (d.outcome == outcome::crashed && failed_a_run && !beyond_doubt && !reliability.flaky() &&
        may_be_chance(d.diagnosis.cause))
      reliability.doubt(n.id);
    trials.erase(e.node);
    if (d.constraint) tree.publish(*d.constraint);
    if (keep) {
      frontier.leave_behind(tree.current());
      // The parent's profile stands in until the new one is told.
      const double figure = median_of(e.result.pairs, &sample_pair::candidate);
      kept[e.node] = {profile(), figure, {{e.result.place, {figure}}}};
      arrive();
      queue(job_kind::profile, e.node);
    }
    const node_status status = keep                            ? node_status::kept
                               : d.outcome == outcome::crashed ? node_status::crashed
                                                               : node_status::reverted;
    // The model of all runs speaks for a trial, unless the decision knows better.
    const bool modelled = contends || (d.speedup && evidence.runs().of(n.id).runs > 0 &&
                                       (keep || d.diagnosis.cause == cause::over_limit));
    if (modelled) {
      tree.settle(e.node, status, d.diagnosis, d.speedup);
      evidence.publish(n, tree);
    } else {
      tree.close(e.node, status, d.diagnosis, d.speedup);
    }
    if (keep) {
      evidence.on_keep(n, tree);
    } else if (!contends) {
      evidence.drop(n);
    }
    if (first_end) {
      experience.learn(n);
    } else if (keep) {
      experience.learn_gain(n);
    }
    const bool last_chance = done.again && done.again->last_chance;
    if (last_chance) last_chance_s = elapsed_s;
    failed_last_chances = keep ? 0 : failed_last_chances + (last_chance ? 1 : 0);
    since_keep = keep ? 0 : since_keep + (first_end ? 1 : 0);
  }

  /// Gives up a kept node. Jobs about it are withdrawn, and trials below it start again.
  void condemn(node_id id, diagnosis why) {
    const node_id before = tree.current();
    tree.condemn(id, std::move(why));
    if (tree.current() != before) {
      frontier.clear();
      evidence.on_move(tree);
      reliability.doubts_current = reliability.intermittent;  // the flaw may be older
      arrive();
    }
    // What was spent at the old state may not be spent at this one.
    if (stop == stop_reason::exhausted) on(events::resumed{});
    std::erase_if(jobs, [&](const auto& entry) {
      const pending_job& j = entry.second;
      return !tree.sound(is_trial(j.kind) ? tree[j.node].parent : j.node);
    });
    std::erase_if(trials, [&](const auto& entry) {
      const node& n = tree[entry.first];
      return n.status != node_status::running && !tree.sound(n.parent);
    });
    for (const node_id trial : tree.running()) {
      if (tree.sound(tree[trial].parent)) continue;
      rebase(trial);
      queue(job_kind::screen, trial);
    }
  }

  void arrive() {
    phase = phase::arrived;
    ask_again();
  }

  void ask_again() {
    spent.clear();
    refused.clear();
  }

  /// A job's seed depends on its place in its own trial and not on its id, so that a final
  /// measurement in the middle of a campaign does not change what follows.
  void queue(job_kind kind, node_id id, std::size_t attempts = 0, std::optional<rerun> again = {}) {
    const std::uint64_t place = is_trial(kind) ? trials[id].jobs++ : tree[id].faults + attempts;
    const std::uint64_t seed = combine(combine(start ? start->seed : 0, id),
                                       combine(static_cast<std::uint64_t>(kind), place));
    jobs[next_job++] = {kind, id, seed, attempts, std::move(again)};
  }
};

}  // namespace pleach::detail
