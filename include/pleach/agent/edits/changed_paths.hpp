#pragma once

#include <pleach/agent/model.hpp>
#include <set>
#include <string>
#include <string_view>

namespace pleach::detail {

/// A missing file counts as an empty one, since a unified diff cannot tell them apart.
inline std::string_view text_at(const source_files& files, const std::string& path) {
  const auto found = files.find(path);
  return found == files.end() ? std::string_view() : found->second;
}

/// The files that a diff would show, in order. It starts no process.
inline std::set<std::string> changed_paths(const source_files& before, const source_files& after) {
  std::set<std::string> paths;
  for (const source_files* side : {&before, &after}) {
    for (const auto& [path, unused] : *side) {
      if (text_at(before, path) != text_at(after, path)) paths.insert(path);
    }
  }
  return paths;
}

}  // namespace pleach::detail
