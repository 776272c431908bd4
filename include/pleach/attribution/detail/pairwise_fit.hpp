// Plain least squares with every player and every pair, for tables that are no sample.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/attribution/detail/sampled_term.hpp>
#include <pleach/attribution/detail/walsh_fit.hpp>
#include <vector>

namespace pleach::detail {

/// It gives just those terms that the rows fix if no three players interact. That is the same as
/// filling in the missing coalitions from the fit, and taking the exact terms of the whole table.
class pairwise_fit {
 public:
  pairwise_fit(const cells& data, std::size_t players) : data_(data), players_(players) {
    for (std::size_t i = 0; i < players; ++i) {
      for (std::size_t j = 0; j <= i; ++j) terms_.push_back(only(i) | only(j));
    }
  }

  [[nodiscard]] bool is_affordable() const {
    constexpr std::size_t most_entries = 50'000'000;
    return terms_.size() * (data_.all().size() + terms_.size()) <= most_entries;
  }

  void operator()(const term_sink& emit) const {
    std::vector<coalition> rows;
    Eigen::VectorXd y(std::ssize(data_.all()));
    for (const cell& c : data_.all()) {
      y[std::ssize(rows)] = c.mean - data_.all()[0].mean;
      rows.push_back(c.members);
    }
    const walsh_fit fitted(rows, y, terms_, {}, std::vector<double>(players_, 1));
    const Eigen::MatrixXd weights = fitted.rows().weights;
    const Eigen::ArrayXd fixed = fitted.fixed();
    const double freedom = static_cast<double>(rows.size()) - std::round(fixed.sum());
    const double misfit = freedom >= 1 ? misfit_of(fitted.residuals(), freedom) : 0;

    for (Eigen::Index t = 1; t < std::ssize(terms_); ++t) {
      if (fixed[t] < 1 - 1e-5) continue;
      const coalition players = terms_[static_cast<std::size_t>(t)];
      const double scale = size_of(players) == 1 ? 2 : 4;
      const Eigen::VectorXd w = scale * weights.col(t);
      sampled_term found{.players = players,
                         .weights = {w.begin(), w.end()},
                         .assumes = attribution::assumption::no_triples};
      // In a complete table, what the fit misses would be part of the game, and no error.
      const double if_complete = std::ldexp(scale * scale, -static_cast<int>(players_));
      if (freedom >= 1 || data_.repeats()) {
        found.sampling = {.variance = misfit * std::max(w.squaredNorm() - if_complete, 0.0),
                          .freedom = std::max(freedom, 1.0)};
      }
      emit(found);
    }
  }

 private:
  /// The variance of the cells about the fit, less what their noise explains. That is allowed one
  /// standard error, or noise alone would pass for misfit half of the time.
  [[nodiscard]] double misfit_of(const Eigen::VectorXd& residuals, double freedom) const {
    const double explained = data_.noise_of_a_cell() * (1 + std::sqrt(2 / freedom));
    return std::max(residuals.squaredNorm() / freedom - explained, 0.0);
  }

  const cells& data_;
  std::size_t players_;
  std::vector<coalition> terms_{0};
};

}  // namespace pleach::detail
