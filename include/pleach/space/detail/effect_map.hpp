// How an additive model sees a point: as a sum of effects, a few for each parameter's value.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/space/space.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

struct effect_term {
  std::size_t effect = 0;
  double weight = 1;
};
using effect_row = std::vector<effect_term>;

/// A listed value other than the baseline's has up to three effects: its own; one of the parameter
/// having moved at all; and one that it shares with the same value of parameters that have the same
/// list. So 8 bits in one layer say something about 7 bits there, and about 8 bits in the others.
/// A range has a curve through a few knots.
class effect_map {
 public:
  /// Every point has it.
  static constexpr std::size_t constant = 0;

  effect_map(const space& s, const point& baseline) : parameters_(s.parameters()) {
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const parameter& p = parameters_[i];
      layout own{.origin = baseline[i], .count = knots};
      own.is_curve = p.values().empty() || (p.count() > most_listed && p.values()[0].is_number());
      if (!own.is_curve) own.count = p.values().size();
      own.first = take(own.count);
      if (!own.is_curve && own.count > 2) own.moved = take(1);
      for (std::size_t twin = 0; !own.is_curve && own.shared == none && twin < i; ++twin) {
        layout& other = layouts_[twin];
        if (other.origin != own.origin || parameters_[twin].values() != p.values()) continue;
        if (other.shared == none) other.shared = take(own.count);
        own.shared = other.shared;
      }
      layouts_.push_back(own);
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t parameters() const noexcept { return parameters_.size(); }

  [[nodiscard]] effect_row operator()(const point& p) const {
    effect_row row{{.effect = constant}};
    for (std::size_t i = 0; i < p.size(); ++i) add_terms(row, i, p[i]);
    std::sort(row.begin(), row.end(),
              [](const effect_term& a, const effect_term& b) { return a.effect < b.effect; });
    effect_row merged;
    for (const effect_term& term : row) {
      if (!merged.empty() && merged.back().effect == term.effect) {
        merged.back().weight += term.weight;
      } else {
        merged.push_back(term);
      }
    }
    return merged;
  }

  /// The coordinates that a plan chooses among, with the terms of each.
  [[nodiscard]] std::vector<std::pair<double, effect_row>> choices(std::size_t i) const {
    std::vector<std::pair<double, effect_row>> all(layouts_[i].count);
    for (std::size_t k = 0; k < all.size(); ++k) {
      const auto place = static_cast<double>(k);
      all[k].first = layouts_[i].is_curve ? parameters_[i].part_way(place / (knots - 1)) : place;
      add_terms(all[k].second, i, all[k].first);
    }
    return all;
  }

 private:
  static constexpr std::size_t knots = 5;
  static constexpr double most_listed = 12;  ///< More numbers than this make a curve.
  static constexpr std::size_t none = 0;

  struct layout {
    double origin = 0;  ///< The baseline's coordinate.
    std::size_t count = 0;
    bool is_curve = false;
    std::size_t first = 0;
    std::size_t moved = none;
    std::size_t shared = none;
  };

  std::size_t take(std::size_t count) { return std::exchange(size_, size_ + count); }

  void add_terms(effect_row& row, std::size_t i, double coordinate) const {
    const layout& own = layouts_[i];
    const parameter& p = parameters_[i];
    if (coordinate == inactive || (!p.is_real() && p.count() < 2)) return;
    if (own.is_curve) {
      const double part =
          p.values().empty() ? p.fraction(coordinate) : coordinate / (p.count() - 1);
      const double place = std::clamp(part, 0.0, 1.0) * (knots - 1);
      const std::size_t below = std::min(static_cast<std::size_t>(place), knots - 2);
      const double beyond = place - static_cast<double>(below);
      row.push_back({.effect = own.first + below, .weight = 1 - beyond});
      row.push_back({.effect = own.first + below + 1, .weight = beyond});
    } else if (coordinate != own.origin) {
      const auto value = static_cast<std::size_t>(coordinate);
      row.push_back({.effect = own.first + value});
      if (own.moved != none) row.push_back({.effect = own.moved});
      if (own.shared != none) row.push_back({.effect = own.shared + value});
    }
  }

  std::vector<parameter> parameters_;
  std::vector<layout> layouts_;
  std::size_t size_ = constant + 1;
};

}  // namespace pleach::detail
