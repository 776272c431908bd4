#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <pleach/detail/hash.hpp>
#include <pleach/detail/raise.hpp>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace pleach {

/// The value of one parameter: nothing, a boolean, an integer, a real number or a name.
/// Numbers compare as in Python, so 2 == 2.0 and true == 1.
class value {
 public:
  enum class type : std::uint8_t { none, boolean, integer, real, text };

  value() = default;
  value(std::string text) : type_(type::text), text_(std::move(text)) {}
  value(const char* text) : value(std::string(text)) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  value(Number number) : real_(static_cast<double>(number)) {
    if constexpr (std::floating_point<Number>) {
      type_ = type::real;
    } else {
      type_ = std::same_as<Number, bool> ? type::boolean : type::integer;
      integer_ = static_cast<std::int64_t>(number);
    }
  }

  [[nodiscard]] type held() const noexcept { return type_; }
  [[nodiscard]] bool is_none() const noexcept { return type_ == type::none; }
  [[nodiscard]] bool is_text() const noexcept { return type_ == type::text; }
  [[nodiscard]] bool is_number() const noexcept { return !is_none() && !is_text(); }
  [[nodiscard]] bool is_whole() const noexcept { return is_number() && type_ != type::real; }

  /// The number as a `Number`. Raises if this is no number.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  [[nodiscard]] Number as() const {
    if (!is_number()) raise_no_number();
    const bool by_bits = is_whole() && (std::integral<Number> || real_ < 0x1p63);
    return by_bits ? static_cast<Number>(integer_) : static_cast<Number>(real_);
  }

  /// Lets a constraint read `c["m"] * c["n"] <= 2048`.
  operator double() const { return as<double>(); }

  /// The value as a command line would take it. Real numbers read back exactly.
  [[nodiscard]] std::string text() const;

  /// Equal values have equal hashes.
  [[nodiscard]] std::uint64_t hash() const noexcept {
    if (is_text()) return detail::hash_text(text_);
    if (is_none()) return 1;
    if (is_beyond_reals()) return detail::mix(static_cast<std::uint64_t>(integer_));
    return real_ == 0 ? 2 : detail::mix(std::bit_cast<std::uint64_t>(real_));
  }

  friend bool operator==(const value& a, const value& b) noexcept {
    if (a.is_whole() && b.is_whole()) return a.integer_ == b.integer_;
    if (a.is_number() && b.is_number())
      return a.real_ == b.real_ && !a.is_beyond_reals() && !b.is_beyond_reals();
    return a.type_ == b.type_ && a.text_ == b.text_;
  }

  /// Without this overload `v == 4` would be ambiguous with the comparison of doubles.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  friend bool operator==(const value& a, Number b) {
    return a == value(b);
  }

 private:
  /// An integer that no `double` holds exactly, such as 2^53 + 1.
  [[nodiscard]] bool is_beyond_reals() const noexcept {
    const auto bits = static_cast<std::uint64_t>(integer_);
    const std::uint64_t size = real_ < 0 ? 0 - bits : bits;
    return size != 0 && 64 - std::countl_zero(size) - std::countr_zero(size) > 53;
  }

  [[noreturn]] void raise_no_number() const;

  type type_ = type::none;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/core/detail/value.ipp>
#endif
