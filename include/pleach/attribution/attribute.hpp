// From observations to every index that they can give.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <pleach/attribution/attribution.hpp>
#include <pleach/attribution/exact.hpp>

namespace pleach {
namespace detail {

class cells;
struct sampled_term;

using term_sink = std::function<void(const sampled_term&)>;
using any_estimator = std::function<void(const cells&, std::size_t, const term_sink&)>;

result<attribution> attribute_with(const observed_game& game, const attribution_options& options,
                                   const any_estimator& estimator);

/// `sample_reuse` or `regression`.
template <class E>
concept game_estimator =
    std::invocable<const E&, const detail::cells&, std::size_t, const detail::term_sink&>;

}  // namespace detail

/// Exact if every coalition was observed. Otherwise `estimator` gives the Banzhaf terms that the
/// coalitions allow, the result says what it `assumes`, and the Shapley terms are absent.
///
/// Intervals come from repeats and from missing coalitions; a complete table with one observation
/// of each has none.
template <detail::game_estimator Estimator>
result<attribution> attribute(const observed_game& game, const detail::attribution_options& options,
                              const Estimator& estimator) {
  return detail::attribute_with(game, options, std::cref(estimator));
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/attribution/detail/attribute.ipp>
#endif
