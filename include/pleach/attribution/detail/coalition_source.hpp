// Which coalitions a sampler evaluates.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <pleach/attribution/game.hpp>
#include <pleach/core/random.hpp>
#include <unordered_set>
#include <vector>

namespace pleach::detail {

/// Whether a sample of this many coalitions can afford those of one player and of all but one.
/// They often lie far from the rest, so knowing them is worth more than their number suggests.
constexpr bool affords_edges(std::size_t coalitions, std::size_t players) noexcept {
  return coalitions >= 20 * (players + 1);
}

/// How far a coalition is from no one or from everyone.
inline std::size_t depth_of(coalition members, std::size_t players) noexcept {
  return std::min(size_of(members), players - size_of(members));
}

/// Distinct coalitions, as many as there are.
///
/// Plain ones are uniformly random. Paired ones begin with no one, and the single players if the
/// budget affords them, and each is followed by its complement. The rest are spread out: of several
/// random candidates the one least like those before is taken, which balances the low-order terms.
/// The candidates share a depth, which is drawn first. Left free, the choice favours depths of one
/// parity, and what a game does at the others is missing from the estimate and from its interval.
class coalition_source {
 public:
  coalition_source(std::size_t players, bool paired, std::size_t budget, std::uint64_t seed)
      : players_(players),
        all_(everyone(players)),
        paired_(paired),
        edges_(affords_edges(budget, players) ? players : 0),
        random_(seed) {
    // The sum over all terms T of decay^|T| s_T(a) s_T(b), for a and b that differ in d players.
    const double decay = std::min(0.5, 4 / static_cast<double>(players));
    const auto one_way = [&](std::size_t d) {
      return std::pow((1 - decay) / (1 + decay), static_cast<double>(d));
    };
    for (std::size_t d = 0; d <= players; ++d)
      likeness_.push_back(one_way(d) + one_way(players - d));
  }

  coalition next() {
    const std::size_t pair = firsts_.size();
    const bool completes = paired_ && used_.size() % 2 == 1;
    const coalition members = !paired_         ? unused()
                              : completes      ? all_ & ~firsts_.back()
                              : pair == 0      ? 0
                              : pair <= edges_ ? only(pair - 1)
                                               : spread_out();
    if (paired_ && !completes) firsts_.push_back(members);
    used_.insert(members);
    return members;
  }

 private:
  static constexpr int candidates = 32;
  static constexpr std::size_t window = 2048;  ///< Keeps a draw's time bounded.

  coalition unused() {
    coalition members = all_ & random_.bits();
    while (used_.contains(members)) members = all_ & random_.bits();
    return members;
  }

  /// A rare depth takes many draws, but is asked for just as rarely.
  coalition unused_at(std::size_t depth) {
    coalition members = unused();
    while (depth_of(members, players_) != depth) members = unused();
    return members;
  }

  coalition spread_out() {
    const auto recent = std::span(firsts_).last(std::min(window, firsts_.size()));
    coalition best = unused();
    const std::size_t depth = depth_of(best, players_);
    double least = std::numeric_limits<double>::max();
    for (int i = 0; i < candidates; ++i) {
      const coalition members = unused_at(depth);
      double crowding = 0;
      for (const coalition other : recent) crowding += likeness_[size_of(members ^ other)];
      if (crowding < least) {
        best = members;
        least = crowding;
      }
    }
    return best;
  }

  std::size_t players_;
  coalition all_;
  bool paired_;
  std::size_t edges_;
  random_source random_;
  std::vector<double> likeness_;
  std::vector<coalition> firsts_;  ///< Of each pair.
  std::unordered_set<coalition> used_;
};

}  // namespace pleach::detail
