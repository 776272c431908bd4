#pragma once

#include <pleach/core/configuration.hpp>

namespace pleach {

/// The sizes of one problem, and how much its time counts.
struct weighted_shape {
  configuration sizes{};  ///< Such as m, n and k. A name, such as a layout's, may be among them.
  double weight = 1;      ///< Such as the number of calls.
};

}  // namespace pleach
