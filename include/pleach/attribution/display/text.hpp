// Attributions as a table for people, and as CSV.
#pragma once

#include <cstddef>
#include <pleach/attribution/attribution.hpp>
#include <pleach/core/text.hpp>
#include <span>
#include <string>

namespace pleach::detail {

/// The largest magnitude among the Banzhaf terms; 1 if there is none.
double largest_term(const attribution& a);

/// `x` with as many decimals as give `scale` that many digits, so that a column lines up.
std::string scaled_text(double x, double scale, int digits);

std::string term_text(const std::optional<estimate>& t, double scale);

/// Of many pairs, the `max_pairs` with the largest Banzhaf interaction are shown.
std::string attribution_text(const attribution& a, std::size_t max_pairs = 28);

/// A row for each term: group, index, players, value, low, high. `groups` may be empty.
std::string attribution_csv(std::span<const attribution> games,
                            std::span<const std::string> groups = {});

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/attribution/detail/text.ipp>
#endif
