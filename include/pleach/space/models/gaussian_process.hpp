#pragma once

#include <algorithm>
#include <cstddef>
#include <pleach/space/models/dense.hpp>
#include <pleach/space/models/matern.hpp>
#include <span>
#include <utility>
#include <vector>

namespace pleach::detail {

struct prediction {
  std::vector<float> mean{};
  std::vector<float> variance{};
};

struct left_out {
  std::vector<double> mean{};
  std::vector<double> variance{};
};

/// A Gaussian process whose Cholesky factor grows a row at a time.
///
/// It can watch a fixed set of points. For those it keeps V = K(watched, inputs) L^-T, so that a
/// new input, or new outputs for all inputs, costs O(watched x inputs) and not that times inputs.
class gaussian_process {
 public:
  /// Starts afresh, with room for `spare` more inputs. `watched` may have no rows. `errors` are the
  /// variances with which the inputs' outputs are measured.
  void reset(matern kernel, std::span<const feature_row> inputs, std::span<const double> errors,
             const matrix<float>& watched, std::size_t spare) {
    *this = {};
    kernel_ = std::move(kernel);
    for (std::size_t i = 0; i < inputs.size(); ++i) add_input(inputs[i], errors[i]);
    watch(watched, spare);
  }

  /// Watches these points in place of any others.
  void watch(const matrix<float>& watched, std::size_t spare = 0) {
    solved_ = matrix<float>(watched.rows(), 0);
    solved_.reserve_columns(size() + spare);
    extend(solved_, watched);
    explained_.assign(watched.rows(), 0);
    settled_ = 0;
  }

  [[nodiscard]] std::size_t size() const noexcept { return inputs_.size(); }

  void append(const feature_row& input, double error, const matrix<float>& watched) {
    add_input(input, error);
    extend(solved_, watched);
  }

  /// Promises that the inputs so far will not be forgotten, which spares `predict_watched` work.
  void settle() {
    for (; settled_ < size(); ++settled_) add_squares(explained_, solved_.column(settled_));
  }

  /// Forgets all but the first `count` inputs.
  void truncate(std::size_t count) {
    inputs_.resize(count);
    factor_.truncate(count);
    solved_.resize_columns(count);
  }

  /// Inputs beyond the size of `outputs` lower the variance and leave the mean alone, which is
  /// right for trials whose results are not in yet.
  [[nodiscard]] prediction predict_watched(const std::vector<double>& outputs) const {
    return predict_solved(solved_, outputs, explained_, settled_);
  }

  [[nodiscard]] prediction predict(const matrix<float>& points,
                                   const std::vector<double>& outputs) const {
    matrix<float> solved(points.rows(), 0);
    extend(solved, points);
    return predict_solved(solved, outputs, std::vector<float>(points.rows()), 0);
  }

  /// The mean alone, which takes far less time.
  [[nodiscard]] std::vector<float> mean(const matrix<float>& points,
                                        const std::vector<double>& outputs) const {
    const std::vector<double> weights = factor_.unwhiten(factor_.whiten(outputs));
    std::vector<float> sum(points.rows());
    std::vector<float> covariances(points.rows());
    for (std::size_t j = 0; j < weights.size(); ++j) {
      kernel_.between(points, inputs_[j], covariances);
      add_scaled(sum, static_cast<float>(weights[j]), covariances);
    }
    return sum;
  }

  /// The covariances that are left between some `rows` of the watched points, and the first
  /// `columns` of those.
  [[nodiscard]] matrix<float> covariances(const matrix<float>& watched,
                                          std::span<const std::size_t> rows,
                                          std::size_t columns) const {
    const matrix<float> points = watched.select_rows(rows);
    const matrix<float> solved = solved_.select_rows(rows);
    matrix<float> out(rows.size(), columns);
    std::vector<double> weights(size());
    for (std::size_t j = 0; j < columns; ++j) {
      kernel_.between(points, points.row(j), out.column(j));
      for (std::size_t k = 0; k < size(); ++k) weights[k] = -solved(j, k);
      add_columns(out.column(j), weights, solved);
    }
    return out;
  }

