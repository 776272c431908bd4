#pragma once

#include <pleach/dispatch/dispatch_table.hpp>
#include <string>

namespace pleach {

/// A row for each shape, with its gain and its choice, and then the whole table's figures.
std::string dispatch_text(const dispatch_table& table);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/report/detail/dispatch_text.ipp>
#endif
