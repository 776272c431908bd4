// Text for a terminal.
#pragma once

#include <cstddef>
#include <pleach/core/estimate.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {
namespace detail {

/// Users' text on one line, with nothing in it that a terminal would obey.
std::string printable(std::string_view text);

/// At most `limit` bytes of `text`, cut between characters, and "..." if there was more.
std::string shortened(std::string_view text, std::size_t limit);

/// Rows of cells in aligned columns, each line set in by two spaces. Cells are made `printable`.
std::string text_table(std::vector<std::vector<std::string>> rows);

}  // namespace detail

/// "2.31x (2.25x to 2.37x)", or "2.31x" if it has no interval.
std::string speedup_text(const estimate& e);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/core/detail/text.ipp>
#endif
