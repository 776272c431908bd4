// The one place where pleach throws.
#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace pleach::detail {

/// For broken preconditions that cannot be returned, such as reading the value of a failed
/// `result`. Throws `std::logic_error`, or aborts in a build without exceptions.
[[noreturn]] inline void raise([[maybe_unused]] const std::string& message) {
#if defined(__cpp_exceptions)
  throw std::logic_error(std::string("pleach: ").append(message));
#else
  std::abort();
#endif
}

}  // namespace pleach::detail
