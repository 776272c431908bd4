// Small text helpers for the folders that may not use fmt. None depends on the locale.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

inline void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

/// The shortest text that reads back as `x`.
inline std::string exact_text(double x) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), x).ptr};
}

/// `x` with `digits` significant digits, for messages.
inline std::string short_text(double x, int digits = 3) {
  std::array<char, 32> buffer{};
  char* const end = buffer.data() + buffer.size();
  return {buffer.data(),
          std::to_chars(buffer.data(), end, x, std::chars_format::general, digits).ptr};
}

/// "2.31x", or "12.5x".
inline std::string factor_text(double x) {
  std::array<char, 320> buffer{};  // the largest double has 309 digits
  char* const end = buffer.data() + buffer.size();
  char* const stop =
      std::to_chars(buffer.data(), end, x, std::chars_format::fixed, x < 10 ? 2 : 1).ptr;
  return std::string(buffer.data(), stop) + "x";
}

inline std::string hex_text(std::uint64_t x) {
  std::string text(16, '0');
  for (auto at = text.rbegin(); at != text.rend(); ++at, x >>= 4U) {
    *at = std::string_view("0123456789abcdef")[x & 15U];
  }
  return text;
}

constexpr bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }
constexpr char lower(char c) noexcept {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
constexpr bool is_word(char c) noexcept {
  return is_digit(c) || c == '_' || (lower(c) >= 'a' && lower(c) <= 'z');
}

/// Of a parameter or a placeholder.
constexpr bool is_name_part(char c) noexcept {
  return is_word(c) || c == '-' || c == '.' || static_cast<unsigned char>(c) >= 0x80;
}

inline std::string lower(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = lower(c);
  return out;
}

constexpr std::string_view trim(std::string_view text) noexcept {
  const auto first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

/// The pieces between separators; empty pieces count.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t from = 0; from <= text.size();) {
    const auto to = std::min(text.find(separator, from), text.size());
    pieces.push_back(text.substr(from, to - from));
    from = to + 1;
  }
  return pieces;
}

/// Each with its line break, which only the last may lack.
inline std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

template <class Range>
std::string join(const Range& pieces, std::string_view separator) {
  std::string out;
  bool first = true;
  for (const auto& piece : pieces) {
    if (!first) out += separator;
    out += piece;
    first = false;
  }
  return out;
}

/// Equality; or, if `pattern` has a `*` for any text, a match in any letter case.
inline bool matches(std::string_view pattern, std::string_view text) {
  if (pattern.find('*') == std::string_view::npos) return pattern == text;
  const std::string wanted = lower(pattern);
  const std::string whole = lower(text);
  const std::vector<std::string_view> pieces = split(wanted, '*');
  if (!whole.starts_with(pieces.front()) || !whole.ends_with(pieces.back())) return false;
  std::size_t at = 0;
  for (const std::string_view piece : pieces) {
    at = whole.find(piece, at);
    if (at == std::string::npos) return false;
    at += piece.size();
  }
  return true;
}

/// At most `limit` bytes of `text`, cut between characters and marked with "..." where it is cut.
inline std::string clip(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  while (limit > 0 && (static_cast<unsigned char>(text[limit]) & 0xc0U) == 0x80U) --limit;
  return std::string(text.substr(0, limit)) + "...";
}

/// The number of UTF-8 characters.
inline std::size_t text_width(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), [](char c) {
    return (static_cast<unsigned char>(c) & 0xc0U) != 0x80;
  }));
}

/// "1 line", "2 lines".
inline std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

/// Users' text inside a message.
inline std::string quote(std::string_view text) { return "'" + clip(text, 80) + "'"; }

/// The whole of `text` as a number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number number{};
  const auto [stop, code] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (code != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Whether `text` is a whole number that no 64 bits hold, such as a mask of 96 processors.
inline bool is_long_integer(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  return !digits.empty() && std::all_of(digits.begin(), digits.end(), is_digit) &&
         !parse_number<std::int64_t>(text) && !parse_number<std::uint64_t>(text);
}

}  // namespace pleach::detail
