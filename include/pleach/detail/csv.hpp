#pragma once

#include <optional>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

/// A leading apostrophe keeps a spreadsheet from running users' text as a formula. Some
/// spreadsheets trim a cell first, so leading white space gets one too.
inline std::string csv_text(std::string_view text) {
  if (text.empty()) return "";
  const bool risky = static_cast<unsigned char>(text[0]) <= ' ' ||
                     std::string_view("=+-@").find(text[0]) != std::string_view::npos;
  std::string out = risky ? "\"'" : "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c == '\0' ? ' ' : c);
  return out + '"';
}

inline std::string csv_number(std::optional<double> x) { return x ? exact_text(*x) : ""; }

}  // namespace pleach::detail
