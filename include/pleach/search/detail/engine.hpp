// What a campaign does, whatever the types of its parts. search/campaign.hpp has the contracts.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <pleach/search/bench/run_store.hpp>
#include <pleach/search/bench/terms.hpp>
#include <pleach/search/detail/agenda.hpp>
#include <pleach/search/executor.hpp>
#include <pleach/search/history/bookkeeper.hpp>
#include <pleach/search/history/judge.hpp>
#include <pleach/search/history/orchestrator.hpp>
#include <pleach/search/history/summarise.hpp>
#include <pleach/search/perform.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace pleach::detail {

class engine {
 public:
  using any_observer = std::function<void(const event&, const pleach::tree&)>;

  engine(team specialists, campaign_options options, std::shared_ptr<const any_policies> policies)
      : team_(std::move(specialists)),
        options_(std::move(options)),
        policies_(std::move(policies)) {}

  result<pleach::summary> run(const any_target& target) {
    for (;;) {
      const auto next = ask();
      PLEACH_DETAIL_TRY(next);
      if (next->done) return summary();
      if (next->job) {
        PLEACH_DETAIL_TRY(
            hand_in({next->job->id, perform_job(target, *next->job, options_.host, {})}));
      } else if (next->pause_s > 0) {
        options_.host.pause(next->pause_s);
      } else {
        return error{"run cannot go on while jobs from ask are still out"};
      }
    }
  }

  result<pleach::summary> run(const any_executor& workers) {
    const result<> driven = drive(workers);
    workers.abandon();
    out_.clear();
    PLEACH_DETAIL_TRY(driven);
    return summary();
  }

  result<step> ask() {
    PLEACH_DETAIL_TRY(begin());
    for (;;) {
      auto next = next_step();
      PLEACH_DETAIL_TRY(next);
      if (auto* answer = std::get_if<step>(&*next)) return std::move(*answer);
      const event& happens = std::get<event>(*next);
      PLEACH_DETAIL_TRY(commit(happens));
      const auto* granted = std::get_if<events::requested>(&happens.body);
      if (granted && granted->request.remedy == remedy::pause)
        return step{.pause_s = granted->request.seconds};
    }
  }

  result<> tell(job_id id, job_result told) {
    if (id >= book_.next_job) return error{"job " + std::to_string(id) + " was never asked for"};
    if (const auto found = book_.jobs.find(id); found != book_.jobs.end()) {
      PLEACH_DETAIL_TRY(begin());
      const pending_job work = found->second;
      if (const auto valid = validate(told, work.kind); !valid) {
        return valid.error().at("job " + std::to_string(id));
      }
      if (work.kind == job_kind::final)
        told.surroundings = store_ ? store_->surroundings : "unknown";
      const auto handed = out_.find(id);
      const comparison_plan plan =
          handed != out_.end() ? handed->second : timetable(book_, options_).plan(work);
      decision d = judge{.book = book_,
                         .options = options_,
                         .policies = *policies_,
                         .work = work,
                         .told = told,
                         .plan = plan}
                       .decide();
      const bool vouches =
          d.outcome == outcome::noted && !d.next && work.node == book_.tree.best() &&
          work.kind == (work.node == tree::root ? job_kind::survey : job_kind::final);
      PLEACH_DETAIL_TRY(
          commit(stamp(events::told{id, work.kind, work.node, std::move(told), std::move(d)})));
      awaits_recheck_ = awaits_recheck_ && !vouches;
    }
    out_.erase(id);
    heard_at_ = elapsed();
    return {};
  }

  result<> replay(const event& stored) {
    if (clock_start_) return error{"events can only be replayed before the first ask"};
    PLEACH_DETAIL_TRY(bookkeeper(book_).replay(stored));
    restarted_ = awaits_recheck_ = true;
    return {};
  }

  void record_to(event_sink sink, std::shared_ptr<run_store> runs) {
    sink_ = std::move(sink);
    store_ = std::move(runs);
  }

  void skip_recheck() { awaits_recheck_ = false; }
  void observe(any_observer observer) { observers_.push_back(std::move(observer)); }
  void add(specialist member) { team_.members.push_back(std::move(member)); }

