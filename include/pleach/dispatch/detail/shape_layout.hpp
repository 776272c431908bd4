// Where shapes lie with respect to each other.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <pleach/detail/sort_by.hpp>
#include <pleach/dispatch/rules/unseen_rule.hpp>
#include <pleach/dispatch/weighted_shape.hpp>
#include <pleach/space/models/matern.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// Shapes as rows of features, as `feature_map` makes them of configurations.
class shape_layout {
 public:
  using group = std::vector<std::size_t>;

  explicit shape_layout(std::span<const weighted_shape> shapes) : rows_(shapes.size()) {
    for (const setting& size : shapes.front().sizes) {
      std::vector<value> column;
      for (const weighted_shape& s : shapes) column.push_back(s.sizes[size.name]);
      add_feature(column);
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return rows_.size(); }
  [[nodiscard]] const feature_row& operator[](std::size_t shape) const { return rows_[shape]; }

  /// The square of the distance from `shape` to the nearest of `others`.
  [[nodiscard]] double gap(std::size_t shape, std::span<const std::size_t> others) const {
    double least = HUGE_VAL;
    for (const std::size_t other : others) {
      double sum = 0;
      for (std::size_t f = 0; f < rows_[shape].size(); ++f)
        sum += std::pow(feature_gap(rows_[shape][f], rows_[other][f]), 2);
      least = std::min(least, sum);
    }
    return least;
  }

  /// The most central shape, then always the one that is farthest from those before it.
  [[nodiscard]] group spread_order() const {
    std::vector<double> gaps(size());
    for (std::size_t a = 0; a < size(); ++a) {
      for (std::size_t b = 0; b < size(); ++b) gaps[a] -= gap(a, {&b, 1});
    }
    group order;
    while (order.size() < size()) {
      const auto next =
          static_cast<std::size_t>(std::max_element(gaps.begin(), gaps.end()) - gaps.begin());
      if (order.empty()) gaps.assign(size(), HUGE_VAL);
      for (std::size_t s = 0; s < size(); ++s) gaps[s] = std::min(gaps[s], gap(s, {&next, 1}));
      gaps[next] = -1;
      order.push_back(next);
    }
    return order;
  }

  /// Groups of at most `most` neighbours, made by halving along the widest feature.
  [[nodiscard]] std::vector<group> regions(std::size_t most) const {
    std::vector<group> all{group(size())};
    std::iota(all[0].begin(), all[0].end(), std::size_t{0});
    for (std::size_t i = 0; i < all.size(); ++i) {
      while (all[i].size() > most) {
        const std::size_t f = widest_feature(all[i]);
        sort_by(all[i], [&](std::size_t s) { return rows_[s][f]; });
        group upper(all[i].begin() + std::ssize(all[i]) / 2, all[i].end());
        all[i].resize(all[i].size() / 2);
        all.push_back(std::move(upper));
      }
    }
    return all;
  }

 private:
  void add_feature(const std::vector<value>& column) {
    const bool numbers =
        std::all_of(column.begin(), column.end(), [](const value& v) { return v.is_number(); });
    std::vector<double> places;
    for (const value& v : column) {
      const auto label = [&] {
        return std::find(column.begin(), column.end(), v) - column.begin();
      };
      places.push_back(numbers ? size_scale(v) : static_cast<double>(label()));
    }
    const auto [low, high] = std::minmax_element(places.begin(), places.end());
    if (*low == *high) return;
    for (std::size_t s = 0; s < size(); ++s)
      rows_[s].push_back(static_cast<float>((places[s] - *low) / (numbers ? *high - *low : 1)));
  }

  [[nodiscard]] std::size_t widest_feature(const group& members) const {
    std::vector<float> widths(rows_[0].size());
    for (std::size_t f = 0; f < widths.size(); ++f) {
      const auto [low, high] = std::minmax_element(
          members.begin(), members.end(),
          [&](std::size_t a, std::size_t b) { return rows_[a][f] < rows_[b][f]; });
      widths[f] = rows_[*high][f] - rows_[*low][f];
    }
    return static_cast<std::size_t>(std::max_element(widths.begin(), widths.end()) -
                                    widths.begin());
  }

  std::vector<feature_row> rows_;
};

}  // namespace pleach::detail
