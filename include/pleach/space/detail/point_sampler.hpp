// Valid points of a space that is too large to list, however tight its constraints.
#pragma once

#include <algorithm>
#include <optional>
#include <pleach/space/models/points.hpp>
#include <set>
#include <vector>

namespace pleach::detail {

/// Where most random points are valid, it draws at random. Elsewhere it walks through the valid
/// ones once, a parameter at a time, and then draws beside the points and values that it met.
class point_sampler {
 public:
  point_sampler() = default;

  explicit point_sampler(const space& s) {
    random_source random(0);
    int valid = 0;
    for (int i = 0; i < 200; ++i) valid += draw_point(s, random) ? 1 : 0;
    if (valid >= 10) return;
    if (const auto start = find_point(s)) walk(s, *start, random);
  }

  /// The coordinates of a parameter that valid points were seen to have, in order. Empty unless
  /// the constraints are tight.
  [[nodiscard]] std::span<const double> values_of(std::size_t index) const {
    return index < values_.size() ? std::span(values_[index]) : std::span<const double>{};
  }

  /// Each of these gives none if its draw breaks a constraint.
  std::optional<point> anywhere(const space& s, random_source& random) const {
    if (stock_.empty()) return draw_point(s, random);
    return near(s, stock_[random.below(stock_.size())], random);
  }

  std::optional<point> near(const space& s, point p, random_source& random) const {
    if (stock_.empty() || random.chance(0.2)) return draw_near(s, std::move(p), random);
    activate_all(s, p, random);
    do {
      const std::size_t i = random.below(p.size());
      const std::vector<double>& values = values_[i];
      if (values.empty()) continue;
      const auto here = std::lower_bound(values.begin(), values.end(), p[i]) - values.begin();
      const auto step = static_cast<std::ptrdiff_t>(random.below(2)) * 2 - 1;
      const auto beside = static_cast<std::size_t>(
          std::clamp<std::ptrdiff_t>(here + step, 0, std::ssize(values) - 1));
      p[i] = values[random.chance(0.5) ? beside : random.below(values.size())];
    } while (random.chance(0.5));
    return s.admit(p) ? std::optional(std::move(p)) : std::nullopt;
  }

 private:
  void walk(const space& s, point at, random_source& random) {
    constexpr std::size_t sweeps = 256;
    constexpr std::size_t sweeps_between_scans = 64;
    std::vector<std::set<double>> met(at.size());
    for (std::size_t sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t i = 0; i < at.size(); ++i) {
        const bool scan = sweep % sweeps_between_scans == 0;
        std::vector<point> line;
        for (const double x : to_try(s.parameters()[i], at[i], met[i], scan, random)) {
          point p = at;
          activate_all(s, p, random);
          p[i] = x;
          if (!s.admit(p) || p[i] == inactive) continue;
          met[i].insert(x);
          line.push_back(std::move(p));
        }
        if (!line.empty()) at = line[random.below(line.size())];
      }
      stock_.push_back(at);
    }
    for (const std::set<double>& values : met) values_.emplace_back(values.begin(), values.end());
  }

  /// A scan tries every value, where there are not too many, which finds such as the divisors of a
  /// number.
  static std::vector<double> to_try(const parameter& p, double now, const std::set<double>& met,
                                    bool scan, random_source& random) {
    constexpr double most_scanned = 1 << 16;
    std::vector<double> values;
    if (scan && !p.is_real()) {
      const auto count = static_cast<std::size_t>(std::min(p.count(), most_scanned));
      for (std::size_t i = 0; i < count; ++i) values.push_back(p.first() + static_cast<double>(i));
      return values;
    }
    for (int i = 0; i < 2; ++i) {
      values.push_back(p.draw(random));
      if (now != inactive) values.push_back(p.draw_near(now, random));
      if (met.empty()) continue;
      values.push_back(
          *std::next(met.begin(), static_cast<std::ptrdiff_t>(random.below(met.size()))));
    }
    return values;
  }

  std::vector<point> stock_;
  std::vector<std::vector<double>> values_;  ///< By parameter.
};

}  // namespace pleach::detail
