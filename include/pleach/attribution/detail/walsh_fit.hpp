// Least squares on the products of ±1 codes, with the terms of no interest shrunk towards 0.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <pleach/attribution/detail/sign_products.hpp>
#include <pleach/attribution/game.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A column for each term: the product of its players' signs in each row's coalition.
inline Eigen::MatrixXd walsh_design(std::span<const coalition> rows,
                                    std::span<const coalition> terms) {
  Eigen::MatrixXd x(std::ssize(rows), std::ssize(terms));
  double* at = x.data();
  for (const coalition t : terms) {
    for (const coalition members : rows) *at++ = parity(t, members);
  }
  return x;
}

/// The inverse of L L^T. Its corner from column j on needs only that corner of L, which saves two
/// thirds of the work.
inline Eigen::MatrixXd inverse_from_factor(const Eigen::MatrixXd& lower) {
  constexpr Eigen::Index panel = 96;
  const Eigen::Index size = lower.rows();
  Eigen::MatrixXd inverse(size, size);
  for (Eigen::Index j = 0; j < size; j += panel) {
    const Eigen::Index width = std::min(panel, size - j);
    const auto corner = lower.bottomRightCorner(size - j, size - j).triangularView<Eigen::Lower>();
    Eigen::MatrixXd part = Eigen::MatrixXd::Identity(size - j, width);
    corner.solveInPlace(part);
    corner.transpose().solveInPlace(part);
    inverse.block(j, j, width, size - j) = part.transpose();
    inverse.block(j, j, size - j, width) = part;
  }
  return inverse;
}

/// The `free` terms have no prior, so their estimates are not pulled anywhere. The shrunk ones
/// soak up interactions that would otherwise be noise. Each has a normal prior whose variance is a
/// factor for its order times one for each of its players, and the factors are fitted to the data.
class walsh_fit {
 public:
  /// `y` has about unit variance, and `importance` holds a first guess at the players' factors.
  walsh_fit(std::span<const coalition> rows, const Eigen::VectorXd& y, std::vector<coalition> free,
            std::span<const coalition> shrunk_terms, std::vector<double> importance)
      : terms_(std::move(free)), free_(std::ssize(terms_)), by_player_(std::move(importance)) {
    terms_.insert(terms_.end(), shrunk_terms.begin(), shrunk_terms.end());
    x_ = walsh_design(rows, terms_);
    factor_free_terms();
    for (std::size_t order = 0; order <= max_players; ++order)
      by_order_.push_back(std::pow(0.1, static_cast<double>(order)));
    for (int round = shrunk_terms.empty() ? 0 : rounds;; --round) {
      solve(y);
      if (round == 0) break;
      refine_priors();
    }
    inverse_ = inverse_from_factor(factor_);
  }

  struct by_row {
    Eigen::MatrixXd weights;  ///< A column for each free term, whose coefficient is that times `y`.
    Eigen::ArrayXd held_out_errors;  ///< Had the row been left out of the fit.
  };

  [[nodiscard]] by_row rows() const {
    const Eigen::MatrixXd weights = signs_times(x_, inverse_);
    const Eigen::ArrayXd leverage = (weights.array() * x_.array()).rowwise().sum();
    return {weights.leftCols(free_), residuals_.array() / (1 - leverage).max(1e-9)};
  }

  [[nodiscard]] const Eigen::VectorXd& coefficients() const { return coefficients_; }
  [[nodiscard]] const Eigen::VectorXd& residuals() const { return residuals_; }

  /// For each term, the share of its coefficient that the rows decide, and not its penalty.
  [[nodiscard]] Eigen::ArrayXd fixed() const {
    return 1 - penalties_.array() * inverse_.diagonal().array();
  }

  /// The weights of the observations in the fit's prediction for a coalition.
  [[nodiscard]] Eigen::VectorXd weights_at(coalition members) const {
    return x_ * (inverse_ * walsh_design({&members, 1}, terms_).transpose());
  }

 private:
  static constexpr int rounds = 6;
  static constexpr double least_noise = 1e-7;

  [[nodiscard]] double prior_variance(coalition t) const {
    double variance = by_order_[size_of(t)];
    for (; t != 0; t &= t - 1)
      variance *= by_player_[static_cast<std::size_t>(std::countr_zero(t))];
    return std::clamp(variance, 1e-14, 1.0);
  }

