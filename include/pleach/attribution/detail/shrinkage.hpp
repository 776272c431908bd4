#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace pleach::detail {

/// A factor from 0 to 1 for each of several noisy `values`, by empirical Bayes.
///
/// The true values are taken to come from a mixture of centred normals, whose weights are fitted.
/// Where many values are lost in their noise, those are pulled towards 0, which lowers the mean
/// squared error. One that stands clear of its noise keeps a factor near 1.
inline Eigen::ArrayXd shrink_factors(const Eigen::ArrayXd& values,
                                     const Eigen::ArrayXd& variances) {
  const Eigen::Index n = values.size();
  const double noise = n > 0 ? variances.mean() : 0;
  if (n < 3 || !(variances.minCoeff() > 1e-18 * values.square().maxCoeff()))
    return Eigen::ArrayXd::Ones(n);

  // The components' deviations double, from half the noise's to beyond the largest value.
  const auto count = static_cast<Eigen::Index>(
                         std::log2(std::max(1.0, values.abs().maxCoeff() / std::sqrt(noise)))) +
                     3;
  Eigen::ArrayXXd likelihood(n, count);
  Eigen::ArrayXXd kept(n, count);
  for (Eigen::Index c = 0; c < count; ++c) {
    const double prior = std::ldexp(noise, 2 * static_cast<int>(c) - 2);
    const Eigen::ArrayXd total = prior + variances;
    likelihood.col(c) = (-values.square() / (2 * total)).exp() * (noise / total).sqrt();
    kept.col(c) = prior / total;
  }
  Eigen::ArrayXXd membership = likelihood;
  for (int round = 0; round < 30; ++round) {
    membership.colwise() /= membership.rowwise().sum().eval();
    // A little weight stays on every component, since a few values cannot rule one out.
    membership = likelihood.rowwise() * (membership.colwise().sum() + 0.25).eval();
  }
  return (membership * kept).rowwise().sum() / membership.rowwise().sum();
}

}  // namespace pleach::detail
