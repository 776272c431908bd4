// Products with a matrix whose entries are all 1 or -1. They need no multiplication.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace pleach::detail {

/// The lower half of signs^T signs: two columns' agreements less their disagreements.
inline Eigen::MatrixXd gram_of_signs(const Eigen::MatrixXd& signs) {
  const Eigen::Index words = (signs.rows() + 63) / 64;
  std::vector<std::uint64_t> packed(static_cast<std::size_t>(words * signs.cols()));
  const auto column = [&](Eigen::Index j) { return packed.data() + j * words; };
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(signs.cols(), signs.cols());
  for (Eigen::Index j = signs.cols() - 1; j >= 0; --j) {
    for (Eigen::Index r = 0; r < signs.rows(); ++r)
      column(j)[r / 64] |= std::uint64_t{signs(r, j) < 0} << (r % 64);
    for (Eigen::Index i = j; i < signs.cols(); ++i) {
      Eigen::Index differ = 0;
      for (Eigen::Index w = 0; w < words; ++w) differ += std::popcount(column(i)[w] ^ column(j)[w]);
      gram(i, j) = static_cast<double>(signs.rows() - 2 * differ);
    }
  }
  return gram;
}

/// signs * m, by the method of the Four Russians: eight rows of `m` have 256 signed sums, and each
/// row of the product looks up one of them. It goes by strips of `m` that fit the cache.
inline Eigen::MatrixXd signs_times(const Eigen::MatrixXd& signs, const Eigen::MatrixXd& m) {
  constexpr Eigen::Index group = 8;
  constexpr Eigen::Index strip = 16;
  using strips = Eigen::Matrix<double, strip, Eigen::Dynamic>;
  const Eigen::Index groups = (signs.cols() + group - 1) / group;
  Eigen::MatrixXi patterns = Eigen::MatrixXi::Zero(signs.rows(), groups);
  for (Eigen::Index j = 0; j < signs.cols(); ++j)
    patterns.col(j / group).array() += (signs.col(j).array() < 0).cast<int>() * (1 << (j % group));

  Eigen::MatrixXd product(signs.rows(), m.cols());
  strips sums(strip, 1 << group);
  for (Eigen::Index left = 0; left < m.cols(); left += strip) {
    const Eigen::Index width = std::min(strip, m.cols() - left);
    strips from = strips::Zero(strip, groups * group);
    from.topLeftCorner(width, m.rows()) = m.middleCols(left, width).transpose();
    strips to = strips::Zero(strip, signs.rows());
    for (Eigen::Index g = 0; g < groups; ++g) {
      sums.col(0) = from.middleCols(g * group, group).rowwise().sum();
      for (unsigned p = 1; p < sums.cols(); ++p)
        sums.col(p) = sums.col(p & (p - 1)) - 2 * from.col(g * group + std::countr_zero(p));
      for (Eigen::Index r = 0; r < signs.rows(); ++r) to.col(r) += sums.col(patterns(r, g));
    }
    product.middleCols(left, width) = to.topRows(width).transpose();
  }
  return product;
}

}  // namespace pleach::detail
