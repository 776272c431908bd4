// Sets apart the values that would drown the rest of an array, such as a mask's -1e9.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <pleach/detail/finite.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// A histogram of magnitudes, with one bin for each power of two, is cut from the top down. It is
/// not cut under a few values that are small by chance, since sums cancel and those carry the error
/// of the large ones.
class magnitude_groups {
 public:
  explicit magnitude_groups(std::span<const double> values) {
    std::vector<std::size_t> counts(bins);
    bool has_zeros = false;
    for (const double x : values) {
      has_zeros = has_zeros || x == 0;
      if (x != 0 && is_finite(x)) ++counts[static_cast<std::size_t>(std::ilogb(x) - lowest_bin)];
    }
    for (std::size_t i = 0; i < bins; ++i) {
      if (counts[i] > 0) count_[static_cast<int>(i) + lowest_bin] = static_cast<double>(counts[i]);
    }
    if (count_.empty()) return;
    int top = count_.rbegin()->first, bottom = top;  // of the group so far
    for (auto next = std::next(count_.rbegin()); next != count_.rend(); ++next) {
      if (is_fill(top, bottom, next->first) || ends_a_population(top, next->first)) {
        floors_.push_back(std::ldexp(1.0, bottom));
        top = next->first;
      }
      bottom = next->first;
    }
    // Zeros have no size of their own, and are taken for numbers of ordinary size.
    if (has_zeros && is_fill(top, bottom, 0)) floors_.push_back(std::ldexp(1.0, bottom));
  }

  [[nodiscard]] std::size_t size() const noexcept { return floors_.size() + 1; }

  /// 0 is the group of the largest values.
  [[nodiscard]] std::size_t of(double x) const {
    const auto is_above = [&](double floor) { return floor > std::abs(x); };
    return static_cast<std::size_t>(std::count_if(floors_.begin(), floors_.end(), is_above));
  }

 private:
  static constexpr int lowest_bin = -1074;
  static constexpr std::size_t bins = 2098;
  static constexpr int band = 3;  ///< Bins that hold most of one population.

  /// Values that are much alike, and hundreds of times the next.
  static bool is_fill(int top, int bottom, int next) {
    return top - bottom < band && bottom - next > 8;
  }

  /// Whether many values lie just under `last`, next to none just over it, and those further up
  /// would set the scale.
  [[nodiscard]] bool ends_a_population(int top, int last) const {
    const double under = count(last - band, last), over = count(last, last + band);
    return under >= std::max(8.0, count(lowest_bin - 1, top) / 64) && over <= under / 16 &&
           mean(top) > 4 * mean(last);
  }

  /// In the bins above `from`, up to `to`.
  [[nodiscard]] double count(int from, int to) const {
    double sum = 0;
    for (auto at = count_.upper_bound(from); at != count_.upper_bound(to); ++at) sum += at->second;
    return sum;
  }

  [[nodiscard]] double mean(int to) const {
    const double all = count(lowest_bin - 1, to);
    double sum = 0;
    for (auto at = count_.begin(); at != count_.upper_bound(to); ++at)
      sum += std::ldexp(at->second / all, at->first);
    return sum;
  }

  std::map<int, double> count_;
  std::vector<double> floors_;
};

}  // namespace pleach::detail