  /// Each output as all the others predict it, for the first inputs, which must be settled. The
  /// variances include the error of measurement.
  [[nodiscard]] left_out leave_each_out(const std::vector<double>& outputs) {
    // The diagonal of K^-1 is the sum of squares of the rows of L^-1, which never change.
    while (precisions_.size() < outputs.size()) {
      const std::vector<double> row = factor_.inverse_row(precisions_.size());
      precisions_.push_back(0);
      for (std::size_t i = 0; i < row.size(); ++i) precisions_[i] += row[i] * row[i];
    }
    const std::vector<double> alpha = factor_.unwhiten(factor_.whiten(outputs));
    left_out others;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      others.mean.push_back(outputs[i] - alpha[i] / precisions_[i]);
      others.variance.push_back(1 / precisions_[i]);
    }
    return others;
  }

 private:
  /// This many rows of one column fit in registers, and of all columns in the nearest cache.
  static constexpr std::size_t tile_rows = 16;

  static void add_squares(std::span<float> sum, std::span<const float> x) {
    as_array(sum) += as_const_array(x).square();
  }

  void add_input(const feature_row& input, double error) {
    std::vector<double> covariances;
    covariances.reserve(size());
    for (const feature_row& other : inputs_) covariances.push_back(kernel_.between(other, input));
    factor_.append(std::move(covariances), kernel_.variance(), kernel_.noise + error);
    inputs_.push_back(input);
  }

  /// Gives `solved`, the V of `points`, the columns that it lacks.
  void extend(matrix<float>& solved, const matrix<float>& points) const {
    const std::size_t known = solved.columns();
    solved.resize_columns(size());
    for (std::size_t j = known; j < size(); ++j)
      kernel_.between(points, inputs_[j], solved.column(j));
    const std::size_t tiled = known == 0 ? points.rows() / tile_rows * tile_rows : 0;
    for (std::size_t first = 0; first < tiled; first += tile_rows) solve_tile(solved, first);
    // Column j is (k - the earlier columns, weighted by row j of L) / L_jj.
    for (std::size_t j = known; j < size(); ++j) {
      const std::span<float> rest = solved.column(j).subspan(tiled);
      as_array(rest) /= -1.0F;
      add_columns(rest, factor_.row(j).first(j), solved, tiled);
      as_array(rest) /= static_cast<float>(-factor_.row(j)[j]);
    }
  }

  /// The same for all columns of a few rows, which is twice as fast. It adds in the order of
  /// `add_columns`, so a row's result does not depend on which of the two it meets.
  void solve_tile(matrix<float>& solved, std::size_t first_row) const {
    using tile = Eigen::Array<float, tile_rows, 1>;
    std::vector<tile> done(size());
    for (std::size_t j = 0; j < size(); ++j) {
      const std::span<const double> weights = factor_.row(j);
      const auto term = [&](std::size_t k) { return static_cast<float>(weights[k]) * done[k]; };
      Eigen::Map<tile> column(&solved(first_row, j));
      tile sum = -column;
      std::size_t k = 0;
      for (; k + 4 <= j; k += 4) sum += (term(k) + term(k + 1)) + (term(k + 2) + term(k + 3));
      for (; k < j; ++k) sum += term(k);
      done[j] = sum / static_cast<float>(-weights[j]);
      column = done[j];
    }
  }

  /// `explained` is the variance that the first `counted` inputs explain.
  [[nodiscard]] prediction predict_solved(const matrix<float>& solved,
                                          const std::vector<double>& outputs,
                                          std::vector<float> explained, std::size_t counted) const {
    constexpr float least_variance = 1e-8F;  // rounding can explain more than there is
    for (; counted < size(); ++counted) add_squares(explained, solved.column(counted));
    prediction p{.mean = std::vector<float>(solved.rows()), .variance = std::move(explained)};
    for (float& v : p.variance)
      v = std::max(static_cast<float>(kernel_.variance()) - v, least_variance);
    add_columns(p.mean, factor_.whiten(outputs), solved);
    return p;
  }

  matern kernel_;
  std::vector<feature_row> inputs_;
  cholesky factor_;
  matrix<float> solved_;
  std::vector<float> explained_;
  std::vector<double> precisions_;
  std::size_t settled_ = 0;
};

}  // namespace pleach::detail
