// Fits a table's rule for unseen shapes, and tries it on each tuned shape in turn.
#pragma once

#include <cmath>
#include <cstddef>
#include <pleach/dispatch/detail/kernel_grid.hpp>
#include <pleach/dispatch/rules/unseen_rule.hpp>
#include <pleach/space/models/dense.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

class rule_fit {
 public:
  /// The table's entries are those of the grid's shapes, in order. The rule chooses from `among`.
  rule_fit(const kernel_grid& grid, const dispatch_table& table, kernel_grid::indices among)
      : voters_(voters_of(table.entries.size())),
        grid_(grid.on(voters_)),
        among_(grid.usable_everywhere(std::move(among))) {
    constexpr double own_variance = 0.05;  // what a shape has for itself, and what is only forecast
    for (std::size_t s = 0; s < voters_.size() && !among_.empty(); ++s) {
      const configuration& sizes = table.entries[voters_[s]].shape.sizes;
      std::vector<double> row(s);
      for (std::size_t i = 0; i < s; ++i)
        row[i] = likeness(table.entries[voters_[i]].shape.sizes, sizes);
      factor_.append(std::move(row), likeness(sizes, sizes), own_variance);
      best_.push_back(grid_.best_fraction(s));
    }
  }

  void add_to(dispatch_table& table) const {
    if (among_.empty()) return;
    for (const std::size_t k : general_for(std::vector<double>(best_.size(), 1))) {
      table.general.push_back(place_in(table, grid_.kernel(k)));
      const std::vector<double> votes = solved(speeds_of(k));
      for (dispatch_table::entry& entry : table.entries) entry.votes.push_back(0);
      for (std::size_t s = 0; s < votes.size(); ++s)  // rounded, so that exports hold them exactly
        table.entries[voters_[s]].votes.back() = std::round(1e5 * votes[s]) / 1e5;
    }
    if (best_.size() < 2) return;
    constexpr std::size_t most_left_out = 64;
    moments fractions;
    for (std::size_t s = 0; s < best_.size(); s += (best_.size() - 1) / most_left_out + 1)
      fractions.add(fraction_when_left_out(s));
    table.unseen_fraction = fractions.mean;
  }

 private:
  /// The fit is cubic in the shapes, so of many only a sample has votes.
  static kernel_grid::indices voters_of(std::size_t shapes) {
    constexpr std::size_t most = 512;
    kernel_grid::indices all(shapes);
    std::iota(all.begin(), all.end(), std::size_t{0});
    if (shapes > most) random_source(0).shuffle(all);
    all.resize(std::min(shapes, most));
    return all;
  }

  [[nodiscard]] kernel_grid::indices general_for(const std::vector<double>& stakes) const {
    constexpr std::size_t most_general = 16;  // each is a column of the exported table
    return grid_.select(among_, most_general, stakes);
  }

  /// A kernel's speed on each shape, over the best there.
  [[nodiscard]] std::vector<double> speeds_of(std::size_t k) const {
    std::vector<double> speeds(best_.size());
    for (std::size_t s = 0; s < speeds.size(); ++s) speeds[s] = grid_.fraction(s, k) / best_[s];
    return speeds;
  }

  [[nodiscard]] std::vector<double> solved(std::vector<double> right) const {
    return factor_.unwhiten(factor_.whiten(std::move(right)));
  }

  /// The shape has no say in which kernels are general, nor in their scores. Kriging without it is
  /// its row of the inverse covariances, so nothing need be fitted again.
  [[nodiscard]] double fraction_when_left_out(std::size_t shape) const {
    std::vector<double> stakes(best_.size(), 1);
    std::vector<double> unit(best_.size());
    std::swap(stakes[shape], unit[shape]);
    const kernel_grid::indices general = general_for(stakes);
    const std::vector<double> row = solved(std::move(unit));
    std::vector<double> scores;
    for (const std::size_t k : general) {
      const std::vector<double> speeds = speeds_of(k);
      scores.push_back(speeds[shape] - dot(row, speeds) / row[shape]);
    }
    return speeds_of(general[winner_of(scores)])[shape];
  }

  kernel_grid::indices voters_;
  kernel_grid grid_;  ///< On the voters.
  kernel_grid::indices among_;
  std::vector<double> best_;  ///< By shape.
  cholesky factor_;           ///< Of the shapes' likenesses.
};

}  // namespace pleach::detail
