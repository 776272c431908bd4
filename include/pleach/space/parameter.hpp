#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <pleach/core/random.hpp>
#include <pleach/core/result.hpp>
#include <pleach/core/value.hpp>
#include <pleach/detail/finite.hpp>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach {

/// min, min + step, ... up to max. `log` says that ratios matter more than differences.
struct integer_range {
  std::int64_t min = 0;
  std::int64_t max = 0;
  std::int64_t step = 1;
  bool log = false;
};

struct real_range {
  double min = 0;
  double max = 0;
  bool log = false;
};

/// A name and the values that it may take.
///
/// The search moves on *coordinates*: a position among the values, or a real parameter's value.
class parameter {
 public:
  parameter(std::string name, std::vector<value> values)
      : name_(std::move(name)), values_(std::move(values)) {}
  parameter(std::string name, std::initializer_list<value> values)
      : name_(std::move(name)), values_(values) {}
  parameter(std::string name, integer_range r)
      : name_(std::move(name)),
        form_(form::integers),
        min_(static_cast<double>(r.min)),
        max_(static_cast<double>(r.max)),
        step_(static_cast<double>(r.step)),
        log_(r.log) {}
  parameter(std::string name, real_range r)
      : name_(std::move(name)), form_(form::reals), min_(r.min), max_(r.max), log_(r.log) {}

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  /// Empty for a range.
  [[nodiscard]] const std::vector<value>& values() const noexcept { return values_; }
  [[nodiscard]] bool is_real() const noexcept { return form_ == form::reals && min_ < max_; }

  /// The number of values, unless it `is_real`.
  [[nodiscard]] double count() const {
    return form_ == form::list ? static_cast<double>(values_.size())
                               : std::floor((max_ - min_) / step_) + 1;
  }

  result<> validate() const {
    if (name_.empty()) return error{"a parameter has no name"};
    const std::string problem = form_ == form::list ? list_problem() : range_problem();
    if (problem.empty()) return {};
    return error{"parameter " + detail::quote(name_) + ": " + problem};
  }

  [[nodiscard]] double first() const noexcept { return form_ == form::reals ? min_ : 0; }

  [[nodiscard]] value at(double coordinate) const {
    if (form_ == form::list) return values_[static_cast<std::size_t>(coordinate)];
    if (form_ == form::reals) return coordinate;
    return static_cast<std::int64_t>(min_ + coordinate * step_);
  }

  /// None if the parameter cannot take `v`.
  [[nodiscard]] std::optional<double> coordinate_of(const value& v) const {
    if (form_ == form::list) {
      const auto found = std::find(values_.begin(), values_.end(), v);
      if (found == values_.end()) return std::nullopt;
      return static_cast<double>(found - values_.begin());
    }
    if (!v.is_number() || !(v.as<double>() >= min_ && v.as<double>() <= max_)) return std::nullopt;
    if (form_ == form::reals) return v.as<double>();
    const double steps = (v.as<double>() - min_) / step_;
    return steps == std::floor(steps) ? std::optional(steps) : std::nullopt;
  }

  /// Where a coordinate of a range lies between its ends, from 0 to 1.
  [[nodiscard]] double fraction(double coordinate) const {
    const double span = warp(max_) - warp(min_);
    return span > 0 ? (warp(at(coordinate)) - warp(min_)) / span : 0;
  }

  /// The coordinate that lies this part of the way from the first value to the last.
  [[nodiscard]] double part_way(double part) const {
    return form_ == form::list ? std::round(part * (count() - 1)) : from_fraction(part);
  }

  [[nodiscard]] double draw(random_source& random) const {
    if (is_real() || log_) return from_fraction(random.uniform());
    return first() + static_cast<double>(random.below(static_cast<std::uint64_t>(count())));
  }

  /// Another coordinate: for a range, near this one at one of many scales.
  [[nodiscard]] double draw_near(double coordinate, random_source& random) const {
    if (form_ == form::list && random.chance(0.5)) return draw(random);
    if (form_ != form::list) {
      const double reach = 0.3 * std::pow(0.01, random.uniform());
      const double moved = from_fraction(fraction(coordinate) + reach * random.normal());
      if (moved != coordinate || form_ == form::reals) return moved;
    }
    return std::clamp(coordinate + (random.chance(0.5) ? 1 : -1), 0.0, count() - 1);
  }

 private:
  enum class form : std::uint8_t { list, integers, reals };

  [[nodiscard]] double warp(double x) const { return log_ ? std::log(x) : x; }

  [[nodiscard]] double from_fraction(double f) const {
    const double warped = warp(min_) + f * (warp(max_) - warp(min_));
    const double x = log_ ? std::exp(warped) : warped;
    if (form_ == form::integers)
      return std::clamp(std::round((x - min_) / step_), 0.0, count() - 1);
    // A round number reads better in a command line, and no benchmark resolves a millionth.
    const double grain = std::floor(std::log10(log_ ? std::clamp(x, min_, max_) : max_ - min_)) - 5;
    const double per_unit = std::pow(10.0, std::clamp(-grain, 0.0, 300.0));
    return std::clamp(std::round(x * per_unit) / per_unit, min_, max_);
  }

  [[nodiscard]] std::string list_problem() const {
    if (values_.empty()) return "it has no values";
    std::unordered_set<std::uint64_t> seen;
    for (const value& v : values_) {
      if (v.is_number() && !detail::is_finite(v)) return "its values must be finite";
      if (!seen.insert(v.hash()).second)
        return "the value " + detail::quote(v.text()) + " is listed twice";
    }
    return {};
  }

  [[nodiscard]] std::string range_problem() const {
    if (!detail::is_finite(max_ - min_)) return "min and max must be finite";
    if (min_ > max_) return "min is above max";
    if (step_ < 1) return "step must be at least 1";
    if (log_ && min_ <= 0) return "a logarithmic range needs a positive min";
    if (form_ == form::integers && std::max(-min_, max_) > 0x1p52)
      return "min and max must be within 2^52 of 0";
    return {};
  }

  std::string name_;
  std::vector<value> values_;
  form form_ = form::list;
  double min_ = 0;
  double max_ = 0;
  double step_ = 1;
  bool log_ = false;
};

}  // namespace pleach
