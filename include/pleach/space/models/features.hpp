// How the surrogate sees a point.
#pragma once

#include <algorithm>
#include <cmath>
#include <pleach/space/detail/point_sampler.hpp>
#include <pleach/space/models/dense.hpp>
#include <span>
#include <vector>

namespace pleach::detail {

/// Maps points to rows of features. A feature is a number from 0 to 1, or a label that is either
/// equal to another or not.
///
/// Listed numbers are seen on a logarithmic scale, as sizes and counts act by ratios, with a label
/// for powers of two, at which hardware often behaves differently.
class feature_map {
 public:
  feature_map() = default;

  explicit feature_map(const space& s, const point_sampler& valid = {})
      : parameters_(s.parameters()) {
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const parameter& each = parameters_[i];
      if (s.is_conditional(i)) columns_.push_back({i, source::activity});
      if (!each.is_real() && each.count() < 2) continue;
      const std::vector<value>& values = each.values();
      if (values.empty()) {
        columns_.push_back(
            {i, goes_by_ratios(each, valid.values_of(i)) ? source::ratio : source::fraction});
      } else if (values.size() > 2 && std::all_of(values.begin(), values.end(),
                                                  [](const value& v) { return v.is_number(); })) {
        add_numbers(i, values);
      } else {
        columns_.push_back({i, source::label});
      }
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return columns_.size(); }

  /// `spare` more columns are left at the right for the caller.
  [[nodiscard]] matrix<float> operator()(std::span<const point> points, std::size_t spare) const {
    matrix<float> rows(points.size(), size() + spare);
    for (std::size_t j = 0; j < size(); ++j) {
      const column& c = columns_[j];
      for (std::size_t i = 0; i < points.size(); ++i)
        rows(i, j) = static_cast<float>(feature(c, points[i][c.parameter]));
    }
    return rows;
  }

  [[nodiscard]] std::vector<float> powers_of_two(const matrix<float>& rows) const {
    std::vector<float> count(rows.rows());
    for (std::size_t j = 0; j < size(); ++j) {
      if (columns_[j].from == source::power_of_two) add_scaled(count, 1.0F, rows.column(j));
    }
    return count;
  }

 private:
  enum class source : std::uint8_t { activity, fraction, ratio, label, table, power_of_two };
  struct column {
    std::size_t parameter = 0;
    source from = source::label;
    std::vector<double> table{};
  };

  /// Labels are whole numbers. The kernel caps each difference at 1, so they need no other care.
  [[nodiscard]] double feature(const column& c, double coordinate) const {
    if (c.from == source::activity) return coordinate == inactive ? 0 : 1;
    if (coordinate == inactive) return 0.5;
    if (c.from == source::label) return coordinate;
    if (c.from == source::table || c.from == source::power_of_two)
      return c.table[static_cast<std::size_t>(coordinate)];
    const parameter& range = parameters_[c.parameter];
    if (c.from == source::fraction) return range.fraction(coordinate);
    const double least = range.at(range.first());
    return std::log(range.at(coordinate) / least) / std::log(range.at(range.part_way(1)) / least);
  }

  /// Whether the valid values of a range crowd at its low end, as the divisors of a number do.
  static bool goes_by_ratios(const parameter& range, std::span<const double> valid) {
    return valid.size() > 2 && range.at(range.first()) > 0.0 &&
           range.fraction(valid[valid.size() / 2]) < 0.2;
  }

  void add_numbers(std::size_t index, const std::vector<value>& values) {
    std::vector<double> scaled(values.begin(), values.end());
    const double least = *std::min_element(scaled.begin(), scaled.end());
    const bool whole =
        std::all_of(values.begin(), values.end(), [](const value& v) { return v.is_whole(); });
    std::vector<double> powers;
    for (double& x : scaled) {
      int exponent = 0;
      powers.push_back(std::frexp(x, &exponent) == 0.5 ? 1 : 0);
      if (least > 0 || (least == 0 && whole)) x = std::log2(least > 0 ? x : x + 1);
    }
    const double low = *std::min_element(scaled.begin(), scaled.end());
    const double span = *std::max_element(scaled.begin(), scaled.end()) - low;
    for (double& x : scaled) x = span > 0 ? (x - low) / span : 0;
    columns_.push_back({index, source::table, std::move(scaled)});
    const auto count = std::count(powers.begin(), powers.end(), 1.0);
    if (whole && count > 1 && count < std::ssize(powers))
      columns_.push_back({index, source::power_of_two, std::move(powers)});
  }

  std::vector<parameter> parameters_;
  std::vector<column> columns_;
};

}  // namespace pleach::detail
