#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <pleach/core/estimate.hpp>
#include <pleach/tree/action.hpp>
#include <pleach/tree/constraint.hpp>
#include <pleach/tree/diagnosis.hpp>
#include <string>

namespace pleach {

/// Where a trial stands.
enum class node_status : std::uint8_t { running, kept, reverted, crashed };
constexpr auto names_of(node_status /*tag*/) {
  return std::array{"running", "kept", "reverted", "crashed"};
}

namespace detail {

/// One trial: an action applied to its parent's state. Node 0 is the baseline and its own parent.
template <class Action>
struct basic_node {
  node_id id = 0;
  node_id parent = 0;
  basic_proposal<Action> proposal{};
  node_status status = node_status::running;
  pleach::diagnosis diagnosis{};
  /// Over the parent. Absent unless the candidate was correct and was soundly measured.
  std::optional<estimate> speedup{};
  /// The logarithm of the speed-up over the baseline, summed along the path. Kept nodes only.
  double level = 0;
  double share = 1;          ///< Of its bottlenecks in the parent's time, when it was chosen.
  double cost_s = 0;         ///< Of all its jobs.
  std::uint32_t pairs = 0;   ///< Pairs of samples spent on it, warm-up not counted.
  std::uint32_t runs = 0;    ///< Jobs that ran this state after it was kept,
  std::uint32_t faults = 0;  ///< and those of them in which it failed.

  std::map<std::string, double> metrics{};  ///< The medians of its latest samples.
  double excess = 1;                        ///< The factor by which it misses a limit on them.

  [[nodiscard]] const Action& action() const noexcept { return proposal.action; }
};

}  // namespace detail

/// A trial of a campaign.
using node = detail::basic_node<action>;

namespace detail {

/// What was believed of a trial at one moment. A later reading of the trial replaces it.
struct reading {
  node_id node = 0;
  node_id parent = 0;  ///< At that moment. A kept state is its own parent when it is read again.
  /// The logarithm of the speed-up over the parent, as the parent stood when it was kept. None if
  /// the trial failed.
  std::optional<double> gain{};
  float error = 0;   ///< The standard error of `gain`.
  float share = 1;   ///< As in `node`.
  float excess = 1;  ///< The factor by which it misses a limit.
  /// If not empty, `gain` is that of this key's own parts, over their time in the baseline.
  std::string part_of{};
};

/// How much of each allowance a trial's state was seen to use. 1 is the limit.
struct usage {
  static constexpr const char* of_check = "check";        ///< From `gate_report::used`.
  static constexpr const char* of_held_out = "held out";  ///< The same from the held-out check.

  node_id node = 0;
  node_id parent = 0;  ///< At that moment.
  bool alone = true;   ///< False if the trial then had other actions `along`.
  /// Under those two names, and for a limit on a metric under "max NAME" or "min NAME".
  std::map<std::string, double> used{};
  /// As in a `reading`, if it was too inaccurate but its check was also a run.
  std::optional<double> gain{};
  double error = 0;  ///< The standard error of `gain`.
};

}  // namespace detail
}  // namespace pleach
