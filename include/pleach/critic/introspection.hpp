#pragma once

#include <cstddef>
#include <optional>
#include <pleach/critic/request.hpp>
#include <string>
#include <vector>

namespace pleach {

/// Brings an idea back when what defeated it has changed.
///
/// After a keep it acts on specific signs: the idea's bottleneck has grown, or the keep changed the
/// same bottleneck. When nothing else is left to try, any keep since will do.
struct introspection {
  std::size_t window = 256;    ///< How many of the latest trials it looks back over.
  double share_growth = 1.5;   ///< A bottleneck must grow by this factor to count as changed.
  std::size_t max_trials = 4;  ///< Of one action, while there are other things to try.

  [[nodiscard]] std::vector<request> inspect(const situation& s) const;

 private:
  /// Of the configurations that a tuner will not offer again, the one that promises most.
  [[nodiscard]] std::optional<node_id> best_orphan(const tree& t) const;

  [[nodiscard]] std::optional<std::string> what_changed(const node& n, const situation& s) const;

  /// For a trial whose parent is an ancestor of the current node.
  [[nodiscard]] std::optional<std::string> since_trial(const node& n, const situation& s) const;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/critic/detail/introspection.ipp>
#endif
