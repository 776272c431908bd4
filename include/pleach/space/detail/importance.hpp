// Which parameters and pairs the results of a search depend on.
#pragma once

#include <string>

namespace pleach::detail {

/// Modelled from the results so far, so it says little after only a few.
struct importance {
  std::string parameter{};
  std::string partner{};  ///< Empty, unless this is about the interplay of the two.
  /// The part of the variance of log performance in which it is involved: Sobol's total index, or
  /// its like for a pair. Interplay counts for each party, so the shares can add up to more than 1.
  double share = 0;
};

}  // namespace pleach::detail
