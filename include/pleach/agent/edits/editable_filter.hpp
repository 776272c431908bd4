#pragma once

#include <algorithm>
#include <filesystem>
#include <pleach/agent/edits/patch.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Whether `path` is one of `places`, or lies inside one. All start from `folder`.
inline bool lies_in(const std::vector<std::string>& places, const fs::path& folder,
                    const std::string& path) {
  return std::ranges::any_of(places, [&](const std::string& place) {
    return *(folder / path).lexically_relative((folder / place).lexically_normal()).begin() != "..";
  });
}

inline bool is_behind_a_link(const fs::path& folder, const std::string& path) {
  return full_path(folder / path) != full_path(folder) / path;
}

/// The paths that match a pattern, less links, hidden paths and all that is in `except`.
inline path_filter editable_filter(fs::path folder, std::vector<std::string> patterns,
                                   std::vector<std::string> except) {
  return [folder = std::move(folder), patterns = std::move(patterns),
          except = std::move(except)](const std::string& path) {
    return std::ranges::any_of(patterns, [&](const std::string& p) { return matches(p, path); }) &&
           !lies_in(except, folder, path) && ("/" + path).find("/.") == std::string::npos &&
           !is_behind_a_link(folder, path);
  };
}

}  // namespace pleach::detail
