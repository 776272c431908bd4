#pragma once

#include <cstddef>
#include <pleach/attribution/attribute.hpp>

namespace pleach {

/// Maximum sample reuse: a player's value is the mean worth of the sampled coalitions with it, less
/// the mean of those without, and a pair's term is the like contrast of four means.
///
/// It needs only the standard library and no model of the game. `regression` needs far fewer
/// samples for the same error.
struct sample_reuse {
  static constexpr bool wants_complements = false;

  void operator()(const detail::cells& data, std::size_t players,
                  const detail::term_sink& emit) const;

 private:
  static void contrast(const detail::cells& data, std::size_t i, std::size_t j, double unseen,
                       const detail::term_sink& emit);
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/attribution/detail/sample_reuse.ipp>
#endif
