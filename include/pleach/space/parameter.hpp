#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <pleach/core/random.hpp>
#include <pleach/core/result.hpp>
#include <pleach/core/value.hpp>
#include <string>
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

/// The real numbers from `min` to `max`. With `log`, equal ratios count as equal steps.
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
  parameter(std::string name, std::vector<value> values);
  parameter(std::string name, std::initializer_list<value> values);
  parameter(std::string name, integer_range r);
  parameter(std::string name, real_range r);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  /// Empty for a range.
  [[nodiscard]] const std::vector<value>& values() const noexcept { return values_; }
  [[nodiscard]] bool is_real() const noexcept { return form_ == form::reals && min_ < max_; }

  /// The number of values, unless it `is_real`.
  [[nodiscard]] double count() const;

  result<> validate() const;

  [[nodiscard]] double first() const noexcept { return form_ == form::reals ? min_ : 0; }

  [[nodiscard]] value at(double coordinate) const;

  /// None if the parameter cannot take `v`.
  [[nodiscard]] std::optional<double> coordinate_of(const value& v) const;

  /// Where a coordinate of a range lies between its ends, from 0 to 1.
  [[nodiscard]] double fraction(double coordinate) const;

  /// The coordinate that lies this part of the way from the first value to the last.
  [[nodiscard]] double part_way(double part) const {
    return form_ == form::list ? std::round(part * (count() - 1)) : from_fraction(part);
  }

  [[nodiscard]] double draw(random_source& random) const;

  /// Another coordinate: for a range, near this one at one of many scales.
  [[nodiscard]] double draw_near(double coordinate, random_source& random) const;

 private:
  enum class form : std::uint8_t { list, integers, reals };

  [[nodiscard]] double warp(double x) const { return log_ ? std::log(x) : x; }

  [[nodiscard]] double from_fraction(double f) const;

  [[nodiscard]] std::string list_problem() const;

  [[nodiscard]] std::string range_problem() const;

  std::string name_;
  std::vector<value> values_;
  form form_ = form::list;
  double min_ = 0;
  double max_ = 0;
  double step_ = 1;
  bool log_ = false;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/space/detail/parameter.ipp>
#endif
