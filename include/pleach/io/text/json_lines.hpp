// Reading JSON Lines. What a damaged line means is left to the owner of each format.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <istream>
#include <limits>
#include <pleach/io/text/file.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

struct json_line {
  std::size_t number;     ///< From 1.
  std::string_view text;  ///< Without its line break.
  bool lacks_newline;     ///< Only the last line can.
  result<json> record;

  [[nodiscard]] bool blank() const { return trim(text).empty(); }

  /// Its writer was stopped, or is still at it.
  [[nodiscard]] bool torn() const { return lacks_newline && !record; }
};

struct json_lines_options {
  std::size_t max_line_mb = std::numeric_limits<std::size_t>::max() >> 20U;  ///< No limit.
  bool non_finite = false;  ///< Read a bare NaN or Infinity as a string.
};

/// Like getline, but it stops once the line is over the limit.
inline bool next_line(std::istream& in, std::string& line, std::size_t max_bytes) {
  line.clear();
  std::array<char, 4096> piece{};
  while (line.size() <= max_bytes) {
    in.getline(piece.data(), piece.size());
    line.append(piece.data(), static_cast<std::size_t>(in.gcount()) - (in.good() ? 1 : 0));
    if (in.good() || in.eof() || in.bad()) break;
    in.clear();
  }
  return !in.bad() && (!in.eof() || !line.empty());
}

/// Calls `take(json_line)`, which returns a `result<>`, for every line, even a blank or damaged
/// one. The first error ends the reading, and is returned with the number of its line.
template <class Take>
result<> each_json_line(std::istream& in, Take take, json_lines_options options = {}) {
  const std::size_t max_bytes = options.max_line_mb << 20U;
  std::string text;
  for (std::size_t number = 1; next_line(in, text, max_bytes); ++number) {
    const auto place = [&] { return fmt::format("line {}", number); };
    if (text.size() > max_bytes)
      return error{fmt::format("it is longer than {} MiB", options.max_line_mb)}.at(place());
    const json_line line{
        .number = number,
        .text = text,
        .lacks_newline = in.eof(),
        .record = options.non_finite ? parse_json(quote_non_finite(text)) : parse_json(text)};
    if (const result<> taken = take(line); !taken) return taken.error().at(place());
  }
  if (in.bad()) return error{system_message()};
  return {};
}

}  // namespace pleach::detail
