// Least squares on the products of ±1 codes, with the terms of no interest shrunk towards 0.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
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

/// The `free` terms have no prior, so their estimates are not pulled anywhere. The `shrunk` ones
/// soak up interactions that would otherwise be noise. Each has a normal prior whose variance is a
/// factor for its order times one for each of its players, and the factors are fitted to the data.
class walsh_fit {
 public:
  /// `y` has about unit variance, and `importance` holds a first guess at the players' factors.
  walsh_fit(std::span<const coalition> rows, const Eigen::VectorXd& y, std::vector<coalition> free,
            std::span<const coalition> shrunk, std::vector<double> importance)
      : terms_(std::move(free)), free_(std::ssize(terms_)), by_player_(std::move(importance)) {
    terms_.insert(terms_.end(), shrunk.begin(), shrunk.end());
    x_ = walsh_design(rows, terms_);
    gram_ = Eigen::MatrixXd::Zero(x_.cols(), x_.cols());
    gram_.selfadjointView<Eigen::Lower>().rankUpdate(x_.transpose());
    for (std::size_t order = 0; order <= max_players; ++order)
      by_order_.push_back(std::pow(0.1, static_cast<double>(order)));
    for (int round = shrunk.empty() ? 0 : rounds;; --round) {
      solve(y);
      if (round == 0) break;
      refine_priors();
    }
  }

  /// A row for each observation and a column for each free term: a coefficient is its column
  /// times `y`.
  [[nodiscard]] Eigen::MatrixXd weights() const { return x_ * inverse_.leftCols(free_); }

  /// The weights of the observations in the fit's prediction for a coalition.
  [[nodiscard]] Eigen::VectorXd weights_at(coalition members) const {
    return x_ * (inverse_ * walsh_design({&members, 1}, terms_).transpose());
  }

  /// What each row's error would be, had it been left out of the fit.
  [[nodiscard]] Eigen::ArrayXd held_out_errors() const {
    const Eigen::ArrayXd leverage = ((x_ * inverse_).array() * x_.array()).rowwise().sum();
    return residuals_.array() / (1 - leverage).max(1e-9);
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

  void solve(const Eigen::VectorXd& y) {
    // The tiny ridge only keeps free terms solvable where the sample cannot tell them apart.
    penalties_ = Eigen::VectorXd::Constant(x_.cols(), 1e-11 * static_cast<double>(x_.rows()));
    for (Eigen::Index k = free_; k < x_.cols(); ++k)
      penalties_[k] += noise_ / prior_variance(terms_[static_cast<std::size_t>(k)]);
    Eigen::MatrixXd system = gram_;
    system.diagonal() += penalties_;
    inverse_ = system.llt().solve(Eigen::MatrixXd::Identity(x_.cols(), x_.cols()));
    coefficients_ = inverse_ * (x_.transpose() * y);
    residuals_ = y - x_ * coefficients_;
  }

  /// MacKay's update: a group's variance should match its squared coefficients, counted by how
  /// well the data fix them. Adding 1 to both sides keeps a group with little data where it is.
  void refine_priors() {
    using tally = std::pair<double, double>;
    std::vector<tally> orders(by_order_.size(), {1, 1});
    std::vector<tally> players(by_player_.size(), {0, 0});
    tally all{1, 1};
    for (Eigen::Index k = free_; k < x_.cols(); ++k) {
      const coalition t = terms_[static_cast<std::size_t>(k)];
      const auto add = [size = std::pow(coefficients_[k], 2) / prior_variance(t),
                        fixed = 1 - penalties_[k] * inverse_(k, k)](tally& sum) {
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
  double noise_ = 0.01;
  Eigen::MatrixXd x_, gram_, inverse_;
  Eigen::VectorXd penalties_, coefficients_, residuals_;
};

}  // namespace pleach::detail
