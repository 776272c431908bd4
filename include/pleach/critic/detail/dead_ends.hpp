// From a crash to the region that others should keep out of.
#pragma once

#include <cstddef>
#include <optional>
#include <pleach/tree/tree.hpp>

namespace pleach::detail {

/// Draws a constraint around a crash that is the direction's fault and not the attempt's; or around
/// the values that several crashes with one error share, if those have never worked together.
///
/// The region is the narrowest that the evidence suggests, and never holds a configuration that
/// has run. Until several crashes agree it is provisional, and in any case it lapses.
struct dead_ends {
  std::size_t window = 128;      ///< How many of the latest trials count as evidence.
  std::size_t firm_after = 3;    ///< Crashes in the region.
  std::size_t life_trials = 50;  ///< A firm constraint lasts four times as long.

  [[nodiscard]] std::optional<constraint> operator()(const diagnosis& why, const node& failed,
                                                     const tree& t) const;

 private:
  bool draw_region(constraint& c, const configuration& crashed, const diagnosis& why,
                   bool of_direction, const tree& t) const;
};

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/critic/detail/dead_ends.ipp>
#endif
