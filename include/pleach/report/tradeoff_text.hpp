#pragma once

#include <pleach/tradeoff/tradeoff_result.hpp>
#include <string>

namespace pleach {

/// A table, with a row for each point.
std::string tradeoff_text(const tradeoff& t);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/report/detail/tradeoff_text.ipp>
#endif