  [[nodiscard]] Eigen::Index shrunk() const { return x_.cols() - free_; }

  /// The priors change only the last corner of the factor, so the rest is found once.
  void factor_free_terms() {
    // The tiny ridge only keeps free terms solvable where the sample cannot tell them apart.
    ridge_ = 1e-11 * static_cast<double>(x_.rows());
    factor_ = gram_of_signs(x_);
    factor_.diagonal().array() += ridge_;
    const Eigen::MatrixXd lower = factor_.topLeftCorner(free_, free_).llt().matrixL();
    Eigen::MatrixXd across = factor_.bottomLeftCorner(shrunk(), free_).transpose();
    if (shrunk() > 0) lower.triangularView<Eigen::Lower>().solveInPlace(across);
    factor_.topLeftCorner(free_, free_) = lower;
    factor_.bottomLeftCorner(shrunk(), free_) = across.transpose();
    rest_ = factor_.bottomRightCorner(shrunk(), shrunk()) - across.transpose() * across;
  }

  void solve(const Eigen::VectorXd& y) {
    penalties_ = Eigen::VectorXd::Constant(x_.cols(), ridge_);
    Eigen::MatrixXd system = rest_;
    for (Eigen::Index k = 0; k < shrunk(); ++k) {
      const double prior = noise_ / prior_variance(terms_[static_cast<std::size_t>(free_ + k)]);
      penalties_[free_ + k] += prior;
      system(k, k) += prior;
    }
    factor_.bottomRightCorner(shrunk(), shrunk()) = system.llt().matrixL();
    Eigen::MatrixXd solution = x_.transpose() * y;
    factor_.triangularView<Eigen::Lower>().solveInPlace(solution);
    factor_.triangularView<Eigen::Lower>().transpose().solveInPlace(solution);
    coefficients_ = solution;
    residuals_ = y - x_ * coefficients_;
  }

  /// MacKay's update: a group's variance should match its squared coefficients, counted by how
  /// well the data fix them. Adding 1 to both sides keeps a group with little data where it is.
  void refine_priors() {
    using tally = std::pair<double, double>;
    std::vector<tally> orders(by_order_.size(), {1, 1});
    std::vector<tally> players(by_player_.size(), {0, 0});
    tally all{1, 1};
    const Eigen::VectorXd variances =
        inverse_from_factor(factor_.bottomRightCorner(shrunk(), shrunk())).diagonal();
    for (Eigen::Index k = free_; k < x_.cols(); ++k) {
      const coalition t = terms_[static_cast<std::size_t>(k)];
      const auto add = [size = std::pow(coefficients_[k], 2) / prior_variance(t),
                        fixed = 1 - penalties_[k] * variances[k - free_]](tally& sum) {
        sum.first += size;
        sum.second += fixed;
      };
      add(all);
      add(orders[size_of(t)]);
      for (coalition left = t; left != 0; left &= left - 1)
        add(players[static_cast<std::size_t>(std::countr_zero(left))]);
    }
    for (std::size_t k = 0; k < orders.size(); ++k)
      by_order_[k] *= orders[k].first / orders[k].second;
    // The orders have taken the common change, and several players share each term's own.
    const double common = all.first / all.second;
    for (std::size_t i = 0; i < players.size(); ++i)
      by_player_[i] *= std::pow((players[i].first / common + 1) / (players[i].second + 1), 0.6);
    const double left = static_cast<double>(x_.rows() - free_) - (all.second - 1);
    noise_ = std::max(least_noise,
                      (residuals_.squaredNorm() + 0.1 * noise_) / (std::max(left, 0.0) + 1));
  }

  std::vector<coalition> terms_;
  Eigen::Index free_;
  std::vector<double> by_player_;
  std::vector<double> by_order_;
  double ridge_ = 0;
  double noise_ = 0.01;
  Eigen::MatrixXd x_;
  Eigen::MatrixXd factor_;   ///< Cholesky's, of the penalised normal equations,
  Eigen::MatrixXd inverse_;  ///< and their inverse.
  Eigen::MatrixXd rest_;     ///< The shrunk terms' equations, with the free ones eliminated.
  Eigen::VectorXd penalties_, coefficients_, residuals_;
};

}  // namespace pleach::detail
