// Python's operators on parameter values.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <pleach/core/result.hpp>
#include <pleach/core/value.hpp>
#include <pleach/detail/finite.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

/// The one error that depends on the numbers and not on their types.
inline constexpr std::string_view no_number = "the result is not a finite number";

inline bool truthy(const value& v) {
  return v.is_text() ? !v.text().empty() : v.is_number() && v != 0;
}

inline error type_error(std::string_view op, const value& a, const value& b) {
  return {quote(op) + " does not apply to " + quote(a.text()) + " and " + quote(b.text())};
}

inline result<value> real_arithmetic(std::string_view op, double x, double y) {
  if (y == 0 && (op == "/" || op == "//" || op == "%")) return error{std::string(no_number)};
  double r = 0;
  if (op == "+") r = x + y;
  if (op == "-") r = x - y;
  if (op == "*") r = x * y;
  if (op == "/") r = x / y;
  if (op == "**") r = std::pow(x, y);
  if (op == "%" || op == "//") {
    r = std::fmod(x, y);
    if (r != 0 && (r < 0) != (y < 0)) r += y;  // the remainder takes the divisor's sign
    if (op == "//") r = std::round((x - r) / y);
  }
  if (!is_finite(r)) return error{std::string(no_number)};
  return value(r);
}

/// `x op y` for a result that is known to fit.
inline std::int64_t whole_arithmetic(std::string_view op, std::int64_t x, std::int64_t y) {
  if (op == "+") return x + y;
  if (op == "-") return x - y;
  if (op == "*") return x * y;
  if (op == "**") {
    std::int64_t power = 1;
    // Only 0, 1 and -1 have powers beyond the 62nd that fit, and those repeat in twos.
    for (std::int64_t left = y > 64 ? 64 + y % 2 : y; left > 0; --left) power *= x;
    return power;
  }
  const bool adjust = x % y != 0 && (x < 0) != (y < 0);
  return op == "%" ? x % y + (adjust ? y : 0) : x / y - (adjust ? 1 : 0);
}

/// Integers stay exact up to 2^62, and go on as real numbers beyond that.
inline result<value> arithmetic(std::string_view op, const value& a, const value& b) {
  if (!a.is_number() || !b.is_number()) return type_error(op, a, b);
  const bool whole = a.is_whole() && b.is_whole();
  const bool shifts = op == "<<" || op == ">>";
  if (shifts || op == "&" || op == "|" || op == "^") {
    if (!whole) return type_error(op, a, b);
    const auto x = a.as<std::int64_t>();
    const auto y = b.as<std::int64_t>();
    if (!shifts) return value(op == "&" ? x & y : op == "|" ? x | y : x ^ y);
    if (y < 0 || y > 62) return error{std::string(no_number)};
    return arithmetic(op == "<<" ? "*" : "//", a, std::int64_t{1} << y);
  }
  auto real = real_arithmetic(op, a, b);
  if (!real || !whole || op == "/" || (op == "**" && b.as<double>() < 0) ||
      std::max(std::abs(real->as<double>()), std::abs(a.as<double>())) > 0x1p62 ||
      b.as<double>() >= 0x1p63) {
    return real;
  }
  return value(whole_arithmetic(op, a.as<std::int64_t>(), b.as<std::int64_t>()));
}

inline result<bool> comparison(std::string_view op, const value& a, const value& b) {
  if (op == "==") return a == b;
  if (op == "!=") return a != b;
  if (a.is_none() || b.is_none() || a.is_text() != b.is_text()) return type_error(op, a, b);
  if (a == b) return op == "<=" || op == ">=";
  if (a.is_text()) return (a.text() < b.text()) == (op[0] == '<');
  // Neighbours beyond 2^53 are one `double`.
  const bool less = a.as<double>() == b.as<double>() && a.is_whole() && b.is_whole()
                        ? a.as<std::uint64_t>() < b.as<std::uint64_t>()
                        : a.as<double>() < b.as<double>();
  return less == (op[0] == '<');
}

}  // namespace pleach::detail
