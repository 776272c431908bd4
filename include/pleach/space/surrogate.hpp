// What a search of a space believes about the points that it has not tried.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <pleach/core/configuration.hpp>
#include <span>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

class point_search;

/// What is known of the same space elsewhere, such as on another GPU: a configuration's
/// performance as a fraction of the best there, 0 if it failed, and none if unknown.
using hint_function = std::function<std::optional<double>(const configuration&)>;

}  // namespace detail

/// The latest that is known of a configuration that was tried.
struct tried_point {
  pleach::configuration configuration{};
  /// The logarithm of its performance, so higher is better; none if it failed.
  std::optional<double> level{};
  double error = 0;  ///< The standard error of `level`.
};

/// What a surrogate expects of a configuration's `tried_point::level`.
struct forecast {
  double level = 0;
  double deviation = 0;  ///< The standard deviation of its doubt. With 0, the search is greedy.
};

/// Gives a forecast for each candidate, in order, from the results so far. At least one of those
/// has a level. It keeps no state, so that a campaign can resume.
template <class Model>
concept surrogate_model = requires(const Model& given, std::span<const tried_point> tried,
                                   std::span<const configuration> candidates) {
  { given.predict(tried, candidates) } -> std::convertible_to<std::vector<forecast>>;
};

/// Holds any `surrogate_model`; by default, it stands for pleach's Gaussian process. After a few
/// random points, the search takes the candidate with the highest expected improvement under it.
class surrogate {
 public:
  surrogate() = default;

  template <class Model>
    requires(!std::same_as<Model, surrogate>)
  surrogate(Model given) {
    static_assert(surrogate_model<Model>,
                  "a surrogate needs a member vector<forecast> predict(span<const tried_point>, "
                  "span<const configuration>) const");
    if constexpr (surrogate_model<Model>)
      predict_ = std::bind_front(&call<Model>, std::move(given));
  }

 private:
  friend class detail::point_search;

  template <class Model>
  static std::vector<forecast> call(const Model& given, std::span<const tried_point> tried,
                                    std::span<const configuration> candidates) {
    return given.predict(tried, candidates);
  }

  std::function<std::vector<forecast>(std::span<const tried_point>, std::span<const configuration>)>
      predict_;
};

}  // namespace pleach
