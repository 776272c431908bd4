#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <pleach/critic/default_critic.hpp>
#include <pleach/score.hpp>
#include <pleach/search/detail/bookkeeper.hpp>
#include <pleach/search/executor.hpp>
#include <pleach/search/judge.hpp>
#include <pleach/search/orchestrator.hpp>
#include <pleach/search/perform.hpp>
#include <pleach/search/summarise.hpp>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace pleach {

/// Stores an event before it takes effect. If it fails, the call that made the event changes
/// nothing and returns the error.
using event_sink = std::function<result<>(const event&)>;

/// A depth-first search for the actions that make a target faster.
///
/// `ask` and `tell` are the primitives, and `run` drives them. The same results in the same order
/// give the same decisions. A campaign is not thread-safe, but its jobs may run anywhere.
template <class Critic = default_critic, heuristic Heuristic = ucb_heuristic,
          stopping_rule Rule = sequential_rule>
class campaign {
 public:
  explicit campaign(team specialists, campaign_options options = {}, Critic policy = {},
                    Heuristic heuristic = {}, Rule rule = {})
      : team_(std::move(specialists)),
        options_(std::move(options)),
        critic_(std::move(policy)),
        heuristic_(std::move(heuristic)),
        rule_(std::make_shared<const Rule>(std::move(rule))) {}

  /// Searches to the end, one job at a time on the calling thread.
  template <class Target>
    requires(!executor<Target>)
  result<pleach::summary> run(Target&& target) {
    for (;;) {
      const auto next = ask();
      PLEACH_DETAIL_TRY(next);
      if (next->done) return summary();
      if (next->job) {
        PLEACH_DETAIL_TRY(hand_in({next->job->id, perform(target, *next->job, options_.host)}));
      } else if (next->pause_s > 0) {
        options_.host.pause(next->pause_s);
      } else {
        return error{"run cannot go on while jobs from ask are still out"};
      }
    }
  }

  /// Searches to the end, with as many jobs out as `workers` can take.
  template <executor Executor>
  result<pleach::summary> run(Executor& workers) {
    const result<> driven = drive(workers);
    workers.abandon();
    out_.clear();
    PLEACH_DETAIL_TRY(driven);
    return summary();
  }

  /// The next job, or "wait", or "done". Ask again before telling to have several jobs out.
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

  /// Takes a job's result. Jobs may be told in any order, and telling one twice is harmless.
  result<> tell(job_id id, job_result told) {
    if (id >= book_.next_job) return error{"job " + std::to_string(id) + " was never asked for"};
    if (const auto found = book_.jobs.find(id); found != book_.jobs.end()) {
      PLEACH_DETAIL_TRY(begin());
      const detail::pending_job work = found->second;
      if (const auto valid = detail::validate(told, work.kind); !valid) {
        return valid.error().at("job " + std::to_string(id));
      }
      const auto handed = out_.find(id);
      const comparison_plan plan =
          handed != out_.end() ? handed->second : detail::timetable(book_, options_).plan(work);
      decision d =
          detail::judge<critic<Critic>, Rule>{book_, options_, critic_, *rule_, work, told, plan}
              .decide();
      PLEACH_DETAIL_TRY(
          commit(stamp(events::told{id, work.kind, work.node, std::move(told), std::move(d)})));
    }
    out_.erase(id);
    heard_at_ = elapsed();
    return {};
  }

  /// Takes in one stored event. Give all of them, in order, before the first `ask`; the jobs that
  /// were out are then handed out again.
  result<> replay(const event& stored) {
    if (clock_start_) return error{"events can only be replayed before the first ask"};
    PLEACH_DETAIL_TRY(detail::bookkeeper(book_).replay(stored));
    restarted_ = true;
    return {};
  }

  void record_to(event_sink sink) { sink_ = std::move(sink); }

  /// Calls `observer(body, tree)` after each new event whose body it accepts, such as
  /// `events::told`. It sees `events::chosen` once for each trial; those with `again` go to a
  /// member `observer.again(body, tree)`, if there is one.
  template <class Observer>
  void observe(Observer observer) {
    static_assert(accepts_any<Observer>(static_cast<decltype(event::body)*>(nullptr)),
                  "an observer must be callable with one of pleach::events and a const tree&");
    observers_.emplace_back([observer](const event& e, const pleach::tree& t) mutable {
      if (const auto* chosen = std::get_if<events::chosen>(&e.body); chosen && chosen->again) {
        if constexpr (requires { observer.again(*chosen, t); }) observer.again(*chosen, t);
        return;
      }
      std::visit(
          [&](const auto& body) {
            if constexpr (std::is_invocable_v<Observer&, decltype(body), const pleach::tree&>)
              observer(body, t);
          },
          e.body);
    });
  }

  /// Adds a specialist. One with parameters must be there before the first `ask`.
  void add(specialist member) { team_.members.push_back(std::move(member)); }

  [[nodiscard]] const pleach::tree& tree() const noexcept { return book_.tree; }
  [[nodiscard]] const pleach::experience& experience() const noexcept { return book_.experience; }
  [[nodiscard]] const team& specialists() const noexcept { return team_; }
  [[nodiscard]] const campaign_options& options() const noexcept { return options_; }
  [[nodiscard]] pleach::summary summary() const { return detail::summarise(book_); }

