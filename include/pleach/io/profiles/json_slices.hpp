// The members of a JSON container as pieces of its text, for files that are too large to parse
// whole or that were never finished.
#pragma once

#include <cstddef>
#include <pleach/detail/text.hpp>
#include <string_view>
#include <vector>

namespace pleach::detail {

struct json_slice {
  std::string_view key{};  ///< Without its quotes, and not unescaped. Empty in a list.
  std::string_view text{};
  bool whole = true;  ///< False if the text ends inside it.
};

/// `container` begins with its opening bracket. Nothing is checked: parse the slices.
inline std::vector<json_slice> slices_of(std::string_view container) {
  std::vector<json_slice> slices;
  std::string_view key;
  std::size_t from = 1;
  const auto cut = [&](std::size_t to, bool whole) {
    const std::string_view text = trim(container.substr(from, to - from));
    if (!text.empty()) slices.push_back({.key = key, .text = text, .whole = whole});
    key = {};
    from = to + 1;
  };
  std::size_t depth = 1;
  bool in_string = false;
  for (std::size_t i = 1; i < container.size(); ++i) {
    const char c = container[i];
    if (in_string) {
      if (c == '\\') ++i;
      in_string = c != '"';
    } else if (c == '"') {
      in_string = true;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      if (--depth > 0) continue;
      cut(i, true);
      return slices;
    } else if (depth == 1 && c == ',') {
      cut(i, true);
    } else if (depth == 1 && c == ':') {
      const std::string_view quoted = trim(container.substr(from, i - from));
      key = quoted.size() < 2 ? quoted : quoted.substr(1, quoted.size() - 2);
      from = i + 1;
    }
  }
  if (!container.empty())
    cut(container.size(), depth == 1 && !in_string && trim(container).ends_with('}'));
  return slices;
}

}  // namespace pleach::detail
