// The cost model, as a device's own times correct it.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>
#include <cstddef>
#include <vector>

#include "kernels/xdna2/cost_model.hpp"

namespace xdna2 {

/// For one kernel. The logarithm of a time over its modelled time is taken to be a constant, plus
/// a correction to each term by that term's share of the time. The corrections start at zero, so
/// one timing only rescales the model, and a few begin to reorder it. No time can turn negative.
class learned_costs {
 public:
  void learn(const launch& l, double us) {
    constexpr double noise = 0.05, spread_of_scale = 2, spread_of_term = 0.7;  // in logarithms
    const Eigen::VectorXd x = shares_of(l) / noise;
    if (evidence_.size() == 0) {
      evidence_ = Eigen::VectorXd::Zero(x.size());
      precision_ =
          Eigen::MatrixXd::Identity(x.size(), x.size()) / (spread_of_term * spread_of_term);
      precision_(0, 0) = 1 / (spread_of_scale * spread_of_scale);
    }
    precision_ += x * x.transpose();
    evidence_ += x * std::log(us / modelled_us(l)) / noise;
    corrections_ = precision_.llt().solve(evidence_);
  }

  [[nodiscard]] double predict_us(const launch& l) const {
    return modelled_us(l) *
           (corrections_.size() == 0 ? 1 : std::exp(shares_of(l).dot(corrections_)));
  }

 private:
  /// A one, and then each term's share.
  static Eigen::VectorXd shares_of(const launch& l) {
    const std::vector<double>& weights = fitted_weights().at(l.kernel);
    Eigen::VectorXd shares = Eigen::VectorXd::Ones(1 + std::ssize(weights));
    for (std::size_t i = 0; i < weights.size(); ++i)
      shares[static_cast<Eigen::Index>(i + 1)] = weights[i] * l.terms[i] / modelled_us(l);
    return shares;
  }

  Eigen::MatrixXd precision_;
  Eigen::VectorXd evidence_, corrections_;
};

}  // namespace xdna2
