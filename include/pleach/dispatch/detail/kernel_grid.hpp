// What every kernel that has run is expected to do on every shape, and choices made from that.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <pleach/dispatch/detail/shape_planner.hpp>
#include <pleach/dispatch/dispatch_table.hpp>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Where `kernel` is among the table's, to which it is added if need be.
inline std::size_t place_in(dispatch_table& table, const configuration& kernel) {
  const auto at = std::find(table.kernels.begin(), table.kernels.end(), kernel);
  const auto place = static_cast<std::size_t>(at - table.kernels.begin());
  if (at == table.kernels.end()) table.kernels.push_back(kernel);
  return place;
}

/// A kernel is a configuration that has run without failing on some shape.
class kernel_grid {
 public:
  using indices = std::vector<std::size_t>;

  /// With a `fallback`, that is kernel 0, and may be used everywhere.
  kernel_grid(const shape_planner& planner, const std::optional<point>& fallback)
      : shapes_(planner.domain().shapes), stakes_(planner.stakes()) {
    const shape_results& results = planner.results();
    const std::vector<point> points = list_kernels(results, fallback);
    for (const point& p : points) kernels_.push_back(planner.domain().space.decode(p));
    fractions_ = points.empty() ? matrix<float>(shapes_.size(), 0) : planner.forecast(points);
    if (fallback) free_.push_back(0);
    for (std::size_t k = 0; k < points.size(); ++k) {
      for (std::size_t s = 0; s < shapes_.size(); ++s) {
        const shape_result* known = results.find({.shape = s, .point = points[k]});
        // What has failed on one shape is not chosen for another on a forecast alone.
        const bool usable = known != nullptr
                                ? known->time.has_value()
                                : !has_failed_[k] && planner.domain().allows(s, kernels_[k]);
        fractions_(s, k) = usable || (fallback && k == 0) ? std::max(fractions_(s, k), least) : 0;
      }
    }
  }

  [[nodiscard]] const configuration& kernel(std::size_t k) const { return kernels_[k]; }

  /// Its speed on a shape, as a fraction of the best that was seen there; 0 if it may not be used.
  [[nodiscard]] double fraction(std::size_t shape, std::size_t k) const {
    return fractions_(shape, k);
  }

  /// Puts a better-known figure in the place of a forecast or a single run.
  void revise(std::size_t shape, std::size_t k, double fraction) {
    fractions_(shape, k) = static_cast<float>(fraction);
  }

  [[nodiscard]] indices all() const {
    indices every(kernels_.size());
    std::iota(every.begin(), every.end(), std::size_t{0});
    return every;
  }

