// What a list of shapes must be like.
#pragma once

#include <cstddef>
#include <pleach/core/result.hpp>
#include <pleach/detail/finite.hpp>
#include <pleach/dispatch/weighted_shape.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace pleach::detail {

inline constexpr std::size_t max_shapes = 4096;
inline constexpr std::size_t max_sizes = 16;

inline configuration joined(configuration sizes, const configuration& settings) {
  for (const setting& s : settings) sizes.set(s.name, s.value);
  return sizes;
}

inline result<> check_shape(const weighted_shape& shape, const configuration& first) {
  if (!is_finite(shape.weight) || shape.weight < 0)
    return error{"its weight must be a number from 0 up"};
  for (const setting& size : shape.sizes) {
    const value* model = first.find(size.name);
    if (model == nullptr) return error{"the first shape has no size " + quote(size.name)};
    if (size.value.is_none() || (size.value.is_number() && !is_finite(size.value)))
      return error{quote(size.name) + " must be a number or a name"};
    if (size.value.is_text() != model->is_text())
      return error{quote(size.name) + " is a number in one shape and a name in another"};
  }
  for (const setting& size : first) {
    if (shape.sizes.find(size.name) == nullptr) return error{"it lacks " + quote(size.name)};
  }
  return {};
}

/// Shapes that repeat become one, with the sum of their weights. Those that weigh nothing go.
inline result<std::vector<weighted_shape>> distinct_shapes(
    const std::vector<weighted_shape>& given) {
  if (given.empty()) return error{"there are no shapes"};
  const configuration& first = given[0].sizes;
  if (first.empty() || first.size() > max_sizes)
    return error{"a shape needs 1 to " + std::to_string(max_sizes) + " sizes"};
  std::vector<weighted_shape> shapes;
  std::unordered_map<std::uint64_t, std::size_t> places;
  for (const weighted_shape& shape : given) {
    if (const auto valid = check_shape(shape, first); !valid)
      return valid.error().at("the shape " + quote(shape.sizes.text()));
    if (shape.weight == 0) continue;
    const auto [place, added] = places.emplace(shape.sizes.hash(), shapes.size());
    if (added) {
      shapes.push_back({.weight = 0});
      for (const setting& size : first) shapes.back().sizes.set(size.name, shape.sizes[size.name]);
    }
    shapes[place->second].weight += shape.weight;
    if (shapes.size() > max_shapes)
      return error{"there are more than " + std::to_string(max_shapes) + " shapes"};
  }
  if (shapes.empty()) return error{"every shape has the weight 0"};
  return shapes;
}

}  // namespace pleach::detail
