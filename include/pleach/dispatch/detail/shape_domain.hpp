// What a search over shapes may try.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <pleach/detail/finite.hpp>
#include <pleach/dispatch/detail/shape_layout.hpp>
#include <pleach/space/models/features.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A configuration on a shape.
struct shape_point {
  std::size_t shape = 0;
  detail::point point{};

  [[nodiscard]] std::uint64_t hash() const { return combine(hash_of(point), shape); }
};

/// The shapes, the configurations, and which of those each shape may have.
struct shape_domain {
  using filter = std::function<bool(const configuration& sizes, const configuration& settings)>;

  using model = std::function<double(const configuration& sizes, const configuration& settings)>;

  shape_domain(std::vector<weighted_shape> all, pleach::space parameters, filter test, model guess)
      : shapes(std::move(all)),
        layout(shapes),
        space(std::move(parameters)),
        listed(list_points(space)),
        sampler(listed ? point_sampler() : point_sampler(space)),
        features(space, sampler),
        allowed(std::move(test)),
        prior(std::move(guess)) {
    if (prior) find_least_priors();
  }

  [[nodiscard]] bool allows(std::size_t shape, const configuration& settings) const {
    return !allowed || allowed(shapes[shape].sizes, settings);
  }

  /// The features of each configuration, then its prior if there is one, then those of its shape,
  /// and last the shape's number.
  [[nodiscard]] matrix<float> rows(std::span<const shape_point> all) const {
    std::vector<point> points;
    for (const shape_point& each : all) points.push_back(each.point);
    matrix<float> out = features(points, (prior ? 1 : 0) + layout[0].size() + 1);
    for (std::size_t i = 0; i < all.size(); ++i) {
      std::size_t column = features.size();
      if (prior) out(i, column++) = prior_fraction(all[i]);
      for (const float x : layout[all[i].shape]) out(i, column++) = x;
      out(i, column) = static_cast<float>(all[i].shape);
    }
    return out;
  }

  std::vector<weighted_shape> shapes;
  shape_layout layout;
  pleach::space space;
  std::optional<std::vector<point>> listed;  ///< None if there are too many.
  point_sampler sampler;
  feature_map features;
  filter allowed;
  model prior;

 private:
  /// Among a sample of the configurations. It only sets the feature's scale.
  void find_least_priors() {
    constexpr std::size_t sampled = 1000;
    random_source random(0);
    least_priors_.assign(shapes.size(), HUGE_VAL);
    const std::size_t count = listed ? std::min(listed->size(), sampled) : sampled;
    for (std::size_t i = 0; i < count; ++i) {
      const auto p =
          listed ? (*listed)[i * listed->size() / count] : sampler.anywhere(space, random);
      const configuration settings = p ? space.decode(*p) : configuration{};
      for (std::size_t s = 0; p && s < shapes.size(); ++s) {
        const double time = allows(s, settings) ? prior(shapes[s].sizes, settings) : 0;
        if (is_positive(time)) least_priors_[s] = std::min(least_priors_[s], time);
      }
    }
  }

  /// On the scale of the results. A time that is not positive says nothing.
  [[nodiscard]] float prior_fraction(const shape_point& at) const {
    const configuration settings = space.decode(at.point);
    const double time = allows(at.shape, settings) ? prior(shapes[at.shape].sizes, settings) : 0;
    return is_positive(time) ? static_cast<float>(std::min(least_priors_[at.shape] / time, 2.0))
                             : 0.5F;
  }

  std::vector<double> least_priors_;  ///< By shape.
};

}  // namespace pleach::detail
