// The bench under every planner that is not driven by ask and tell. The planner says what to run;
// the bench has it done, retries it, stores it, and says what speaks against it. A campaign has the
// same worker, store and verdicts, and records its retries as decisions.
#pragma once

#include <deque>
#include <pleach/search/bench/run_store.hpp>
#include <pleach/search/bench/terms.hpp>
#include <pleach/search/bench/verdicts.hpp>
#include <pleach/search/executor.hpp>
#include <unordered_map>

namespace pleach::detail {

/// How a state fared against the baseline.
struct contest {
  bool pending = false;
  diagnosis lost{};                      ///< Its cause is none if it won.
  const job_result* measured = nullptr;  ///< The winner's final measurement.
  estimate speedup{};
  bool confirmed = false;
};

struct contest_plans {
  comparison_plan test{};
  comparison_plan last{};
};

class bench {
 public:
  bench(any_executor workers, bench_terms terms)
      : workers_(std::move(workers)), terms_(std::move(terms)), options_(terms_.options) {}

  bench(const bench&) = delete;
  bench& operator=(const bench&) = delete;
  ~bench() { workers_.abandon(); }

  [[nodiscard]] std::size_t capacity() const { return workers_.capacity(); }

  /// Why no more jobs can be done, if that is so.
  [[nodiscard]] std::optional<stop_reason> halted() const noexcept { return halted_; }
  [[nodiscard]] const std::string& halt_note() const noexcept { return halt_note_; }
  [[nodiscard]] const result<>& storing() const noexcept { return storing_; }

  /// The time of all jobs that were asked for, those of earlier processes too.
  [[nodiscard]] double spent_s() const noexcept { return spent_s_; }

  /// A check and single runs. Those of a baseline must be done before any other job on it.
  [[nodiscard]] job runs_of(const state& subject, std::size_t runs, std::uint64_t round = 0) const {
    job work = pairs_of(job_kind::screen, subject, subject.original(), round);
    work.runs = {.subject = runs, .alone = true};
    if (subject.hash() != 0) work.plan.warmup = 0;
    work.qualify.reset();
    return work;
  }

  /// A comparison that qualifies its subject. `pairs` fixes its length.
  [[nodiscard]] job pairs_of(job_kind kind, const state& subject, const state& reference,
                             std::uint64_t round = 0, std::size_t pairs = 0) const {
    job work{.kind = kind,
             .subject = subject,
             .reference = reference,
             .plan = options_.measurement.plan(kind, options_.goal),
             .seed = combine(combine(options_.seed, name_of(subject)), round),
             .qualify = qualification{},
             .limits = options_.limits};
    work.seed = combine(work.seed, static_cast<std::uint64_t>(kind));
    if (pairs > 0) work.plan.min_pairs = work.plan.max_pairs = pairs;
    work.plan.fixed = work.plan.fixed || pairs > 0;
    if (terms_.flaky) work.plan.retries = std::max(work.plan.retries, 2 + work.plan.max_pairs / 2);
    return work;
  }

  /// The result, if it is known. Otherwise null, and the job waits for `work`. A result of an
  /// earlier process that is to be `repeated` to the user counts only after it has been checked and
  /// run again.
  const job_result* ask(job work, bool repeated = false, const std::string& purpose = {}) {
    work.id = key_of(work);
    if (!known_.contains(work.id)) {
      auto stored = terms_.store ? terms_.store->result_of(work.id) : std::nullopt;
      if (!stored) return queue(std::move(work), purpose);
      remember({work}, std::move(*stored)).is_old = true;
    }
    known_result& known = known_.at(work.id);
    if (!known.is_old || !repeated || objection(work, known.result)) return &known.result;

    job again = work;
    again.id = mix(work.id);
    if (takes_pairs(work.kind)) shorten_to_recheck(again);
    if (!known_.contains(again.id)) return queue(std::move(again), {});
    const job_result recheck = known_.extract(again.id).mapped().result;
    known.is_old = false;
    if (!takes_pairs(work.kind)) return &known.result;
    if (!recheck.failure && needs_measuring_again(known.result.pairs, recheck, options_.goal)) {
      known_.erase(work.id);
      return queue(std::move(work), purpose);
    }
    if (recheck.failure ||
        objection_to(recheck, baseline_of(work.subject)->conditions, work.limits))
      keep({work, purpose}, recheck);
    return &known.result;
  }

