// Exact indices of a table of 2^n worths, each in O(2^n) for all players and pairs together.
#pragma once

#include <cstddef>
#include <pleach/attribution/game.hpp>
#include <span>
#include <vector>

namespace pleach {

/// Values: the mean of v(S + i) - v(S) over the coalitions without i, not rescaled.
/// Pairs: the mean of v(S + ij) - v(S + i) - v(S + j) + v(S) over those without i and j.
result<indices> banzhaf(std::span<const double> table);

/// Pairs: v(ij) - v(i) - v(j) + v(none), CUDAnalyst's σ. Values: v(i) - v(none).
result<indices> sigma(std::span<const double> table);

/// The Möbius coefficient of every coalition: what its members give together beyond what all its
/// parts give. O(n 2^n).
result<std::vector<double>> mobius(std::span<const double> table);

namespace detail {

/// Shapley's weight 1 / ((others + 1) C(others, s)) for s of `others` players, at index s + 2.
/// Zeros on both sides stand for sizes that cannot occur.
std::vector<double> shapley_weights(std::size_t others);

}  // namespace detail

/// Values: Shapley's. Pairs: the interaction index of Grabisch and Roubens. Takes one copy's
/// memory.
///
/// The weight of v(S) depends on S only through its size and the signs s_i and s_j, so each index
/// is a few signed sums of the table, reweighted by size.
result<indices> shapley(std::span<const double> table);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/attribution/detail/exact.ipp>
#endif
