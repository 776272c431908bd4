// Observations of a game, and the indices with intervals that come of them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/attribution/game.hpp>
#include <pleach/core/estimate.hpp>
#include <string>
#include <vector>

namespace pleach {

/// An experiment. A coalition may have been observed any number of times.
struct observed_game {
  /// One outcome of an experiment, with these players switched on.
  struct observation {
    coalition members = 0;
    double value = 0;
    /// What was observed, such as one frozen program. Observations of one unit may depend on each
    /// other in any way, and those of different units must not. Give all a unit, or none.
    std::optional<std::size_t> unit{};
  };

  std::vector<std::string> players{};
  std::vector<observation> observations{};
  /// Take the coalitions for a uniform sample, however few or uneven they are.
  bool sampled = false;
};

namespace detail {

/// How intervals are drawn, and which terms are given.
struct attribution_options {
  /// Widens the intervals by Bonferroni's rule, so that all terms of one index hold together at
  /// 95%,
  bool simultaneous = false;
  std::size_t games = 1;  ///< over this many games.
  /// Also give the Möbius coefficients of all coalitions of up to this many players.
  std::size_t mobius_order = 0;
};

}  // namespace detail

/// The definitions are in exact.hpp.
struct attribution {
  /// How players `i` and `j` help or duplicate each other, by three indices.
  struct pair_terms {
    std::size_t i = 0;  ///< Below `j`.
    std::size_t j = 0;
    std::optional<estimate> sigma{};
    std::optional<estimate> banzhaf_interaction{};
    std::optional<estimate> shapley_interaction{};
  };

  /// What a coalition adds beyond all that its smaller subsets explain.
  struct mobius_term {
    coalition members = 0;
    estimate coefficient{};
  };

  /// What must hold for terms that are estimated to be right.
  enum class assumption : std::uint8_t {
    none,            ///< Every coalition was observed, or no term could be estimated.
    uniform_sample,  ///< The coalitions were drawn at random.
    no_triples,      ///< Players interact in pairs at most.
  };

  /// Whether the terms come from every coalition, or from a sample of them.
  enum class method_type : std::uint8_t { exact, estimated };

  std::vector<std::string> players{};
  method_type method = method_type::exact;
  std::size_t coalitions = 0;  ///< Distinct ones observed.
  double units = 0;            ///< Independent observations of a coalition, on average.
  std::vector<std::optional<estimate>> banzhaf{};
  std::vector<std::optional<estimate>> shapley{};
  std::vector<pair_terms> pairs{};  ///< (0, 1), (0, 2), ... (1, 2), ...
  std::vector<mobius_term> mobius{};
  assumption assumes = assumption::none;
  std::vector<std::string> warnings{};  ///< What the observed coalitions cannot give, and why.

  /// Two different players, in either order.
  [[nodiscard]] const pair_terms& pair(std::size_t a, std::size_t b) const;
};
constexpr auto names_of(attribution::method_type /*tag*/) {
  return std::array{"exact", "estimated"};
}
constexpr auto names_of(attribution::assumption /*tag*/) {
  return std::array{"none", "uniform_sample", "no_triples"};
}

/// How many more units would make `e`'s interval at most `width` wide, if they vary as the `units`
/// so far did. None if it has no interval.
std::optional<std::size_t> more_units_for(const estimate& e, double units, double width);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/attribution/detail/attribution.ipp>
#endif
