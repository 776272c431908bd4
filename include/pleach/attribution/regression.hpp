#pragma once

#include <cstddef>
#include <pleach/attribution/attribute.hpp>

namespace pleach {

/// Banzhaf terms as the coefficients of a least-squares fit on ±1 codes (Kernel Banzhaf).
///
/// Where the sample holds each coalition's complement, the game splits into an odd part, which
/// has the values, and an even part, which has the pair terms, and neither disturbs the other.
/// The likeliest higher interactions are fitted too, with shrinkage. Intervals are the jackknife's.
///
/// A table that is no sample, or that is nearly whole, gets plain least squares with all pairs.
struct regression {
  static constexpr bool wants_complements = true;

  /// How many higher interactions are fitted. Time grows with its cube; 0 is plain least squares.
  std::size_t max_interactions = 500;
  /// Pulls terms that are lost in the sampling error towards 0, for a lower mean squared error at
  /// the price of bias. Intervals stay where they would be without it.
  bool shrink = true;

  void operator()(const detail::cells& data, std::size_t players,
                  const detail::term_sink& emit) const;
};

/// As in attribution/attribute.hpp, with `regression` for the coalitions that are missing.
result<attribution> attribute(const observed_game& game,
                              const detail::attribution_options& options = {});

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/attribution/detail/regression.ipp>
#endif
