#pragma once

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
      const std::string digits = detail::exact_text(real_);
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
