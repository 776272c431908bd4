// Whose fault a failed run is. Only the baseline's own runs can show that it is the machine's.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <pleach/detail/tuned.hpp>
#include <pleach/tree/diagnosis.hpp>
#include <pleach/tree/node.hpp>
#include <set>
#include <vector>

namespace pleach::detail {

/// Failures of these kinds can come and go. A lack of memory, say, will be the same next time.
constexpr bool may_be_chance(cause why) noexcept {
  return why == cause::unknown || why == cause::implementation || why == cause::communication;
}

struct reliability {
  std::size_t baseline_runs = 0;  ///< That succeeded.
  std::size_t baseline_failures = 0;
  bool intermittent = false;    ///< Some other state has both run and failed.
  bool probed = false;          ///< The baseline was then run for as long as the budget allowed.
  bool doubts_current = false;  ///< The failures may come from the current state.
  std::set<std::uint64_t> retried;  ///< Signatures of failures that have had a second chance.
  std::vector<node_id> doubtful;    ///< Trials that crashed while the machine was thought sound.

  /// Whether the benchmark sometimes fails whatever it runs.
  [[nodiscard]] bool flaky() const { return baseline_failures > 0 && baseline_runs > 0; }
  [[nodiscard]] bool undecided() const {
    return intermittent && !flaky() && static_cast<double>(baseline_runs) < tuned::clean_runs;
  }
  [[nodiscard]] bool needs_probe() const { return undecided() && !probed; }
  [[nodiscard]] double failure_rate() const {
    return static_cast<double>(baseline_failures) /
           static_cast<double>(baseline_failures + baseline_runs + 1);
  }

  /// The failed runs that a job of `runs` should pass over, so that the machine alone rarely fails
  /// it.
  [[nodiscard]] std::size_t retries(std::size_t runs) const {
    if (!flaky()) return 0;
    const double expected = failure_rate() * static_cast<double>(runs);
    return static_cast<std::size_t>(2 + 2 * expected + 2 * std::sqrt(expected));
  }

  /// Whether so many failures beside so many good runs are more than the machine's rate explains.
  [[nodiscard]] bool too_many(std::size_t failures, std::size_t runs) const {
    const double expected = failure_rate() * static_cast<double>(failures + runs);
    const double doubt = 1 + expected / std::max(1.0, static_cast<double>(baseline_failures));
    return static_cast<double>(failures) > 1 + expected + tuned::far * std::sqrt(expected * doubt);
  }

  void doubt(node_id id) {
    constexpr std::size_t most = 16;
    if (doubtful.size() == most) doubtful.erase(doubtful.begin());
    doubtful.push_back(id);
  }
};

}  // namespace pleach::detail
