// The files that agents may edit, and how a state changes them.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <pleach/agent/patch.hpp>
#include <pleach/exec/detail/folders.hpp>
#include <pleach/io/detail/file.hpp>
#include <pleach/tree/state.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {

class source_tree {
 public:
  static constexpr std::size_t max_mb = 1;  ///< All of it goes into every prompt.

  source_tree() = default;
  explicit source_tree(source_files original, path_filter may_create = {})
      : original_(std::move(original)), may_create_(std::move(may_create)) {}

  /// The files below `folder` whose relative paths match one of `editable`, in which `*` stands for
  /// any text. Links, hidden paths and all that is in `except` are left out.
  static result<source_tree> read(const std::filesystem::path& folder,
                                  std::vector<std::string> editable,
                                  std::vector<std::string> except = {}) try {
    source_tree tree({}, [folder, editable = std::move(editable),
                          except = std::move(except)](const std::string& path) {
      const auto matches = [&](const std::string& pattern) {
        return detail::matches(pattern, path);
      };
      const auto holds = [&](const std::string& kept) {
        return *(folder / path).lexically_relative((folder / kept).lexically_normal()).begin() !=
               "..";
      };
      return std::any_of(editable.begin(), editable.end(), matches) &&
             std::none_of(except.begin(), except.end(), holds) &&
             ("/" + path).find("/.") == std::string::npos &&
             detail::full_path(folder / path) == detail::full_path(folder) / path;
    });
    std::size_t bytes = 0;
    std::optional<error> problem;
    detail::walk_sources(folder, {}, [&](const std::filesystem::directory_entry& entry) {
      const std::string path = entry.path().lexically_relative(folder).string();
      if (!entry.is_regular_file() || !tree.may_create_(path)) return true;
      const auto text = detail::read_bytes(entry.path(), max_mb);
      if (!text || text->find('\0') != std::string::npos)
        problem = (text ? error{"it is not text"} : text.error()).at(path);
      if (text) {
        tree.original_[path] = *text;
        bytes += text->size();
      }
      if (bytes > max_mb << 20U) problem = error{"the editable files take more than 1 MiB"};
      return !problem;
    });
    if (problem) return *problem;
    if (tree.original_.empty()) return error{"no file is editable"};
    return tree;
  } catch (const std::filesystem::filesystem_error& problem) {
    return error{problem.what()};
  }

  [[nodiscard]] const source_files& original() const noexcept { return original_; }
  [[nodiscard]] const path_filter& may_create() const noexcept { return may_create_; }

  /// The action that takes `before` to `after`.
  static action change(std::string kind, std::string_view summary, const source_files& before,
                       const source_files& after) {
    const std::string diff = unified_diff(before, after);
    return {std::move(kind),
            fmt::format("{} #{}", detail::clip(summary, 60),
                        detail::hex_text(detail::hash_text(diff)).substr(0, 6)),
            {{"diff", diff}}};
  }

  /// Null unless `change` made the action.
  static const value* diff_of(const action& a) {
    const value* diff = a.payload.find("diff");
    return diff != nullptr && a.payload.size() == 1 && diff->text().starts_with("--- ") ? diff
                                                                                        : nullptr;
  }

  /// The error is for a patch that needs an earlier one, or collides with one.
  result<source_files> files_of(const state& s) const {
    result<source_files> files = original_;
    for (const action& a : s.actions()) {
      if (const value* diff = diff_of(a); diff != nullptr && files)
        files = apply_patch(*files, diff->text(), may_create_);
    }
    return files;
  }

 private:
  source_files original_;
  path_filter may_create_;
};

namespace detail {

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
    if (full_path(folder / path) != full_path(folder) / path)
      return error{"it lies behind a link"}.at(path);
    PLEACH_DETAIL_TRY(write_text(folder / path, text));
    // The kernel's own stamp is coarse, and might equal that of an object built a moment ago.
    std::filesystem::last_write_time(folder / path, std::filesystem::file_time_type::clock::now(),
                                     code);
  }
  return {};
}

}  // namespace detail
}  // namespace pleach