  [[nodiscard]] const pleach::tree& tree() const noexcept { return book_.tree; }
  [[nodiscard]] const pleach::detail::experience& experience() const noexcept {
    return book_.experience;
  }
  [[nodiscard]] const team& specialists() const noexcept { return team_; }
  [[nodiscard]] const campaign_options& options() const noexcept { return options_; }
  [[nodiscard]] pleach::summary summary() const { return summarise(book_, awaits_recheck_); }

  /// What is measured after the campaign stands and falls with its final measurement.
  [[nodiscard]] bench_terms later_terms() const {
    return {options_, policies_, store_, book_.measured ? book_.measured->job : 0,
            book_.reliability.failure_rate() > 0};
  }

 private:
  using next_move = std::variant<step, event>;

  /// Checks the options once, then starts the campaign or makes sure that it is the stored one.
  result<> begin() {
    if (clock_start_) return {};
    PLEACH_DETAIL_TRY(options_.validate());
    auto start = opening(team_, options_);
    PLEACH_DETAIL_TRY(start);
    PLEACH_DETAIL_TRY(book_.start ? same_campaign(*book_.start, *start)
                                  : commit({0, std::move(*start)}));
    PLEACH_DETAIL_TRY(still_admitted(book_.tree, team_));
    clock_start_ = options_.host.now() - book_.elapsed_s;
    return {};
  }

  result<next_move> next_step() {
    if (auto change = stop_or_resume()) return std::move(*change);
    const bool stopped = book_.stop != stop_reason::unfinished;
    if (is_abrupt(book_.stop)) return step{.done = true};
    if (stopped && book_.jobs.empty()) {
      if (!awaits_recheck_ || options_.host.cancelled()) return step{.done = true};
      return stamp(events::resumed{.to_recheck = true});
    }
    if (auto granted = hear_critic(false)) return stamp(std::move(*granted));
    if (auto back = withdrawal(book_, options_)) return stamp(std::move(*back));
    if (auto survey = probe(book_))
      return stamp(agenda(book_, options_, team_).with_outlook(std::move(*survey)));
    // A job that was under way when a process died may have been the cause, so it runs alone.
    if (alone_ && out_.contains(*alone_)) return step{};
    // What a survey finds may change the terms of the other jobs, so they wait for it.
    const bool surveying = book_.has_job(job_kind::survey);
    for (const auto& [id, work] : book_.jobs) {
      if (!out_.contains(id) && (!surveying || work.kind == job_kind::survey))
        return step{.job = hand_out(id, work)};
    }
    if (stopped || awaits_profile()) return step{};

    const agenda leaders(book_, options_, team_);
    const auto limit = limit_reached(book_, options_, leaders.out_of_time());
    if (!limit) return next_trial(leaders);
    if (!book_.jobs.empty()) return step{};
    if (auto more = *limit == stop_reason::target ? std::nullopt : leaders.settle())
      return stamp(leaders.with_outlook(std::move(*more)));
    return stamp(events::stopped{*limit});
  }

  result<next_move> next_trial(const agenda& leaders) {
    if (auto due = leaders.due()) return stamp(leaders.with_outlook(std::move(*due)));
    const double asked_at = elapsed();
    auto offered = consult(book_, team_, *policies_, options_.seed);
    heard_at_ += elapsed() - asked_at;  // no worker could be heard while a specialist thought
    PLEACH_DETAIL_TRY(offered);
    if (auto& made = *offered) return stamp(std::move(*made));
    if (const std::vector<choice> ranked = choose(book_, options_, *policies_); !ranked.empty())
      return stamp(leaders.with_outlook(leaders.next(ranked)));
    if (!book_.jobs.empty()) return step{};
    if (auto more = leaders.settle()) return stamp(leaders.with_outlook(std::move(*more)));
    if (auto granted = hear_critic(true)) return stamp(std::move(*granted));
    auto way = way_back(book_, *policies_);
    PLEACH_DETAIL_TRY(way);
    if (auto& back = *way) return stamp(std::move(*back));
    return stamp(events::stopped{stop_reason::exhausted});
  }

