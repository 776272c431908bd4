#pragma once

#include <cmath>
#include <cstdint>
#include <pleach/core/value.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/raise.hpp>
#include <pleach/detail/text.hpp>
#include <string>

namespace pleach {

PLEACH_DETAIL_INLINE std::string value::text() const {
  switch (type_) {
    case type::boolean: return integer_ != 0 ? "true" : "false";
    case type::integer:  // the sign of `real_` tells a large unsigned number from a negative one
      return real_ < 0 ? std::to_string(integer_)
                       : std::to_string(static_cast<std::uint64_t>(integer_));
    case type::real: {
      // A program that reads "1e+05" as an integer gets 1.
      const bool whole =
          std::abs(real_) >= 1 && std::abs(real_) < 1e15 && real_ == std::trunc(real_);
      const std::string digits =
          whole ? std::to_string(static_cast<std::int64_t>(real_)) : detail::exact_text(real_);
      return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + ".0" : digits;
    }
    case type::text: return text_;
    case type::none: break;
  }
  return "none";
}

PLEACH_DETAIL_INLINE void value::raise_no_number() const {
  detail::raise("the value " + detail::quote(text()) + " is not a number");
}

}  // namespace pleach
