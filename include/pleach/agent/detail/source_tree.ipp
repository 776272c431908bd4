#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <pleach/agent/edits/editable_filter.hpp>
#include <pleach/agent/edits/write_changes.hpp>
#include <pleach/agent/source_tree.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE result<source_tree> source_tree::read(const std::filesystem::path& folder,
                                                           std::vector<std::string> editable,
                                                           std::vector<std::string> except,
                                                           detail::source_limits limits) try {
  source_tree tree({}, detail::editable_filter(folder, std::move(editable), std::move(except)));
  std::size_t bytes = 0;
  std::optional<error> problem;
  detail::walk_sources(folder, {}, [&](const std::filesystem::directory_entry& entry) {
    const std::string path = entry.path().lexically_relative(folder).string();
    if (!entry.is_regular_file() || !tree.may_create_(path)) return true;
    if (limits.skip_binary && detail::is_binary(entry.path())) return true;
    const auto text = detail::read_bytes(entry.path(), limits.max_mb);
    if (!text || text->find('\0') != std::string::npos)
      problem = (text ? error{"it is not text"} : text.error()).at(path);
    if (text) {
      tree.original_[path] = *text;
      bytes += text->size();
    }
    if (bytes > limits.max_mb << 20U)
      problem = error{fmt::format("the editable files take more than {} MiB", limits.max_mb)};
    return !problem;
  });
  if (problem) return *problem;
  if (tree.original_.empty()) return error{"no file is editable"};
  return tree;
} catch (const std::filesystem::filesystem_error& problem) {
  return error{problem.what()};
}

PLEACH_DETAIL_INLINE action source_tree::change(std::string kind, std::string_view summary,
                                                const source_files& before,
                                                const source_files& after) {
  const std::string diff = detail::unified_diff(before, after);
  return {.kind = std::move(kind),
          .key = fmt::format("{} #{}", detail::clip(summary, 100),
                             detail::hex_text(detail::hash_text(diff)).substr(0, 6)),
          .payload = {{"diff", diff}}};
}

PLEACH_DETAIL_INLINE const value* source_tree::diff_of(const action& a) {
  const value* diff = a.payload.find("diff");
  return diff != nullptr && a.payload.size() == 1 && diff->text().starts_with("--- ") ? diff
                                                                                      : nullptr;
}

PLEACH_DETAIL_INLINE result<source_files> source_tree::files_of(const state& s) const {
  result<source_files> files = original_;
  for (const action& a : s.actions()) {
    if (const value* diff = diff_of(a); diff != nullptr && files)
      files = detail::apply_patch(*files, diff->text(), may_create_);
  }
  return files;
}

}  // namespace pleach
