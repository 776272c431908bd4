// Taking each unit's own level out of a table in which some units lack some coalitions.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace pleach::detail {

/// One unit's mean in one cell.
struct unit_entry {
  std::size_t cell = 0;
  std::size_t unit = 0;
  double value = 0;
};

/// Least squares for "value = the cell's worth + the unit's level". Without it, a unit that is
/// always high would raise the cells that it happens to have.
class unit_levels {
 public:
  unit_levels(std::span<const unit_entry> entries, std::size_t cells, std::size_t units)
      : entries_(entries), cells_(cells), counts_(units) {
    for (const unit_entry& e : entries) counts_[e.unit] += 1;
  }

  /// Whether every cell can be compared with every other through the units that they share.
  [[nodiscard]] bool is_connected() const {
    std::vector<std::size_t> parents(cells_ + counts_.size());
    std::iota(parents.begin(), parents.end(), std::size_t{0});
    const auto root = [&](std::size_t i) {
      while (parents[i] != i) i = parents[i] = parents[parents[i]];
      return i;
    };
    for (const unit_entry& e : entries_) parents[root(e.cell)] = root(cells_ + e.unit);
    for (std::size_t k = 1; k < cells_; ++k) {
      if (root(k) != root(0)) return false;
    }
    return true;
  }

  /// Each entry's value less its unit's level. The levels' mean is 0.
  [[nodiscard]] std::vector<double> levelled() const {
    std::vector<double> values;
    values.reserve(entries_.size());
    for (const unit_entry& e : entries_) values.push_back(e.value);
    const std::vector<double> worths = solve(by_cell(within_units(values)));
    std::vector<double> levels(counts_.size());
    for (const unit_entry& e : entries_)
      levels[e.unit] += (e.value - worths[e.cell]) / counts_[e.unit];
    const double mean =
        std::accumulate(levels.begin(), levels.end(), 0.0) / static_cast<double>(levels.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] -= levels[entries_[i].unit] - mean;
    return values;
  }

  /// Each entry's weight in a sum of the cells' worths, whose `weights` add up to 0.
  [[nodiscard]] std::vector<double> influences(const std::vector<double>& weights) const {
    return within_units(by_entry(solve(weights)));
  }

 private:
  [[nodiscard]] std::vector<double> within_units(std::vector<double> values) const {
    std::vector<double> means(counts_.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      means[entries_[i].unit] += values[i] / counts_[entries_[i].unit];
    for (std::size_t i = 0; i < values.size(); ++i) values[i] -= means[entries_[i].unit];
    return values;
  }

  [[nodiscard]] std::vector<double> by_cell(const std::vector<double>& values) const {
    std::vector<double> sums(cells_);
    for (std::size_t i = 0; i < values.size(); ++i) sums[entries_[i].cell] += values[i];
    return sums;
  }

  [[nodiscard]] std::vector<double> by_entry(const std::vector<double>& of_cells) const {
    std::vector<double> values(entries_.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = of_cells[entries_[i].cell];
    return values;
  }

  /// The normal equations, by conjugate gradients. They fix the worths only up to a constant.
  [[nodiscard]] std::vector<double> solve(std::vector<double> rest) const {
    constexpr int most_steps = 200;
    constexpr double enough = 1e-24;  // of the squared length
    const auto inner = [](const std::vector<double>& a, const std::vector<double>& b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    const double offset =
        std::accumulate(rest.begin(), rest.end(), 0.0) / static_cast<double>(cells_);
    for (double& r : rest) r -= offset;  // only rounding
    std::vector<double> x(cells_);
    std::vector<double> direction = rest;
    const double first = inner(rest, rest);
    double left = first;
    for (int step = 0; step < most_steps && left > enough * first; ++step) {
      const std::vector<double> moved = by_cell(within_units(by_entry(direction)));
      const double curvature = inner(direction, moved);
      if (!(curvature > 0)) break;
      for (std::size_t k = 0; k < cells_; ++k) {
        x[k] += left / curvature * direction[k];
        rest[k] -= left / curvature * moved[k];
      }
      const double before = std::exchange(left, inner(rest, rest));
      for (std::size_t k = 0; k < cells_; ++k)
        direction[k] = rest[k] + left / before * direction[k];
    }
    return x;
  }

  std::span<const unit_entry> entries_;
  std::size_t cells_;
  std::vector<double> counts_;  ///< Of each unit's entries.
};

}  // namespace pleach::detail