 private:
  using next_move = std::variant<step, event>;

  template <class Observer, class... Bodies>
  static consteval bool accepts_any(std::variant<Bodies...>* /*tag*/) {
    return (std::is_invocable_v<Observer&, const Bodies&, const pleach::tree&> || ...);
  }

  /// Checks the options once, then starts the campaign or makes sure that it is the stored one.
  result<> begin() {
    if (clock_start_) return {};
    PLEACH_DETAIL_TRY(options_.validate());
    auto start = detail::opening(team_, options_);
    PLEACH_DETAIL_TRY(start);
    PLEACH_DETAIL_TRY(book_.start ? detail::same_campaign(*book_.start, *start)
                                  : commit({0, std::move(*start)}));
    PLEACH_DETAIL_TRY(detail::still_admitted(book_.tree, team_));
    clock_start_ = options_.host.now() - book_.elapsed_s;
    return {};
  }

  result<next_move> next_step() {
    if (auto change = stop_or_resume()) return std::move(*change);
    const bool stopped = book_.stop != stop_reason::unfinished;
    if (stopped && (is_abrupt(book_.stop) || book_.jobs.empty())) return step{.done = true};
    if (auto granted = hear_critic(false)) return stamp(std::move(*granted));
    if (auto survey = detail::probe(book_)) return stamp(std::move(*survey));
    // What a survey finds may change the terms of the other jobs, so they wait for it.
    const bool surveying = book_.has_job(job_kind::survey);
    for (const auto& [id, work] : book_.jobs) {
      if (!out_.contains(id) && (!surveying || work.kind == job_kind::survey))
        return step{.job = hand_out(id, work)};
    }
    if (stopped || awaits_profile()) return step{};

    const detail::race leaders(book_, options_, team_);
    const auto limit = detail::limit_reached(book_, options_, leaders.out_of_time());
    if (!limit) return next_trial(leaders);
    if (!book_.jobs.empty()) return step{};
    if (auto more = *limit == stop_reason::target ? std::nullopt : leaders.settle())
      return stamp(std::move(*more));
    return stamp(events::stopped{*limit});
  }

  result<next_move> next_trial(const detail::race& leaders) {
    if (auto due = leaders.due()) return stamp(std::move(*due));
    auto offered = detail::consult(book_, team_, critic_, options_.seed);
    PLEACH_DETAIL_TRY(offered);
    if (auto& made = *offered) return stamp(std::move(*made));
    if (auto best = detail::choose(book_, options_, heuristic_))
      return stamp(leaders.instead_of(best->gain).value_or(best->event));
    if (!book_.jobs.empty()) return step{};
    if (auto more = leaders.settle()) return stamp(std::move(*more));
    if (auto granted = hear_critic(true)) return stamp(std::move(*granted));
    if (auto way = book_.frontier.way_back(book_.tree)) return stamp(std::move(*way));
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
      const detail::race leaders(book_, options_, team_);
      // What the last steps cost may differ from the plan, which is no reason to begin again.
      resume = (restarted_ || stop != stop_reason::time) &&
               !detail::limit_reached(book_, options_, leaders.out_of_time());
      // Trials that lost to a state that has been given up may win after all.
      resume = resume || (book_.gave_up_after_stop && !leaders.out_of_time() && leaders.settle());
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
    const situation now{book_.tree,
                        book_.profile(),
                        book_.vitals,
                        out_.empty() ? 0 : elapsed() - heard_at_,
                        searching && book_.phase == detail::phase::arrived,
                        exhausted};
    for (request& r : critic_.inspect(now)) {
      if (auto granted = detail::grant(book_, options_, std::move(r))) return granted;
    }
    return std::nullopt;
  }

  job hand_out(job_id id, const detail::pending_job& work) {
    job made = detail::timetable(book_, options_).job_for(id, work);
    if constexpr (std::same_as<Rule, sequential_rule>) {
      made.rule = *rule_;
    } else {
      made.custom_rule = [rule = rule_](std::span<const sample_pair> pairs,
                                        const comparison_plan& plan) {
        return (*rule)(pairs, plan);
      };
    }
    out_[id] = made.plan;
    heard_at_ = elapsed();
    return made;
  }

  /// A job that failed during cancellation says nothing, and is left to be handed out again.
  result<> hand_in(finished_job done) {
    out_.erase(done.id);
    if (done.result.failure && options_.host.cancelled()) return {};
    return tell(done.id, std::move(done.result));
  }

  template <class Executor>
  result<> drive(Executor& workers) {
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
    detail::bookkeeper(book_).apply(e);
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
  critic<Critic> critic_;
  Heuristic heuristic_;
  std::shared_ptr<const Rule> rule_;  ///< Jobs share it, and may outlive the campaign.
  detail::ledger book_;
  event_sink sink_;
  std::vector<std::function<void(const event&, const pleach::tree&)>> observers_;
  std::map<job_id, comparison_plan> out_;
  std::optional<double> clock_start_;
  double heard_at_ = 0;
  bool restarted_ = false;
};

}  // namespace pleach
