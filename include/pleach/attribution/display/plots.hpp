// Attributions as self-contained SVG. None of the plots needs colours to be told apart.
#pragma once

#include <pleach/attribution/display/text.hpp>
#include <span>
#include <string>
#include <string_view>

namespace pleach::detail {

/// A bar for each player's Banzhaf value, with its interval.
std::string banzhaf_svg(const attribution& a, std::string_view group = {});

/// A heat map with the Banzhaf interactions below the diagonal, and sigma above it.
std::string pairs_svg(const attribution& a, std::string_view group = {});

/// Each player's Banzhaf value from group to group. The games have the same players.
std::string groups_svg(std::span<const attribution> games, std::span<const std::string> groups);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/attribution/detail/plots.ipp>
#endif
