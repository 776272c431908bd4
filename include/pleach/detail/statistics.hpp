// Order statistics, and the normal and Student distributions.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <queue>
#include <utility>
#include <vector>

namespace pleach::detail {

/// `values` must not be empty.
inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The median of a growing list, in logarithmic time for each value.
class running_median {
 public:
  void add(double x) {
    lower_.push(x);
    upper_.push(-lower_.top());
    lower_.pop();
    if (upper_.size() <= lower_.size()) return;
    lower_.push(-upper_.top());
    upper_.pop();
  }
  [[nodiscard]] std::size_t count() const { return lower_.size() + upper_.size(); }
  /// There must be a value.
  [[nodiscard]] double get() const {
    return lower_.size() > upper_.size() ? lower_.top() : (lower_.top() - upper_.top()) / 2;
  }

 private:
  std::priority_queue<double> lower_;
  std::priority_queue<double> upper_;  ///< Negated, so that the least is on top.
};

/// Mean and variance in one pass, by Welford's update.
struct moments {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void add(double x) noexcept {
    const double step = x - mean;
    count += 1;
    mean += step / count;
    squares += step * (x - mean);
  }
  [[nodiscard]] double variance() const noexcept { return count > 1 ? squares / (count - 1) : 0; }
};

inline double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

inline double normal_pdf(double z) {
  return std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

/// P(T > t) for Student's distribution, by its finite series in cos(atan(t / sqrt(freedom))).
/// Exact to about 1e-15 in absolute terms, for `freedom` from 1 to 2,000; beyond that the
/// distribution hardly changes, and 2,000 is used.
inline double student_tail(double t, std::size_t freedom) {
  freedom = std::min<std::size_t>(freedom, 2000);
  const double angle = std::atan(t / std::sqrt(static_cast<double>(freedom)));
  const double cosine = std::cos(angle);
  const bool odd = freedom % 2 == 1;
  double term = odd ? cosine : 1;
  double sum = 0;
  for (std::size_t k = odd ? 3 : 2; k <= freedom; k += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(k - 1) / static_cast<double>(k);
  }
  const double series = std::sin(angle) * sum;
  return (1 - (odd ? (angle + series) * 2 / std::numbers::pi : series)) / 2;
}

/// The t with P(T > t) = `tail`, for a tail in (0, 0.5].
inline double student_quantile(double tail, std::size_t freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;  // bisect the angle, so that the range is bounded
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (student_tail(std::tan(middle), freedom) > tail ? low : high) = middle;
  }
  return std::tan(low);
}

/// `values` less those more than six robust standard deviations from their median. Fewer than six
/// values give no usable deviation, and stay as they are. So do all if over a quarter are that
/// far out, since those are then no accidents.
inline std::vector<double> without_outliers(std::vector<double> values) {
  if (values.size() < 6) return values;
  const double centre = median(values);
  std::vector<double> distances = values;
  for (double& d : distances) d = std::abs(d - centre);
  // The MAD of under ten values is often small by luck, and a test would then pass too easily.
  const double caution = std::max(1.0, std::pow(10 / static_cast<double>(values.size()), 2));
  const double limit = 6 * caution * 1.4826 * median(distances);  // a normal deviation, six times
  const auto is_far = [&](double x) { return std::abs(x - centre) > std::max(limit, 1e-9); };
  const auto far = static_cast<std::size_t>(std::count_if(values.begin(), values.end(), is_far));
  if (4 * far <= values.size()) std::erase_if(values, is_far);
  return values;
}

/// A centre that outliers cannot carry away, with its standard error.
struct location {
  double centre = 0;
  double error = 0;
  std::size_t freedom = 0;  ///< 0 when the values give no error
};

/// Drops gross outliers, trims a tenth of the rest at each end, and gives their mean with Tukey
/// and McLaughlin's standard error.
inline location trimmed_mean(std::vector<double> values) {
  if (values.empty()) return {};
  values = without_outliers(std::move(values));
  std::sort(values.begin(), values.end());
  const std::size_t n = values.size();
  const std::size_t cut = n / 10;
  moments kept;
  moments clamped;
  for (std::size_t i = 0; i < n; ++i) {
    if (i >= cut && i < n - cut) kept.add(values[i]);
    clamped.add(values[std::clamp(i, cut, n - cut - 1)]);
  }
  if (kept.count < 2) return {.centre = kept.mean};
  return {.centre = kept.mean,
          .error = std::sqrt(clamped.squares / (kept.count * (kept.count - 1))),
          .freedom = n - 2 * cut - 1};
}

}  // namespace pleach::detail