  /// Does the jobs that wait. False if there were none, or if the bench has halted.
  bool work() {
    const bool any = !waiting_.empty();
    std::map<job_id, ticket> out;
    bool alone = false;  // a job that was under way when a process died may have been the cause
    while (!halted_ && (!waiting_.empty() || !out.empty())) {
      if (options_.host.cancelled()) {
        halt(stop_reason::cancelled, "");
      } else if (!waiting_.empty() && out.size() < (alone ? 1 : capacity()) && hear_critic()) {
        const ticket& t = out[waiting_.front().work.id] = std::move(waiting_.front());
        waiting_.pop_front();
        alone = terms_.store && terms_.store->so_far(t.work.id).deaths > 0;
        workers_.submit(t.work);
      } else if (auto done = halted_ ? std::nullopt : workers_.collect()) {
        if (auto t = out.extract(done->id);
            t && !(went_wrong(done->result) && options_.host.cancelled()))
          hand_in(std::move(t.mapped()), std::move(done->result));
        else if (t)
          halt(stop_reason::cancelled, "");
      }
    }
    waiting_.clear();
    return any && !halted_;
  }

  /// `ask` and `work` together, for a planner with one job at a time.
  result<job_result> run(const job& work, bool repeated = false) {
    const job_result* r = ask(work, repeated);
    while (r == nullptr && this->work()) r = ask(work, repeated);
    if (r != nullptr) return *r;
    if (halted_ == stop_reason::cancelled) return error{"cancelled"};
    return error{(halted_ == stop_reason::baseline_failed ? failed_one_ + " failed: " : "") +
                 halt_note_};
  }

  /// The first result of the baseline of `s`; null if there is none yet.
  [[nodiscard]] const job_result* baseline_of(const state& s) const {
    const auto found = baselines_.find(name_of(s.original()));
    return found == baselines_.end() ? nullptr : &found->second;
  }

  /// Why a result may not count, if so. The pairs of a qualifying job are also its audit, so
  /// the critic must make up its mind.
  [[nodiscard]] std::optional<diagnosis> objection(const job& work, const job_result& r) const {
    if (r.failure) return diagnosis{cause::unknown, r.failure->message};
    const job_result* base = baseline_of(work.subject);
    const conditions& usual = (base != nullptr ? *base : r).conditions;
    if (auto found = objection_to(r, usual, work.limits)) return found;
    if (work.subject.hash() == 0 || base == nullptr) return std::nullopt;

    tree t(work.subject);
    const std::span<const action> changes = work.subject.actions();
    node& trial = t.open({.action = changes.back(), .along = {changes.begin(), changes.end() - 1}});
    trial.metrics = r.metrics;
    const bool would_keep = work.qualify && !r.pairs.empty();
    const ruling said = terms_.critic->review({.tree = t,
                                               .trial = trial,
                                               .profile = {},
                                               .goal = options_.goal,
                                               .baseline = usual,
                                               .candidate = r.conditions,
                                               .gate = r.gate,
                                               .confirmation = r.pairs,
                                               .audit = r.pairs,
                                               .would_keep = would_keep});
    if (said.says == ruling::type::reject || (would_keep && said.says == ruling::type::remeasure))
      return diagnosis{cause::vetoed, said.reason};
    return std::nullopt;
  }

  /// The test that a state must pass to take its baseline's place, and then its final measurement,
  /// for which `spare_s` is as in a `qualification`. Call it again after `work` while it is
  /// pending.
  contest challenge(const state& s, double spare_s, bool repeated,
                    const std::optional<contest_plans>& plans = {}) {
    const bool any_will_do = breach_in(*baseline_of(s), options_.limits).has_value();
    job test = pairs_of(job_kind::confirm, s, s.original());
    if (plans) test.plan = plans->test;
    test.qualify = {.checks = 1, .if_faster = !any_will_do};
    const job_result* tested = ask(test);
    if (tested == nullptr) return {.pending = true};
    if (tested->failure || objection_to(*tested, baseline_of(s)->conditions, test.limits))
      return {.lost = objection(test, *tested).value()};
    if (!any_will_do && terms_.critic->decide(tested->pairs, test.plan) != verdict::better) {
      return {.lost = objection_to(speedup_of(tested->pairs, options_.goal))
                          .value_or(diagnosis{cause::unconfirmed, "it was not clearly faster"})};
    }

    job last = pairs_of(job_kind::final, s, s.original());
    if (plans) last.plan = plans->last;
    last.plan.settle = tested->settle;
    last.qualify = {.checks_s = std::max(spare_s, tested->cost_s / 2), .spare_s = spare_s};
    const job_result* measured = ask(last, repeated, "final");
    if (measured == nullptr) return {.pending = true};
    auto lost = objection(last, *measured);
    const estimate speedup =
        lost ? estimate{} : final_speedup(measured->pairs, options_.goal, last.plan.noise);
    if (!lost && !any_will_do) lost = objection_to(speedup);
    if (lost) return {.lost = *lost};
    return {.measured = measured, .speedup = speedup, .confirmed = any_will_do || speedup.above(1)};
  }

 private:
  struct ticket {
    job work{};
    std::string purpose{};
    bool is_recheck = false;
    std::size_t failures = 0;
  };
  struct known_result {
    job_result result;
    bool is_old = false;
  };

