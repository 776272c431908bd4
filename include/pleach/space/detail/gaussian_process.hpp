#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <pleach/space/detail/matern.hpp>
#include <utility>

namespace pleach::detail {

struct prediction {
  Eigen::ArrayXf mean;
  Eigen::ArrayXf variance;
};

struct left_out {
  Eigen::ArrayXd mean;
  Eigen::ArrayXd variance;
};

/// A Gaussian process whose Cholesky factor grows a row at a time.
///
/// It can watch a fixed set of points. For those it keeps V = K(watched, inputs) L^-T, so that a
/// new input, or new outputs for all inputs, costs O(watched x inputs) and not that times inputs.
class gaussian_process {
 public:
  /// Starts afresh, with room for `spare` more inputs. `watched` may have no rows. `errors` are the
  /// variances with which the inputs' outputs are measured.
  void reset(matern kernel, const Eigen::MatrixXf& inputs, const Eigen::VectorXd& errors,
             const Eigen::MatrixXf& watched, Eigen::Index spare) {
    kernel_ = std::move(kernel);
    inputs_ = inputs;
    const Eigen::Index n = size();
    Eigen::MatrixXd k = kernel_.between<double>(inputs, inputs);
    k.diagonal().array() += kernel_.noise() + errors.array();
    factor_ = k.llt().matrixL();
    solved_.resize(watched.rows(), n + spare);
    solved_.leftCols(n) = solve_rows(watched);
    explained_.setZero(watched.rows());
    settled_ = 0;
    precisions_.resize(0);
  }

  [[nodiscard]] Eigen::Index size() const noexcept { return inputs_.rows(); }

  /// Adds the one row of `input`.
  void append(const Eigen::MatrixXf& input, double error, const Eigen::MatrixXf& watched) {
    const Eigen::Index n = size();
    const Eigen::VectorXd row = whiten(kernel_.between<double>(inputs_, input));
    const double pivot =
        std::sqrt(std::max(kernel_.variance() - row.squaredNorm(), 0.0) + kernel_.noise() + error);
    truncate(n + 1);
    inputs_.row(n) = input;
    factor_.col(n).setZero();
    factor_.row(n) << row.transpose(), pivot;
    if (solved_.cols() == n) solved_.conservativeResize(Eigen::NoChange, n + 1);
    const Eigen::VectorXf explained = solved_.leftCols(n) * row.cast<float>();
    solved_.col(n) =
        (kernel_.between<float>(watched, input) - explained) / static_cast<float>(pivot);
  }

  /// Promises that the inputs so far will not be forgotten, which spares `predict_watched` work.
  void settle() {
    for (; settled_ < size(); ++settled_) explained_ += solved_.col(settled_).array().square();
  }

  /// Forgets all but the first `count` inputs.
  void truncate(Eigen::Index count) {
    inputs_.conservativeResize(count, Eigen::NoChange);
    factor_.conservativeResize(count, count);
  }

  /// Inputs beyond the size of `outputs` lower the variance and leave the mean alone, which is
  /// right for trials whose results are not in yet.
  [[nodiscard]] prediction predict_watched(const Eigen::VectorXd& outputs) const {
    return predict_solved(solved_, outputs, explained_, settled_);
  }

  [[nodiscard]] prediction predict(const Eigen::MatrixXf& points,
                                   const Eigen::VectorXd& outputs) const {
    return predict_solved(solve_rows(points), outputs, Eigen::ArrayXf::Zero(points.rows()), 0);
  }

  /// Each output as all the others predict it, for the first inputs, which must be settled. The
  /// variances include the error of measurement.
  [[nodiscard]] left_out leave_each_out(const Eigen::VectorXd& outputs) {
    // The diagonal of K^-1 is the sum of squares of the rows of L^-1, which never change.
    for (Eigen::Index i = precisions_.size(); i < outputs.size(); ++i) {
      precisions_.conservativeResize(i + 1);
      precisions_[i] = 0;
      precisions_ += unwhiten(Eigen::VectorXd::Unit(i + 1, i)).array().square();
    }
    return {outputs.array() - unwhiten(whiten(outputs)).array() / precisions_, 1 / precisions_};
  }

 private:
  [[nodiscard]] Eigen::VectorXd unwhiten(const Eigen::VectorXd& v) const {
    return factor_.topLeftCorner(v.size(), v.size())
        .triangularView<Eigen::Lower>()
        .transpose()
        .solve(v);
  }

  [[nodiscard]] Eigen::VectorXd whiten(const Eigen::VectorXd& v) const {
    return factor_.topLeftCorner(v.size(), v.size()).triangularView<Eigen::Lower>().solve(v);
  }

  [[nodiscard]] Eigen::MatrixXf solve_rows(const Eigen::MatrixXf& points) const {
    Eigen::MatrixXf k = kernel_.between<float>(points, inputs_);
    if (points.rows() == 0) return k;
    const Eigen::MatrixXf upper = factor_.transpose().cast<float>();
    upper.triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(k);
    return k;
  }

  /// `explained` is the variance that the first `counted` inputs explain.
  [[nodiscard]] prediction predict_solved(const Eigen::MatrixXf& solved,
                                          const Eigen::VectorXd& outputs, Eigen::ArrayXf explained,
                                          Eigen::Index counted) const {
    for (; counted < size(); ++counted) explained += solved.col(counted).array().square();
    const Eigen::VectorXf z = whiten(outputs).cast<float>();
    return {solved.leftCols(z.size()) * z,
            (static_cast<float>(kernel_.variance()) - explained).max(1e-8F)};
  }

  matern kernel_;
  Eigen::MatrixXf inputs_;
  Eigen::MatrixXd factor_;
  Eigen::MatrixXf solved_;
  Eigen::ArrayXf explained_;
  Eigen::ArrayXd precisions_;
  Eigen::Index settled_ = 0;
};

}  // namespace pleach::detail
