#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <pleach/core/estimate.hpp>
#include <pleach/detail/boxed.hpp>
#include <pleach/space/detail/importance.hpp>
#include <pleach/space/space.hpp>
#include <pleach/space/surrogate.hpp>
#include <span>
#include <vector>

namespace pleach {

/// Bayesian search of one space, by ask and tell and with no campaign: a few random points, then
/// the highest expected improvement under a Gaussian process. `ask` never repeats a configuration.
/// Where results are noisy, `revise` takes each with its error, and again as more runs come in.
///
/// A space of up to 50,000 valid configurations is listed and all are weighed. In a larger one it
/// weighs random points and the neighbours of good ones.
class space_search {
 public:
  using filter = std::function<bool(const configuration&)>;

  /// Raises if the space is not valid: see `space::validate`.
  explicit space_search(pleach::space s, std::vector<detail::hint_function> hints = {},
                        surrogate guide = {});

  /// The next configuration, or none when all are used. It depends only on the arguments and on
  /// what was told. `pending` are those under way, and `allowed` can rule out others.
  std::optional<configuration> ask(std::uint64_t seed, std::span<const configuration> pending = {},
                                   const filter& allowed = {});

  /// `performance` is positive and larger when better, such as a speed-up or 1 / time; none means
  /// that the configuration failed. Only a configuration's first result counts, and one that is
  /// not in the space is ignored.
  void tell(const configuration& c, std::optional<double> performance);

  /// The same for a noisy result, which replaces any earlier one: give the mean of all runs so far,
  /// and its relative standard `error`.
  void revise(const configuration& c, std::optional<double> performance, double error);

  /// A told configuration's performance in the light of all results; none if it failed. A lucky run
  /// is pulled towards its neighbours. Run again those whose intervals overlap the best one's.
  std::optional<estimate> believed(const configuration& c);

  /// The part of the best time that the next trial saves on average; none before the model is used.
  [[nodiscard]] std::optional<double> expected_gain() const;

  /// Which parameters and pairs mattered, largest first. Empty until two results differ.
  [[nodiscard]] std::vector<pleach::detail::importance> importance() const;

 private:
  detail::boxed<detail::point_search> search_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/space/detail/space_search.ipp>
#endif
