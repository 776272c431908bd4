// What a line of a log can be held to mean.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <pleach/detail/hash.hpp>
#include <pleach/detail/text.hpp>
#include <string_view>

namespace pleach::detail {

/// Equal for lines that differ only in words with digits or slashes: times, sizes, addresses and
/// paths. It is `start` if no other word is left.
inline std::uint64_t signature_of(std::string_view line, std::uint64_t start) {
  for (const std::string_view word : split(line, ' ')) {
    if (word.find_first_of("0123456789/") == std::string_view::npos) start = hash_text(word, start);
  }
  return start;
}

inline bool has_any(std::string_view line, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) {
    return line.find(part) != std::string_view::npos;
  });
}

/// Whether a line, in lower case, has a level below an error's. A program may warn of all sorts of
/// things that it then survives. The level is the first that is named before `marker_at`, as a
/// word or as glog's letter and date: "w0823".
inline bool is_routine(std::string_view line, std::size_t marker_at) {
  if (line.find("warning:") != std::string_view::npos) return true;
  constexpr std::array<std::string_view, 7> mild{"warning", "warn",   "info",  "debug",
                                                 "note",    "notice", "remark"};
  constexpr std::array<std::string_view, 3> grave{"error", "fatal", "critical"};
  const auto is_part = [](char c) { return is_name_part(c) || c == '/'; };
  for (std::string_view before = line.substr(0, marker_at); !before.empty();) {
    std::string_view word(before.begin(), std::find_if_not(before.begin(), before.end(), is_part));
    before.remove_prefix(std::max<std::size_t>(word.size(), 1));
    // A colour's code, such as "\x1b[33m", runs into the word that follows it.
    if (const auto m = word.find_first_not_of("0123456789");
        m > 0 && m < word.size() && word[m] == 'm')
      word.remove_prefix(m + 1);
    const bool dated = (word.size() == 5 || word.size() == 9) &&
                       std::all_of(word.begin() + 1, word.end(), is_digit);
    if (std::count(mild.begin(), mild.end(), word) > 0 ||
        (dated && (word[0] == 'w' || word[0] == 'i')))
      return true;
    if (std::count(grave.begin(), grave.end(), word) > 0) return false;
  }
  // SGLang's lines have no level, but say how they get round their trouble.
  return !has_any(line, {"error:"}) &&
         has_any(line, {"falling back", "fallback to", "to avoid out of", "ignore import"});
}

/// Whether a line, in lower case, says that something went wrong.
inline bool tells_of_an_error(std::string_view line) {
  return has_any(line, {"error", "fatal", "exception", "abort", "fail", "cannot", "undefined"});
}

}  // namespace pleach::detail