  /// The weightiest first.
  [[nodiscard]] indices shapes_by_stake() const {
    indices order(shapes_.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    sort_by(order, [&](std::size_t s) { return -stakes_[s]; });
    return order;
  }

  /// The same kernels on some of the shapes.
  [[nodiscard]] kernel_grid on(std::span<const std::size_t> shapes) const {
    kernel_grid part = *this;
    part.fractions_ = fractions_.select_rows(shapes);
    part.shapes_.clear();
    part.stakes_.clear();
    for (const std::size_t s : shapes) {
      part.shapes_.push_back(shapes_[s]);
      part.stakes_.push_back(stakes_[s]);
    }
    return part;
  }

  /// Those of `among` that a shape may use, the fastest first.
  [[nodiscard]] indices ranking(std::size_t shape, indices among) const {
    std::erase_if(among, [&](std::size_t k) { return fraction(shape, k) == 0; });
    sort_by(among, [&](std::size_t k) { return -fraction(shape, k); });
    return among;
  }

  /// At most `count` kernels beside the fallback, which together give the lowest weighted total.
  [[nodiscard]] indices best_few(std::size_t count) const { return select(all(), count, stakes_); }

  /// Those of `among` that every shape may use.
  [[nodiscard]] indices usable_everywhere(indices among) const {
    std::erase_if(among, [&](std::size_t k) {
      const std::span<const float> on_each = fractions_.column(k);
      return std::count(on_each.begin(), on_each.end(), 0.0F) > 0;
    });
    return among;
  }

  /// The best that a shape can do, by the same measure as `fraction`.
  [[nodiscard]] double best_fraction(std::size_t shape) const {
    const std::vector<float> row = fractions_.row(shape);
    return *std::max_element(row.begin(), row.end());
  }

  /// `best_few` of `among`, for other stakes. It adds the best kernel while there is room, and then
  /// puts a better one in the place of each.
  [[nodiscard]] indices select(const indices& among, std::size_t count,
                               std::span<const double> stakes) const {
    constexpr int sweeps = 2;
    indices chosen = free_;
    while (chosen.size() - free_.size() < count) {
      const auto more = best_addition(chosen, among, stakes);
      if (!more) break;
      chosen.push_back(*more);
    }
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t left = chosen.size() - free_.size(); left > 0; --left) {
        chosen.erase(chosen.begin() + std::ssize(free_));
        if (const auto other = best_addition(chosen, among, stakes)) chosen.push_back(*other);
      }
    }
    return chosen;
  }

 private:
  static constexpr float least = 0.01F;  ///< A forecast may be negative, and a speed cannot.
  static constexpr std::size_t most_kernels = 1000;
  static constexpr std::size_t most_cells = 1 << 19;

  /// Where there are too many, those that are best on most shapes, or came nearest to it.
  std::vector<point> list_kernels(const shape_results& results,
                                  const std::optional<point>& fallback) {
    std::vector<const shape_result*> ordered;
    std::unordered_map<std::uint64_t, bool> failed;
    std::unordered_map<std::uint64_t, double> wins;
    for (const shape_result& r : results.all()) {
      if (results.fraction(r) == 1) wins[hash_of(r.at.point)] += 1;
      if (r.time) ordered.push_back(&r);
      failed[hash_of(r.at.point)] |= !r.time;
    }
    sort_by(ordered, [&](const shape_result* r) {
      return results.fraction(*r) == 1 ? -wins[hash_of(r->at.point)] : -results.fraction(*r);
    });
    std::vector<point> points;
    const auto take = [&](const point& p) {
      const auto untaken = failed.extract(hash_of(p));
      if (untaken.empty()) return;
      points.push_back(p);
      has_failed_.push_back(untaken.mapped());
    };
    if (fallback) {
      failed[hash_of(*fallback)] = false;
      take(*fallback);
    }
    for (const shape_result* r : ordered) {
      if (points.size() < std::min(most_kernels, most_cells / shapes_.size())) take(r->at.point);
    }
    return points;
  }

  /// The weighted total with the best of `chosen` and `more` on each shape. `best` holds each
  /// shape's fraction with `chosen` alone.
  [[nodiscard]] double total_with(std::size_t more, std::span<const float> best,
                                  std::span<const double> stakes) const {
    constexpr float unserved = least / 100;  // worse than any kernel
    double total = 0;
    for (std::size_t s = 0; s < best.size(); ++s)
      total += stakes[s] / std::max({best[s], fractions_(s, more), unserved});
    return total;
  }

  /// The one of `among` that adds most to `chosen`; none if none adds anything.
  [[nodiscard]] std::optional<std::size_t> best_addition(const indices& chosen,
                                                         const indices& among,
                                                         std::span<const double> stakes) const {
    std::vector<float> best(shapes_.size());
    for (const std::size_t k : chosen)
      as_array(best) = as_array(best).max(as_const_array(fractions_.column(k)));
    double lowest = chosen.empty() ? HUGE_VAL : total_with(chosen[0], best, stakes);
    std::optional<std::size_t> found;
    for (const std::size_t k : among) {
      if (const double total = total_with(k, best, stakes); total < lowest) {
        lowest = total;
        found = k;
      }
    }
    return found;
  }

  std::vector<weighted_shape> shapes_;
  std::vector<double> stakes_;
  std::vector<configuration> kernels_;
  std::vector<bool> has_failed_;
  indices free_;  ///< The fallback, if there is one.
  matrix<float> fractions_;
};

}  // namespace pleach::detail
