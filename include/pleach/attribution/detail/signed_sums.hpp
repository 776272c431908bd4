// The first- and second-order Walsh coefficients of a table, in one pass over it.
//
// With s_i = +1 where player i is in S and -1 elsewhere, these are the sums over all S of
// s_i v(S) and of s_i s_j v(S). Banzhaf and Shapley indices are both made of them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <pleach/attribution/game.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// Halves `table` in place until its sum is left in front, and hands `emit(bit, sum)` the signed
/// sum of each bit that goes: the upper half less the lower.
template <class Number, class Emit>
void fold(std::span<Number> table, Emit emit) {
  for (std::size_t half = table.size() / 2; half > 0; half /= 2) {
    Number sum{};
    for (std::size_t k = 0; k < half; ++k) {
      sum += table[half + k] - table[k];
      table[k] += table[half + k];
    }
    emit(static_cast<std::size_t>(std::countr_zero(half)), sum);
  }
}

/// For a table that fits the cache, whose bit 0 is player `first`. The difference of its halves
/// gives the top player's terms, and their sum is the table of the others, so all is O(2^n).
inline void small_signed_sums(std::vector<double> table, std::size_t first, indices& out) {
  std::vector<double> difference(table.size() / 2);
  for (std::size_t half = table.size() / 2; half > 0; half /= 2) {
    const std::size_t top = first + static_cast<std::size_t>(std::countr_zero(half));
    for (std::size_t k = 0; k < half; ++k) {
      difference[k] = table[half + k] - table[k];
      table[k] += table[half + k];
    }
    fold(std::span(difference).first(half),
         [&](std::size_t bit, double sum) { out.pair(first + bit, top) = sum; });
    out.value(top) = difference[0];
  }
}

// Compilers do not vectorise the pass below reliably at -O2.
#if defined(__GNUC__) && defined(__AVX__)
using double_lanes = double __attribute__((vector_size(32)));
#elif defined(__GNUC__)
using double_lanes = double __attribute__((vector_size(16)));
#else
using double_lanes = double;
#endif

/// A large table is read in blocks, each of rows and columns. Three additions for each entry are
/// enough: into the sum of all blocks, into its row and into its column.
class block_pass {
 public:
  static constexpr std::size_t bits = 11;  ///< The sum of all blocks, 16 KiB, stays in L1.
  static constexpr std::size_t size = std::size_t{1} << bits;

  /// Returns the block's signed sum for each of its bits, and then its plain sum. `next` is the
  /// block that will come next, if any; else this one.
  std::array<double, bits + 1> add(const double* block, [[maybe_unused]] const double* next) {
    std::array<double_lanes, per_row> column_sums{};
    std::array<double_lanes, rows> row_sums{};
    for (std::size_t r = 0; r < rows; ++r) {
      double_lanes row{};
#pragma GCC unroll 8
      for (std::size_t column = 0; column < per_row; ++column) {
        const std::size_t c = r * per_row + column;
#if defined(__GNUC__)
        // Into L2: fetching into L1 would push the sums out, and take half as long again.
        if (column * lanes % 8 == 0) __builtin_prefetch(next + c * lanes, 0, 2);
#endif
        double_lanes x;
        std::memcpy(&x, block + c * lanes, sizeof x);
        all_blocks_[c] += x;
        column_sums[column] += x;
        row += x;
      }
      row_sums[r] = row;
    }
    std::array<double, bits + 1> sums{};
    fold(std::span<double_lanes>(row_sums), [&](std::size_t bit, const double_lanes& sum) {
      for (const double x : std::bit_cast<std::array<double, lanes>>(sum))
        sums[column_bits + bit] += x;
    });
    auto columns = std::bit_cast<std::array<double, per_row * lanes>>(column_sums);
    fold(std::span<double>(columns), [&](std::size_t bit, double sum) { sums[bit] = sum; });
    sums[bits] = columns[0];
    return sums;
  }

  [[nodiscard]] std::vector<double> sum_of_blocks() const {
    std::vector<double> sum(size);
    std::memcpy(sum.data(), all_blocks_.data(), sizeof all_blocks_);
    return sum;
  }

 private:
  static constexpr std::size_t lanes = sizeof(double_lanes) / sizeof(double);
  static constexpr std::size_t per_row = 8;  ///< So that the column sums stay in registers.
  static constexpr std::size_t column_bits = std::countr_zero(per_row * lanes);
  static constexpr std::size_t rows = size / lanes / per_row;

  std::array<double_lanes, size / lanes> all_blocks_{};
};

/// `table` has 2^`players` entries. The extra memory is 0.6% of a large one.
inline indices signed_sums(std::span<const double> table, std::size_t players) {
  constexpr std::size_t low = block_pass::bits;
  indices out(players);
  if (players <= low) {
    small_signed_sums({table.begin(), table.end()}, 0, out);
    return out;
  }
  // Each of a block's results is itself a table, over the players that number the blocks.
  const std::size_t blocks = table.size() / block_pass::size;
  std::vector<std::vector<double>> by_block(low + 1, std::vector<double>(blocks));
  block_pass pass;
  for (std::size_t b = 0; b < blocks; ++b) {
    const auto sums = pass.add(&table[b * block_pass::size],
                               &table[std::min(b + 1, blocks - 1) * block_pass::size]);
    for (std::size_t i = 0; i <= low; ++i) by_block[i][b] = sums[i];
  }
  small_signed_sums(pass.sum_of_blocks(), 0, out);
  small_signed_sums(std::move(by_block[low]), low, out);
  for (std::size_t i = 0; i < low; ++i) {
    fold(std::span(by_block[i]),
         [&](std::size_t bit, double sum) { out.pair(i, low + bit) = sum; });
  }
  return out;
}

}  // namespace pleach::detail
