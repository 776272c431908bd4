// The little linear algebra that the Gaussian process needs.
//
// Eigen supplies the vector kernels. Its matrix products and solvers are left out on purpose: each
// costs seconds to compile in every file that uses a tuner, and a factor that grows by one row at a
// time has no use for them.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace pleach::detail {

/// Stored column by column.
template <class Real>
class matrix {
 public:
  matrix() = default;
  matrix(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), values_(rows * columns) {}

  [[nodiscard]] std::size_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::size_t columns() const noexcept { return columns_; }
  Real& operator()(std::size_t i, std::size_t j) { return values_[j * rows_ + i]; }
  Real operator()(std::size_t i, std::size_t j) const { return values_[j * rows_ + i]; }
  std::span<Real> column(std::size_t j) { return {values_.data() + j * rows_, rows_}; }
  [[nodiscard]] std::span<const Real> column(std::size_t j) const {
    return {values_.data() + j * rows_, rows_};
  }

  [[nodiscard]] std::vector<Real> row(std::size_t i) const {
    std::vector<Real> copy(columns_);
    for (std::size_t j = 0; j < columns_; ++j) copy[j] = (*this)(i, j);
    return copy;
  }

  [[nodiscard]] matrix select_rows(std::span<const std::size_t> indices) const {
    matrix part(indices.size(), columns_);
    for (std::size_t j = 0; j < columns_; ++j) {
      for (std::size_t i = 0; i < indices.size(); ++i) part(i, j) = (*this)(indices[i], j);
    }
    return part;
  }

  void reserve_columns(std::size_t count) { values_.reserve(rows_ * count); }
  /// New columns are 0.
  void resize_columns(std::size_t count) {
    columns_ = count;
    values_.resize(rows_ * count);
  }

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<Real> values_;
};

inline Eigen::Map<Eigen::ArrayXf> as_array(std::span<float> x) { return {x.data(), std::ssize(x)}; }
inline Eigen::Map<const Eigen::ArrayXf> as_const_array(std::span<const float> x) {
  return {x.data(), std::ssize(x)};
}

/// y += factor * x
inline void add_scaled(std::span<float> y, float factor, std::span<const float> x) {
  as_array(y) += factor * as_const_array(x);
}

inline void add_scaled(std::span<double> y, double factor, std::span<const double> x) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];
}

/// Adds to `y` the first columns of `m`, from `first_row` on, each times its weight.
inline void add_columns(std::span<float> y, std::span<const double> weights, const matrix<float>& m,
                        std::size_t first_row = 0) {
  const auto weight = [&](std::size_t j) { return static_cast<float>(weights[j]); };
  const auto column = [&](std::size_t j) { return m.column(j).subspan(first_row, y.size()); };
  const auto term = [&](std::size_t j) { return weight(j) * as_const_array(column(j)); };
  std::size_t j = 0;
  // Four at a time, since the stores to `y` are what limits the speed.
  for (; j + 4 <= weights.size(); j += 4)
    as_array(y) += (term(j) + term(j + 1)) + (term(j + 2) + term(j + 3));
  for (; j < weights.size(); ++j) add_scaled(y, weight(j), column(j));
}

/// Over the length of `a`.
inline double dot(std::span<const double> a, std::span<const double> b) {
  using array = Eigen::Map<const Eigen::ArrayXd>;
  return (array(a.data(), std::ssize(a)) * array(b.data(), std::ssize(a))).sum();
}

/// Returns the mean that it took off.
inline double take_off_mean(std::span<double> x) {
  double sum = 0;
  for (const double each : x) sum += each;
  const double mean = sum / static_cast<double>(x.size());
  for (double& each : x) each -= mean;
  return mean;
}

inline double root_mean_square(std::span<const double> x) {
  return std::sqrt(dot(x, x) / static_cast<double>(x.size()));
}

/// The lower factor L of a covariance matrix K = L L^T, which grows a row at a time.
class cholesky {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  /// Up to the diagonal, and with it.
  [[nodiscard]] std::span<const double> row(std::size_t i) const {
    return {packed_.data() + i * (i + 1) / 2, i + 1};
  }

  /// Adds a variable, from its `covariances` with those so far. Of its variance, `shared` is what
  /// they could explain, and `own`, which must be positive, is the rest.
  void append(std::vector<double> covariances, double shared, double own) {
    const std::vector<double> added = whiten(std::move(covariances));
    packed_.insert(packed_.end(), added.begin(), added.end());
    packed_.push_back(std::sqrt(std::max(shared - dot(added, added), 0.0) + own));
    ++size_;
  }

  /// Forgets all but the first `count` variables.
  void truncate(std::size_t count) {
    size_ = count;
    packed_.resize(count * (count + 1) / 2);
  }

  /// L^-1 v, for as many of the first variables as `v` has.
  [[nodiscard]] std::vector<double> whiten(std::vector<double> v) const {
    for (std::size_t i = 0; i < v.size(); ++i) v[i] = (v[i] - dot(row(i).first(i), v)) / row(i)[i];
    return v;
  }

  /// L^-T v, likewise.
  [[nodiscard]] std::vector<double> unwhiten(std::vector<double> v) const {
    for (std::size_t i = v.size(); i-- > 0;) {
      v[i] /= row(i)[i];
      add_scaled(std::span(v).first(i), -v[i], row(i));
    }
    return v;
  }

  /// Row `i` of L^-1, up to the diagonal.
  [[nodiscard]] std::vector<double> inverse_row(std::size_t i) const {
    std::vector<double> unit(i + 1);
    unit[i] = 1;
    return unwhiten(std::move(unit));
  }

 private:
  std::vector<double> packed_;
  std::size_t size_ = 0;
};

}  // namespace pleach::detail
