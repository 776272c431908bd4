#pragma once

#include <cstddef>
#include <pleach/core/names.hpp>
#include <string>
#include <string_view>

#include "tests/compatibility/support.hpp"

namespace compatibility {

/// Each value of `Enum` has the name that `expected` gives. Stored files hold these words.
template <class Enum>
void expect_words(std::string_view (*expected)(Enum)) {
  const std::size_t count = names_of(Enum{}).size();
  for (std::size_t i = 0; i < count; ++i) {
    const auto x = static_cast<Enum>(i);
    CHECK(std::string(pleach::name(x)) == std::string(expected(x)));
  }
}

}  // namespace compatibility
