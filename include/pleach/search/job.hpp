// The work that a campaign asks for, and the answer that it is told. Both are plain data.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <pleach/critic/review.hpp>
#include <pleach/measure/comparison.hpp>
#include <pleach/measure/profile.hpp>
#include <pleach/measure/sequential_rule.hpp>
#include <pleach/tree/state.hpp>
#include <vector>

namespace pleach {
namespace detail {
class run_store;
}  // namespace detail

/// Names a job within its campaign.
using job_id = std::uint64_t;

/// What a job is for.
enum class job_kind : std::uint8_t {
  survey,   ///< Build, check, run and profile a state: the baseline, or one in doubt.
  profile,  ///< Profile a state that was just kept.
  screen,   ///< Build and check a candidate, and take the single runs that `job::runs` asks for.
  compare,  ///< Pairs of a candidate and the current state, if its screen gave no sample.
  confirm,  ///< Fresh pairs, to a strict level, that decide whether a candidate is kept.
  audit,    ///< The same once more, because the critic asked.
  final,    ///< Pairs of the best state and the baseline, which can still refuse it.
};
constexpr auto names_of(job_kind /*tag*/) {
  return std::array{"survey", "profile", "screen", "compare", "confirm", "audit", "final"};
}

namespace detail {

/// The single runs of a screen or a survey.
struct run_plan {
  std::size_t subject = 0;
  std::size_t reference = 0;           ///< A place that is not in `job::known` takes at least one.
  bool check = true;                   ///< False if this state has passed its check before.
  bool profile = false;                ///< Whether a screen also profiles the subject.
  std::optional<double> deadline_s{};  ///< For each run of the subject,
  std::optional<double> check_deadline_s{};  ///< and for its check.
  bool alone = false;                        ///< The reference does not run at any place.
  /// If it fails, later jobs will find out whose fault that is, so the baseline need not run.
  bool is_traced = false;
};

/// The terms of a job after which its subject may be recommended. It is built clean, and must pass
/// the held-out check and, again and again, its own.
struct qualification {
  std::size_t checks =
      60;                  ///< At most. A race that shows once in 20 is then caught 19 times in 20.
  double checks_s = 1;     ///< The time that those after the first may take.
  bool if_faster = false;  ///< They are spared if the pairs show no gain.
  bool any_accuracy = false;  ///< A score beyond its tolerance is measured, and not refused.
  /// While the pairs have taken less than this, they go on until their interval is of use.
  double spare_s = 0;
};

}  // namespace detail

/// One piece of work on the target. `perform` does it.
struct job {
  job_id id = 0;
  job_kind kind = job_kind::survey;
  node_id node = 0;
  state subject{};    ///< The state of `node`.
  state reference{};  ///< What `subject` is compared with, if the job runs two states.
  comparison_plan plan{};
  std::uint64_t seed = 0;  ///< For the order of runs and for their inputs.
  /// For a screen that takes samples: the reference's recent figure, by `host::place`.
  std::map<std::string, double> known{};
  detail::run_plan runs{};
  /// The campaign's stopping rule, if it is the user's own. It cannot travel to another process.
  std::function<verdict(std::span<const sample_pair>, const comparison_plan&)> custom_rule{};
  std::optional<detail::qualification> qualify{};
  std::vector<detail::metric_limit> limits{};
  std::optional<std::string> workload{};  ///< The baseline's, once that is known.
  double reference_used = 0;              ///< The reference's part of the check's allowance.
  /// Where each run is stored as it ends, and under which key. It cannot travel either.
  std::weak_ptr<detail::run_store> store{};
  std::uint64_t key = 0;
};

/// All that a job found. Only the members that suit its kind are set.
struct job_result {
  std::optional<pleach::failure> failure{};
  bool reference_failed = false;      ///< `failure` is the reference's, not the subject's.
  std::optional<gate_report> gate{};  ///< Absent if the target has no check.
  pleach::profile profile{};
  std::optional<double> figure{};  ///< From a survey.
  std::vector<sample_pair> pairs{};
  pleach::detail::conditions conditions{};
  double cost_s = 0;
  pleach::metrics metrics{};  ///< The subject's medians.
  std::string place{};
  std::vector<detail::single_run> runs{};  ///< In the order taken.
  /// The subject was ended at its deadline, when it had taken this long.
  std::optional<double> cut_off_s{};
  std::size_t failed_runs = 0;  ///< Of the subject, those that were passed over too.
  std::size_t failed_reference_runs = 0;
  double check_s = 0;    ///< The parts of `cost_s` that went on the check
  double profile_s = 0;  ///< and on the profile.
  /// Places at which the baseline itself failed, each with that failure. The job was done
  /// elsewhere.
  std::map<std::string, std::string> set_aside{};
  double start_s = 0;      ///< The longest `sample::start_s` of its single runs.
  std::size_t checks = 0;  ///< That the subject passed in a `qualification`.
  pleach::metrics used{};  ///< As in `usage`, over all runs and checks.
  std::string breach{};    ///< How the runs miss a limit, if they do.
  std::size_t settle = 0;  ///< See `comparison_plan`.
  /// After something went wrong, the baseline was tried too. If it failed, `failure` is its own.
  std::optional<bool> baseline_works{};
  std::string surroundings{};  ///< Of a final measurement: see `journal::set_surroundings`.
};

/// The answer to `ask`: a job, or "done", or else "wait".
struct step {
  std::optional<pleach::job> job{};
  bool done = false;
  /// When waiting: the length of a pause, or 0 to ask again after telling a job that is out.
  double pause_s = 0;
};

}  // namespace pleach
