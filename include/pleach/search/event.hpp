// Everything that happens in a campaign. Each event is a whole step and holds its own decision, so
// any prefix of them is a campaign that can go on, and replaying them consults no policy.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <pleach/critic/request.hpp>
#include <pleach/search/job.hpp>
#include <pleach/search/priors.hpp>
#include <pleach/search/summary.hpp>
#include <string>
#include <variant>
#include <vector>

namespace pleach {

/// What follows from a job's result.
enum class outcome : std::uint8_t {
  noted,     ///< A job about a kept state succeeded, or more runs of a trial came in.
  advanced,  ///< The trial goes on to its `next` job.
  retried,   ///< Something other than the candidate failed, so the job runs again.
  rebased,   ///< The current state has changed; the trial goes on from there, with `next`.
  kept,
  reverted,
  crashed,
  condemned,  ///< The `blamed` state keeps failing, or fails a gate, and is withdrawn.
  abandoned,  ///< The baseline or the machine keeps failing, and the campaign stops.
};
constexpr auto names_of(outcome /*tag*/) {
  return std::array{"noted",    "advanced", "retried",   "rebased",  "kept",
                    "reverted", "crashed",  "condemned", "abandoned"};
}

namespace detail {

/// What the campaign concluded from a job's result.
struct decision {
  pleach::outcome outcome = outcome::noted;
  std::optional<job_kind> next{};
  pleach::diagnosis diagnosis{};
  std::optional<estimate> speedup{};
  std::optional<pleach::constraint> constraint{};
  std::optional<node_id> blamed{};  ///< The kept state that failed, if one did.
  double excess = 1;                ///< With `over_limit`, the factor by which the limit is missed.
  std::map<std::string, double> used{};  ///< See `usage`.
};

/// What the campaign gave up to follow a request.
struct request_cost {
  double seconds = 0;
  std::size_t trials = 0;  ///< Spent on revived actions, or left unspent by a stop.
  double slowdown = 1;     ///< Of the best state, after a roll-back.
};

/// More work on a state that has run before.
struct rerun {
  /// A screen for more runs, a confirmation, or a survey of the baseline to see if it ever fails.
  job_kind kind = job_kind::screen;
  /// For a confirmation: the current state or, if the trial replaces that state's last changes, the
  /// ancestor before them.
  node_id against = 0;
  estimate lead{.value = 1};  ///< The speed-up over the current state that the search believes.
  /// Other keys' leaders, too slight to be confirmed alone, which now become part of the trial.
  std::vector<pleach::action> along{};
  bool last_chance = false;  ///< The confirmation for which time was held back.
};

/// The terms of a trial that is judged by the times of its parts.
struct joint_terms {
  std::vector<pleach::action> along{};    ///< As in a proposal.
  std::vector<pleach::action> leaders{};  ///< The groups' best configurations, where those are new.
  std::optional<estimate> lead{};  ///< Over the current state, if it holds all leaders for a test.
  bool traces = false;       ///< It holds some changes of a trial that failed, to find the culprit.
  bool soaks = false;        ///< It runs many times, since one of its changes may fail late.
  bool counts_harm = false;  ///< From now on, a configuration answers for what it does to others.
};

/// Where a campaign stands, for those who watch it. It is not stored.
struct outlook {
  bool has_leader = false;          ///< Some state is believed to beat the current one:
  std::optional<node_id> leader{};  ///< this trial, or else all groups' leaders together.
  double speedup = 1;               ///< The leader's, over the baseline. It has had no test.
  double elapsed_s = 0;
  std::optional<double> left_s{};
  std::size_t left_trials = 0;
};

}  // namespace detail

namespace events {

/// The first event, with all that must stay the same across resumes.
struct started {
  std::uint64_t seed = 0;
  pleach::goal goal = goal::min;
  std::vector<action> baseline{};
  std::vector<detail::prior> priors{};
  std::string metric = "figure";
};

/// A specialist, by its position in the team, was asked at the current state.
struct proposed {
  std::size_t specialist = 0;
  std::vector<proposal> accepted{};
  std::vector<detail::refusal> refused{};  ///< Each action is listed once per state.
  std::vector<std::string> memos{};        ///< See `brief`.
};

/// The best open proposal became a trial; or, with `again`, an earlier trial gets another job.
struct chosen {
  node_id node = 0;
  pleach::action action{};
  score_terms terms{};  ///< As the heuristic saw them.
  double score = 0;
  std::optional<detail::rerun> again{};
  std::optional<detail::joint_terms> joint{};
  pleach::detail::outlook outlook{};
};

/// A job's result came in.
struct told {
  job_id job = 0;
  job_kind kind = job_kind::survey;
  node_id node = 0;
  job_result result{};
  pleach::detail::decision decision{};
};

/// The branch was spent, and the search went back to an ancestor for these proposals.
struct returned {
  node_id node = 0;
  std::vector<proposal> open{};
};

/// The campaign followed a request of the critic's.
struct requested {
  pleach::request request{};
  detail::request_cost cost{};
};

/// The search ended.
struct stopped {
  stop_reason reason = stop_reason::unfinished;
};

/// A campaign that had stopped went on.
struct resumed {
  bool to_recheck = false;  ///< Only to see whether its result still holds.
};

}  // namespace events

/// One step of a campaign, as its journal stores it.
struct event {
  double at_s = 0;  ///< The campaign's own time, which stands still while it is not running.
  std::variant<events::started, events::proposed, events::chosen, events::told, events::returned,
               events::requested, events::stopped, events::resumed>
      body{};
};

namespace detail {

/// Stores an event before it takes effect. If it fails, the call that made the event changes
/// nothing and returns the error.
using event_sink = std::function<result<>(const event&)>;

}  // namespace detail
}  // namespace pleach
