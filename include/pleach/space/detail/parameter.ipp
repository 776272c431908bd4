#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/detail/finite.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/space/parameter.hpp>
#include <string>
#include <unordered_set>

namespace pleach {

PLEACH_DETAIL_INLINE parameter::parameter(std::string name, std::vector<value> values)
    : name_(std::move(name)), values_(std::move(values)) {}

PLEACH_DETAIL_INLINE parameter::parameter(std::string name, std::initializer_list<value> values)
    : name_(std::move(name)), values_(values) {}

PLEACH_DETAIL_INLINE parameter::parameter(std::string name, integer_range r)
    : name_(std::move(name)),
      form_(form::integers),
      min_(static_cast<double>(r.min)),
      max_(static_cast<double>(r.max)),
      step_(static_cast<double>(r.step)),
      log_(r.log) {}

PLEACH_DETAIL_INLINE parameter::parameter(std::string name, real_range r)
    : name_(std::move(name)), form_(form::reals), min_(r.min), max_(r.max), log_(r.log) {}

PLEACH_DETAIL_INLINE double parameter::count() const {
  return form_ == form::list ? static_cast<double>(values_.size())
                             : std::floor((max_ - min_) / step_) + 1;
}

PLEACH_DETAIL_INLINE result<> parameter::validate() const {
  if (name_.empty()) return error{"a parameter has no name"};
  const std::string problem = form_ == form::list ? list_problem() : range_problem();
  if (problem.empty()) return {};
  return error{"parameter " + detail::quote(name_) + ": " + problem};
}

PLEACH_DETAIL_INLINE value parameter::at(double coordinate) const {
  if (form_ == form::list) return values_[static_cast<std::size_t>(coordinate)];
  if (form_ == form::reals) return coordinate;
  return static_cast<std::int64_t>(min_ + coordinate * step_);
}

PLEACH_DETAIL_INLINE std::optional<double> parameter::coordinate_of(const value& v) const {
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

PLEACH_DETAIL_INLINE double parameter::fraction(double coordinate) const {
  const double span = warp(max_) - warp(min_);
  return span > 0 ? (warp(at(coordinate)) - warp(min_)) / span : 0;
}

PLEACH_DETAIL_INLINE double parameter::draw(random_source& random) const {
  if (is_real() || log_) return from_fraction(random.uniform());
  return first() + static_cast<double>(random.below(static_cast<std::uint64_t>(count())));
}

PLEACH_DETAIL_INLINE double parameter::draw_near(double coordinate, random_source& random) const {
  if (form_ == form::list && random.chance(0.5)) return draw(random);
  if (form_ != form::list) {
    const double reach = 0.3 * std::pow(0.01, random.uniform());
    const double moved = from_fraction(fraction(coordinate) + reach * random.normal());
    if (moved != coordinate || form_ == form::reals) return moved;
  }
  return std::clamp(coordinate + (random.chance(0.5) ? 1 : -1), 0.0, count() - 1);
}

PLEACH_DETAIL_INLINE double parameter::from_fraction(double f) const {
  const double warped = warp(min_) + f * (warp(max_) - warp(min_));
  const double x = log_ ? std::exp(warped) : warped;
  if (form_ == form::integers) return std::clamp(std::round((x - min_) / step_), 0.0, count() - 1);
  // A round number reads better in a command line, and no benchmark resolves a millionth.
  const double grain = std::floor(std::log10(log_ ? std::clamp(x, min_, max_) : max_ - min_)) - 5;
  const double per_unit = std::pow(10.0, std::clamp(-grain, 0.0, 300.0));
  return std::clamp(std::round(x * per_unit) / per_unit, min_, max_);
}

PLEACH_DETAIL_INLINE std::string parameter::list_problem() const {
  if (values_.empty()) return "it has no values";
  std::unordered_set<std::uint64_t> seen;
  for (const value& v : values_) {
    if (v.is_number() && !detail::is_finite(v)) return "its values must be finite";
    if (!seen.insert(v.hash()).second)
      return "the value " + detail::quote(v.text()) + " is listed twice";
  }
  return {};
}

PLEACH_DETAIL_INLINE std::string parameter::range_problem() const {
  if (!detail::is_finite(max_ - min_)) return "min and max must be finite";
  if (min_ > max_) return "min is above max";
  if (step_ < 1) return "step must be at least 1";
  if (log_ && min_ <= 0) return "a logarithmic range needs a positive min";
  if (form_ == form::integers && std::max(-min_, max_) > 0x1p52)
    return "min and max must be within 2^52 of 0";
  return {};
}

}  // namespace pleach
