// A campaign's whole state. It follows from the events alone: see `bookkeeper`.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <pleach/measure/statistics/limits.hpp>
#include <pleach/measure/statistics/paired_statistics.hpp>
#include <pleach/search/bench/cost_book.hpp>
#include <pleach/search/detail/evidence.hpp>
#include <pleach/search/detail/failure_traces.hpp>
#include <pleach/search/detail/frontier.hpp>
#include <pleach/search/detail/reliability.hpp>
#include <pleach/search/event.hpp>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace pleach::detail {

struct pending_job {
  job_kind kind = job_kind::survey;
  node_id node = 0;
  std::uint64_t seed = 0;
  std::size_t attempts = 0;      ///< That failed.
  std::optional<rerun> again{};  ///< If the job came of one. Its kind is `final` for a recheck.
};

/// What a running trial has shown so far.
struct trial_notes {
  std::optional<std::size_t> specialist{};
  std::optional<gate_report> gate{};
  std::vector<sample_pair> first{};
  std::vector<sample_pair> confirmation{};
  std::uint64_t jobs = 0;
  std::optional<diagnosis> failed_once{};  ///< A failure that was given a second chance.
  std::size_t tests = 0;                   ///< As in `contender`.
  bool bundled = false;
  double soak_runs = 0;  ///< To show a failure that comes and goes.
};

struct kept_notes {
  pleach::profile profile{};
  std::optional<double> figure{};
};

struct final_measurement {
  node_id node = 0;
  std::vector<sample_pair> pairs{};
  std::string breach{};   ///< Of a limit. Only an old journal can hold one.
  machine_noise noise{};  ///< As it was known before these pairs.
  job_id job = 0;
  std::size_t checks = 0;
  std::string surroundings{};
};

/// How far the asking of specialists has come at the current state.
enum class phase : std::uint8_t {
  arrived,  ///< None has been asked.
  asking,
  returned,  ///< None will be: asking again at an ancestor would walk through every subset.
};

/// The members are public for reading; only `bookkeeper` writes them.
struct ledger {
  std::optional<events::started> start;
  pleach::tree tree;
  detail::frontier frontier;
  pleach::detail::experience experience;
  pleach::detail::vitals vitals;
  detail::evidence evidence;
  detail::reliability reliability;
  part_book parts;
  failure_traces traces;
  /// The trial that was put together for a test and has not had it, with its lead.
  std::optional<std::pair<node_id, estimate>> assembled;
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
  std::map<std::size_t, std::vector<std::string>> memos;  ///< By specialist.
  std::size_t since_keep = 0;
  std::size_t failed_tests = 0;         ///< Since the last keep;
  std::size_t failed_last_chances = 0;  ///< and those of them that time was held back for.
  std::size_t refused_at_last = 0;      ///< By the held-out check, when their test was the last.
  std::optional<double> last_chance_s;  ///< When the latest of them ended, failed or not.
  std::size_t cut_off_in_a_row = 0;     ///< Counted until a first candidate runs to its end.
  bool any_ran = false;
  std::string first_key;      ///< Of the first proposal.
  bool several_keys = false;  ///< Whether proposals have come under any other.
  std::optional<final_measurement> measured;
  stop_reason stop = stop_reason::unfinished;
  std::string stop_note;
  std::map<std::string, std::string> set_aside;  ///< As in `job_result`.
  bool gave_up_after_stop = false;  ///< The state that the search ended with was condemned.
  std::vector<node_id> withdrawn;
  std::size_t settle = 0;  ///< The most that a comparison has needed: see `comparison_plan`.
  double elapsed_s = 0;

  [[nodiscard]] const pleach::profile& profile() const { return kept.at(tree.current()).profile; }

  /// Whether a failure of this trial would be followed by others that look for the culprit.
  [[nodiscard]] bool is_traced(node_id id) const {
    if (traces.awaits(id)) return traces.pending[0].next() > 1;
    return parts.has_read(id) && parts.fresh_in(tree.state_of(id)) > 1;
  }

  /// Of the time that a proposal could save.
  [[nodiscard]] double share_of(const proposal& p) const {
    const std::size_t group = parts.is_open() ? parts.group_of(p.action.key) : 0;
    return group != 0 ? parts.share_of(group) : profile().share_of(p.bottlenecks);
  }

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

  /// Whether any state within the limits is better than the baseline.
  [[nodiscard]] bool baseline_is_over_limit() const {
    return tree[tree::root].diagnosis.cause == cause::over_limit;
  }

  /// The node whose state is the job's reference.
  [[nodiscard]] node_id reference_of(const pending_job& work) const {
    if (work.kind == job_kind::final) return tree::root;
    const bool tests = work.again && work.again->kind == job_kind::confirm;
    return tests ? work.again->against : tree[work.node].parent;
  }
};

}  // namespace pleach::detail
