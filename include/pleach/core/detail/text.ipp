#pragma once

#include <algorithm>
#include <cstddef>
#include <pleach/core/text.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::string detail::printable(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<unsigned char>(text[i]);
    const bool c1 =
        c == 0xc2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xa0;
    if (c1) ++i;
    out += c < 0x20 || c == 0x7f || c1 ? ' ' : text[i];
  }
  return out;
}

PLEACH_DETAIL_INLINE std::string detail::shortened(std::string_view text, std::size_t limit) {
  return detail::clip(text, limit);
}

PLEACH_DETAIL_INLINE std::string detail::text_table(std::vector<std::vector<std::string>> rows) {
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) {
      row[c] = detail::printable(row[c]);
      widths[c] = std::max(widths[c], detail::text_width(row[c]));
    }
  }
  std::string out;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c)
      line += "  " + row[c] + std::string(widths[c] - detail::text_width(row[c]), ' ');
    out += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return out;
}

PLEACH_DETAIL_INLINE std::string speedup_text(const estimate& e) {
  if (!e.low || !e.high) return detail::factor_text(e.value);
  return detail::factor_text(e.value) + " (" + detail::factor_text(*e.low) + " to " +
         detail::factor_text(*e.high) + ")";
}

}  // namespace pleach