  /// Unlike a state's hash, it tells baselines apart.
  static std::uint64_t name_of(const state& s) {
    std::uint64_t name = s.hash();
    for (const action& a : s.baseline()) name = combine(name, a.hash());
    return name;
  }

  [[nodiscard]] job_id key_of(const job& work) const {
    std::uint64_t key = hash_text(terms_.store ? terms_.store->surroundings : "", terms_.scope);
    for (const std::uint64_t part : std::initializer_list<std::uint64_t>{
             work.seed, work.reference.hash(), work.runs.subject, work.plan.max_pairs,
             work.plan.warmup, work.qualify ? 1U : 0U})
      key = combine(key, part);
    return key;
  }

  const job_result* queue(job work, const std::string& purpose) {
    const bool is_recheck = work.id != key_of(work);
    if (const job_result* base = baseline_of(work.subject))
      work.workload = base->conditions.workload;
    give_rule(work, terms_.critic);
    work.store = terms_.store;
    work.key = work.id;
    if (std::none_of(waiting_.begin(), waiting_.end(),
                     [&](const ticket& t) { return t.work.id == work.id; }))
      waiting_.push_back({std::move(work), purpose, is_recheck});
    return nullptr;
  }

  /// A failure of the machine, the baseline or the reference says nothing of the subject.
  void hand_in(ticket t, job_result r) {
    const bool of_baseline = (r.reference_failed ? t.work.reference : t.work.subject).hash() == 0 ||
                             r.baseline_works == false;
    if (of_baseline && !r.failure && r.gate && !r.gate->pass)
      r.failure = failure{.message = "it fails its check: " + r.gate->reason};
    const tree none(t.work.subject);
    const diagnosis why =
        r.failure ? explain(*terms_.critic, *r.failure, none[tree::root], none).diagnosis
                  : diagnosis{};
    const bool of_machine = blames_machine(why.cause);
    signs_ = {.machine_faults = of_machine ? signs_.machine_faults + 1 : 0};
    if (!r.failure || !(of_machine || of_baseline || r.reference_failed))
      return keep(t, std::move(r));

    if (terms_.store) static_cast<void>(terms_.store->add({mark::settled, t.work.id}));
    if (is_last_attempt(++t.failures, options_.max_attempts, why.cause)) {
      failed_one_ = of_baseline ? "the baseline" : "the reference";
      const std::string shape = t.work.subject.settings("shape").text();
      const std::size_t at = why.finding.find(r.failure->message);
      const std::string more = at == std::string::npos
                                   ? ": " + why.finding
                                   : why.finding.substr(at + r.failure->message.size());
      return halt(of_machine ? stop_reason::machine_fault : stop_reason::baseline_failed,
                  (shape.empty() ? "" : shape + ": ") + r.failure->message + more);
    }
    t.work.seed = mix(t.work.seed);
    waiting_.push_front(std::move(t));
  }

  void keep(const ticket& t, job_result r) {
    store_record record{.mark = mark::settled, .job = t.work.id};
    if (!t.is_recheck)
      record = {mark::settled, t.work.id, {}, {}, {}, {}, t.purpose, t.work.subject, r};
    if (terms_.store) storing_ = terms_.store->add(record);
    if (!storing_) return halt(stop_reason::machine_fault, storing_.error().message);
    remember(t, std::move(r));
  }

  known_result& remember(const ticket& t, job_result r) {
    if (!t.is_recheck) spent_s_ += r.cost_s;
    if (t.work.subject.hash() == 0) baselines_.try_emplace(name_of(t.work.subject), r);
    return known_[t.work.id] = {std::move(r)};
  }

  /// False if it asks to stop. With no tree of trials, it can only watch the machine.
  bool hear_critic() {
    const tree none;
    for (bool paused = true; std::exchange(paused, false) && !options_.host.cancelled();) {
      for (const request& r :
           terms_.critic->inspect({.tree = none, .profile = {}, .vitals = signs_})) {
        if (r.remedy == remedy::stop) halt(stop_reason::critic, r.reason);
        if (r.remedy != remedy::pause || !is_positive(r.seconds) || halted_) continue;
        options_.host.pause(r.seconds);
        ++signs_.pauses;
        paused = true;
      }
    }
    return !halted_;
  }

  void halt(stop_reason why, std::string note) {
    halted_ = why;
    halt_note_ = std::move(note);
  }

  any_executor workers_;
  bench_terms terms_;
  const campaign_options& options_;
  std::deque<ticket> waiting_;
  std::unordered_map<job_id, known_result> known_;
  std::unordered_map<std::uint64_t, job_result> baselines_;
  vitals signs_;
  double spent_s_ = 0;
  std::optional<stop_reason> halted_;
  std::string halt_note_;
  std::string failed_one_;
  result<> storing_;
};

}  // namespace pleach::detail
