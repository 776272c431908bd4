// Numbers as spreadsheets write them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <pleach/core/result.hpp>
#include <pleach/detail/finite.hpp>
#include <pleach/detail/text.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

/// Whether `mark` splits the digits as thousands: 1,234,567 but not 0,123 or 12,34.
inline bool groups_thousands(std::string_view digits, char mark) {
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  const auto groups = split(digits, mark);
  const auto is_group = [](std::string_view g) {
    return g.size() == 3 && std::all_of(g.begin(), g.end(), is_digit);
  };
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(), is_group);
}

/// `cell` as a number, given its decimal mark, '.' or ','. Takes thousands marks, percentages, the
/// Unicode minus and an accountant's brackets.
inline std::optional<double> number_with_mark(std::string_view cell, char decimal) {
  if (const auto plain = decimal == '.' ? parse_number<double>(cell) : std::nullopt) return plain;
  std::string text(cell);
  replace_all(text, "\u2212", "-");
  for (const char* space : {"\u00a0", "\u202f", "\u2009"}) replace_all(text, space, " ");
  if (text.size() > 2 && text.front() == '(' && text.back() == ')')
    text = "-" + text.substr(1, text.size() - 2);
  const bool percent = text.ends_with('%');
  if (percent) text = std::string(trim(std::string_view(text).substr(0, text.size() - 1)));

  const std::string whole = text.substr(0, text.find(decimal));
  const char other = decimal == '.' ? ',' : '.';
  for (const char mark : {other, ' ', '\''}) {
    if (groups_thousands(whole, mark) && text.find(mark, whole.size()) == std::string::npos)
      std::erase(text, mark);
  }
  if (text.find(other) != std::string::npos) return std::nullopt;
  std::replace(text.begin(), text.end(), ',', '.');
  const auto number = parse_number<double>(text);
  return number && percent ? std::optional(*number / 100) : number;
}

/// What a table's cells show about its decimal mark.
class decimal_evidence {
 public:
  /// Semicolons are what spreadsheets write where the comma is the decimal mark.
  void see_separator(char separator) noexcept { doubts_dots_ = separator == ';'; }

  void see(std::string_view cell) {
    if (cell.find_first_of(".,") == std::string_view::npos) return;
    if (dot_ && cell.find(',') == std::string_view::npos) return;  // the common case has no news
    const bool by_dot = number_with_mark(cell, '.').has_value();
    if (by_dot != number_with_mark(cell, ',').has_value()) (by_dot ? dot_ : comma_) = true;
  }

  /// A cell that reads both ways, such as 1,234, goes by the others. With no help from them, a dot
  /// is a decimal point unless semicolons separate the cells, and a comma is an error.
  result<double> read(std::string_view cell) const {
    const auto by_dot = number_with_mark(cell, '.');
    const bool has_comma = cell.find(',') != std::string_view::npos;
    const auto by_comma =
        comma_ || has_comma || (doubts_dots_ && !dot_) ? number_with_mark(cell, ',') : std::nullopt;
    const auto number = by_comma && (!by_dot || !dot_) ? by_comma : by_dot;
    if (!number)
      return error{cell.empty() ? "the cell is empty" : quote(cell) + " is not a number"};
    if (!is_finite(*number)) return error{quote(cell) + " is not a finite number"};
    if (by_dot && by_comma && *by_dot != *by_comma && dot_ == comma_) {
      return error{quote(cell) + " could be " + exact_text(*by_dot) + " or " +
                   exact_text(*by_comma) +
                   "; write numbers with a decimal point and no thousands marks"};
    }
    return *number;
  }

  /// The same in a column of counts or whole nanoseconds, where 30,500 can only be thousands.
  result<double> read_whole(std::string_view cell) const {
    const auto whole = !comma_ && groups_thousands(cell, ',') ? number_with_mark(cell, '.')
                       : !dot_ && groups_thousands(cell, '.') ? number_with_mark(cell, ',')
                                                              : std::nullopt;
    return whole ? result<double>(*whole) : read(cell);
  }

 private:
  bool dot_ = false;
  bool comma_ = false;
  bool doubts_dots_ = false;
};

}  // namespace pleach::detail