  /// A stop lasts as long as its reason. Where the campaign cannot see the reason, a restart is
  /// the user's word that it may have gone.
  std::optional<event> stop_or_resume() {
    const stop_reason stop = book_.stop;
    if (options_.host.cancelled()) {
      const bool over = is_abrupt(stop) || (stop != stop_reason::unfinished && book_.jobs.empty());
      return over ? std::nullopt : std::optional(stamp(events::stopped{stop_reason::cancelled}));
    }
    bool resume = false;
    if (stop == stop_reason::unfinished) {
      restarted_ = false;
    } else if (stop < stop_reason::exhausted) {
      const agenda leaders(book_, options_, team_);
      // What the last steps cost may differ from the plan, which is no reason to begin again.
      resume = (restarted_ || stop != stop_reason::time) &&
               !limit_reached(book_, options_, leaders.out_of_time());
      // Trials that lost to a state that has been given up may win after all.
      const bool affordable = !leaders.out_of_time() ||
                              static_cast<double>(book_.withdrawn.size()) <= tuned::most_tests + 1;
      resume = resume || (book_.gave_up_after_stop && affordable && leaders.settle());
    } else {
      resume = restarted_ || stop == stop_reason::cancelled;
    }
    return resume ? std::optional(stamp(events::resumed{})) : std::nullopt;
  }

  [[nodiscard]] bool awaits_profile() const {
    return book_.has_job(job_kind::survey) || book_.has_job(job_kind::profile);
  }

  std::optional<events::requested> hear_critic(bool exhausted) const {
    const bool searching = book_.stop == stop_reason::unfinished && !awaits_profile();
    const situation now{.tree = book_.tree,
                        .profile = book_.profile(),
                        .vitals = book_.vitals,
                        .silent_s = out_.empty() ? 0 : elapsed() - heard_at_,
                        .arrived = searching && book_.phase == phase::arrived,
                        .exhausted = exhausted};
    for (request& r : policies_->inspect(now)) {
      if (auto granted = grant(book_, options_, std::move(r))) return granted;
    }
    return std::nullopt;
  }

  job hand_out(job_id id, const pending_job& work) {
    job made = timetable(book_, options_).job_for(id, work);
    give_rule(made, policies_);
    made.store = store_;
    made.key = store_key(work.kind, work.node);
    if (store_ && store_->so_far(made.key).deaths > 0) alone_ = id;
    out_[id] = made.plan;
    heard_at_ = elapsed();
    return made;
  }

  /// A job that failed during cancellation says nothing, and is left to be handed out again.
  result<> hand_in(finished_job done) {
    out_.erase(done.id);
    if (went_wrong(done.result) && options_.host.cancelled()) return {};
    return tell(done.id, std::move(done.result));
  }

  result<> drive(const any_executor& workers) {
    for (;;) {
      if (out_.size() < workers.capacity() || options_.host.cancelled()) {
        auto next = ask();
        PLEACH_DETAIL_TRY(next);
        if (next->done) return {};
        if (auto& work = next->job) workers.submit(std::move(*work));
        options_.host.pause(next->pause_s);
        if (next->job || next->pause_s > 0) continue;
      } else if (auto granted = hear_critic(false);
                 granted && granted->request.remedy == remedy::stop) {
        return commit(stamp(std::move(*granted)));  // every worker is busy, or stuck
      }
      if (auto done = workers.collect()) PLEACH_DETAIL_TRY(hand_in(std::move(*done)));
    }
  }

  result<> commit(const event& e) {
    if (sink_) PLEACH_DETAIL_TRY(sink_(e));
    bookkeeper(book_).apply(e);
    for (const auto& observer : observers_) observer(e, book_.tree);
    return {};
  }

  [[nodiscard]] double elapsed() const {
    return clock_start_ ? options_.host.now() - *clock_start_ : book_.elapsed_s;
  }

  template <class Body>
  [[nodiscard]] event stamp(Body body) const {
    return {elapsed(), std::move(body)};
  }

  team team_;
  campaign_options options_;
  std::shared_ptr<const any_policies>
      policies_;  ///< Jobs share them, and may outlive the campaign.
  ledger book_;
  event_sink sink_;
  std::vector<any_observer> observers_;
  std::map<job_id, comparison_plan> out_;
  std::optional<double> clock_start_;
  double heard_at_ = 0;
  bool restarted_ = false;
  bool awaits_recheck_ = false;  ///< The answer may be that of an earlier process.
  std::shared_ptr<run_store> store_;
  std::optional<job_id> alone_;
};

}  // namespace pleach::detail
