// The surrogate's covariance function, and the fit of its parameters.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace pleach::detail {

/// Matérn 3/2 with a length scale per feature, plus a part in which the features' effects simply
/// add, for outputs of about unit variance. The second lets many small effects be learned together.
struct matern {
  Eigen::ArrayXd log_lengths;
  double log_signal = 0;
  double log_noise = 0;  ///< Of what is a configuration's own, and no neighbour shares.
  double log_additive = -30;

  /// Keeps the covariance matrix well conditioned in single precision.
  static constexpr double least_noise = 1e-4;

  [[nodiscard]] double signal() const { return std::exp(log_signal); }
  [[nodiscard]] double additive() const { return std::exp(log_additive); }
  /// At any one point, without the noise.
  [[nodiscard]] double variance() const { return signal() + additive(); }
  [[nodiscard]] double noise() const { return std::exp(log_noise) + least_noise; }

  /// The covariance of each row of `a` with each row of `b`, without the noise.
  template <class Scalar>
  [[nodiscard]] Eigen::MatrixX<Scalar> between(const Eigen::MatrixXf& a,
                                               const Eigen::MatrixXf& b) const {
    const Eigen::ArrayX<Scalar> weights = (3 * (-2 * log_lengths).exp()).cast<Scalar>();
    const auto height = static_cast<Scalar>(signal());
    Eigen::MatrixX<Scalar> k(a.rows(), b.rows());
    const auto shared = static_cast<Scalar>(additive());
    const auto each = shared / static_cast<Scalar>(std::max<Eigen::Index>(a.cols(), 1));
    Eigen::ArrayX<Scalar> r(a.rows());
    Eigen::ArrayX<Scalar> gap(a.rows());
    Eigen::ArrayX<Scalar> gaps(a.rows());
    for (Eigen::Index j = 0; j < b.rows(); ++j) {
      r.setZero();
      gaps.setZero();
      for (Eigen::Index f = 0; f < a.cols(); ++f) {
        gap = (a.col(f).array() - b(j, f)).abs().min(1.0F).template cast<Scalar>();
        r += weights[f] * gap.square();
        gaps += gap;
      }
      r = r.sqrt();
      k.col(j) = height * (1 + r) * (-r).exp() + (shared - each * gaps);
    }
    return k;
  }
};

/// The most probable parameters under log-normal priors, found by resilient gradient ascent from
/// the priors' centres. With no warm start, the result depends on the data alone. `freedom` is
/// the priors' standard deviation for the logarithm of each length, and `errors` are the variances
/// with which `y` was measured. If a hint has `detrended` it, the features' plain effects are gone
/// already, and more of what is left is each point's own.
inline matern fit_matern(const Eigen::MatrixXf& x, const Eigen::VectorXd& y,
                         const Eigen::VectorXd& errors, double freedom, bool detrended = false) {
  constexpr int steps = 15;
  const Eigen::Index n = x.rows();
  const Eigen::Index d = x.cols();

  // Distances grow with the number of features, so the expected length does too.
  Eigen::ArrayXd centre(d + 3), spread(d + 3);
  centre << Eigen::ArrayXd::Constant(d, std::log(0.45 * std::sqrt(static_cast<double>(d) + 1))), 0,
      detrended ? -4 : -4.5, detrended ? -12 : -2;
  spread << Eigen::ArrayXd::Constant(d, freedom), 1, 1.5, 1.5;

  Eigen::MatrixXd gaps(n * n, d);  // squared differences, a column per feature
  for (Eigen::Index f = 0; f < d; ++f) {
    for (Eigen::Index j = 0; j < n; ++j) {
      gaps.col(f).segment(j * n, n) =
          (x.col(f).array() - x(j, f)).square().min(1.0F).cast<double>();
    }
  }

  const Eigen::ArrayXd alike =
      1 - gaps.array().sqrt().rowwise().sum() / static_cast<double>(std::max<Eigen::Index>(d, 1));

  Eigen::ArrayXd at = centre;
  Eigen::ArrayXd stride = Eigen::ArrayXd::Constant(d + 3, 0.25);
  Eigen::ArrayXd previous = Eigen::ArrayXd::Zero(d + 3);
  const auto current = [&] { return matern{at.head(d), at[d], at[d + 1], at[d + 2]}; };
  for (int step = 0; step < steps; ++step) {
    const matern m = current();
    const Eigen::VectorXd weights = 3 * (-2 * m.log_lengths).exp();
    const Eigen::ArrayXd r = (gaps * weights).array().sqrt();
    const Eigen::ArrayXd decay = m.signal() * (-r).exp();
    Eigen::MatrixXd k = ((1 + r) * decay + m.additive() * alike).reshaped(n, n);
    k.diagonal().array() += m.noise() + errors.array();
    const Eigen::MatrixXd inverse = k.llt().solve(Eigen::MatrixXd::Identity(n, n));
    const Eigen::VectorXd alpha = inverse * y;
    // The likelihood's derivative is the sum of pull * dK over all elements.
    const Eigen::MatrixXd pull = (alpha * alpha.transpose() - inverse) / 2;
    const Eigen::VectorXd pulled = pull.reshaped().array() * decay;

    Eigen::ArrayXd slope(d + 3);
    slope << (gaps.transpose() * pulled).array() * weights.array(),
        (pulled.array() * (1 + r)).sum(), pull.trace() * std::exp(m.log_noise),
        (pull.reshaped().array() * alike).sum() * m.additive();
    slope -= (at - centre) / spread.square();
    stride = (slope * previous < 0).select(stride * 0.5, (stride * 1.2).min(0.5));
    at += stride * slope.sign();
    previous = slope;
  }
  return current();
}

}  // namespace pleach::detail
