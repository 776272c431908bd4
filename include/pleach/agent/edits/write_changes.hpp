#pragma once

#include <filesystem>
#include <pleach/agent/edits/editable_filter.hpp>
#include <pleach/agent/model.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/io/text/file.hpp>
#include <system_error>

namespace pleach::detail {

/// Takes a folder from `before` to `after`, and leaves the times of the other files alone.
inline result<> write_changes(const std::filesystem::path& folder, const source_files& before,
                              const source_files& after) {
  std::error_code code;
  for (const auto& [path, unused] : before) {
    if (!after.contains(path)) std::filesystem::remove(folder / path, code);
  }
  for (const auto& [path, text] : after) {
    if (const auto there = read_bytes(folder / path, 64); there && *there == text) continue;
    std::filesystem::create_directories((folder / path).parent_path(), code);
    if (is_behind_a_link(folder, path)) return error{"it lies behind a link"}.at(path);
    PLEACH_DETAIL_TRY(write_text(folder / path, text));
    // The kernel's own stamp is coarse, and might equal that of an object built a moment ago.
    std::filesystem::last_write_time(folder / path, std::filesystem::file_time_type::clock::now(),
                                     code);
  }
  return {};
}

}  // namespace pleach::detail
