// Which kept state a search works on next.
#pragma once

#include <concepts>
#include <optional>
#include <pleach/tree/tree.hpp>
#include <span>

namespace pleach {

/// Picks one of `open`, the kept nodes that have untried actions, or none to end the search. They
/// come in the order in which they were kept, and there is at least one.
///
/// A `tree_search` asks before every trial. A `campaign` asks when its current state has nothing
/// left to try, and offers that state's ancestors.
template <class T, class Tree = tree>
concept traversal = requires(const T& pick, const Tree& t, std::span<const node_id> open) {
  { pick(t, open) } -> std::convertible_to<std::optional<node_id>>;
};

/// The default traversal: the state that was kept last.
struct depth_first {
  template <class Tree>
  std::optional<node_id> operator()(const Tree& /*unused*/, std::span<const node_id> open) const {
    return open.back();
  }
};

}  // namespace pleach
