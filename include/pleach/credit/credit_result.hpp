// What each of a campaign's changes was worth.
#pragma once

#include <optional>
#include <pleach/attribution/attribution.hpp>
#include <pleach/credit/credit_options.hpp>
#include <pleach/tree/state.hpp>
#include <vector>

namespace pleach {

/// What each change of a campaign's best state was worth.
struct credit {
  /// One change of the best state, and whether that state needs it.
  struct change {
    pleach::action action{};  ///< For a tuner, one parameter.
    /// The speed-up of the best state over the best state without this change; none if that fails.
    std::optional<estimate> still_gives{};
    bool pays =
        true;  ///< False if the best state is surely as fast, and passes every gate, without it.
    bool in_smallest = true;
  };

  std::vector<change> changes{};
  /// Player i is `changes[i]`, and a coalition is worth the logarithm of its speed-up over the
  /// baseline. The intervals of each index hold together.
  attribution game{};
  state best{};      ///< The state whose changes these are.
  state smallest{};  ///< The smallest subset found that is as fast as the best state.
  /// Of `smallest` over the best state, on fresh samples; none if they are the same.
  std::optional<estimate> smallest_speedup{};
  std::size_t subsets = 0;
  std::size_t failed_subsets = 0;
  credit_options options{};
  pleach::origin origin = origin::measured;
};

}  // namespace pleach
