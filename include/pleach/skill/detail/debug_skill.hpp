#pragma once

#include <pleach/agent/edits/patch.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// A known fault: how it shows, and what may mend it.
struct debug_skill {
  std::string name{};  ///< Lower-case letters, digits and hyphens.
  std::string description{};
  std::vector<std::string> symptoms{};  ///< Patterns with `*`. With none, it is only for reading.
  /// Each is tried once, in order. It is a patch; or three lines "in PATH", "line PATTERN" and
  /// "becomes TEXT", for a line whose wrong form is not known.
  std::vector<std::string> remedies{};

  [[nodiscard]] bool matches(std::string_view symptom) const;
};

result<source_files> apply_remedy(source_files files, std::string_view remedy);

/// The symptom's first line with its numbers left open, since they differ from model to model.
std::string symptom_pattern(std::string_view symptom);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/skill/detail/debug_skill.ipp>
#endif
