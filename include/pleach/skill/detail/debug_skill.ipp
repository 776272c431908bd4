#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/skill/detail/debug_skill.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace pleach {

PLEACH_DETAIL_INLINE bool detail::debug_skill::matches(std::string_view symptom) const {
  return std::any_of(symptoms.begin(), symptoms.end(), [&](const std::string& p) {
    return detail::matches(p, symptom.substr(0, symptom.find('\n')));
  });
}

namespace detail {

PLEACH_DETAIL_INLINE result<source_files> apply_remedy(source_files files,
                                                       std::string_view remedy) {
  const auto parts = split(trim(remedy), '\n');
  if (parts.size() != 3 || !parts[0].starts_with("in ") || !parts[1].starts_with("line ") ||
      !parts[2].starts_with("becomes "))
    return apply_patch(files, remedy);
  const auto file = files.find(std::string(trim(parts[0].substr(3))));
  if (file == files.end()) return error{"its file is not there"};
  std::string text;
  for (const std::string_view line : lines_of(file->second)) {
    const bool meant = matches(trim(parts[1].substr(5)), trim(line));
    text += meant ? fmt::format("{}{}\n", line.substr(0, line.find_first_not_of(' ')),
                                trim(parts[2].substr(8)))
                  : std::string(line);
  }
  if (std::exchange(file->second, text) == text) return error{"it changes nothing"};
  return files;
}

PLEACH_DETAIL_INLINE std::string symptom_pattern(std::string_view symptom) {
  std::string pattern = "*";
  for (const std::string_view word : split(symptom.substr(0, symptom.find('\n')), ' ')) {
    const bool varies = word.find_first_of("0123456789") != std::string_view::npos;
    if (!varies) pattern += std::string(word) + " ";
    if (varies && !pattern.ends_with('*')) pattern += '*';
  }
  if (pattern.ends_with(' ')) pattern.back() = '*';
  return pattern;
}

}  // namespace detail
}  // namespace pleach
