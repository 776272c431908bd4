#pragma once

#include <pleach/study/design.hpp>

namespace pleach::detail {

void describe(const auto& visit, evaluation& x) {
  visit("rung", x.rung);
  visit("speedup", x.speedup);
  visit("origin", x.origin);
}

}  // namespace pleach::detail
