// A version of a program as a folder: the user's own, a revision, or a patch on another. Those that
// return no result throw filesystem_error.
#pragma once

#include <algorithm>
#include <filesystem>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/exec/processes/git.hpp>
#include <pleach/io/text/file.hpp>
#include <set>
#include <string>
#include <vector>

namespace pleach::detail {

struct version {
  fs::path folder{};
  std::set<std::string> files{};  ///< Those that are its own, and no by-products.
};

/// All files and links below `folder` that `take` accepts, but for git's own.
template <class Take>
version files_below(const fs::path& folder, const fs::path& run_dir, Take take) {
  version found{folder};
  walk_sources(folder, run_dir, [&](const fs::directory_entry& entry) {
    const std::string path = entry.path().lexically_relative(folder).string();
    if ((entry.is_symlink() || entry.is_regular_file()) &&
        ("/" + path + "/").find("/.git/") == std::string::npos && take(path))
      found.files.insert(path);
    return true;
  });
  return found;
}

inline version whole_folder(const fs::path& folder) {
  return files_below(folder, {}, [](const std::string& /*any*/) { return true; });
}

inline version without_built_files(const fs::path& folder, const fs::path& run_dir) {
  return files_below(folder, run_dir, [&](const std::string& path) {
    return path.find("__pycache__/") == std::string::npos && !is_built(folder / path);
  });
}

/// A folder that someone works in. What git ignores there is no part of it, and nor is what was
/// built.
inline version working_folder(const fs::path& folder, const fs::path& run_dir) {
  version found = without_built_files(folder, run_dir);
  const auto tracked = git(folder, {"ls-files", "-z", "--recurse-submodules"});
  const auto others = git(folder, {"ls-files", "-z", "--others", "--exclude-standard"});
  if (!tracked || !others || (tracked->empty() && others->empty())) return found;
  const std::set<std::string> unbuilt = std::exchange(found.files, {});
  for (const std::string& path : git_items(*tracked)) found.files.insert(path);
  for (const std::string& path : git_items(*others)) {
    if (unbuilt.contains(path)) found.files.insert(path);
  }
  return found;
}

inline result<version> revision_at(const fs::path& folder, const std::string& commit,
                                   const fs::path& top) {
  const auto place = check_out(folder, commit, top);
  PLEACH_DETAIL_TRY(place);
  fs::create_directories(*place);
  return whole_folder(*place);
}

inline bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  if (fs::is_symlink(a, ignored) && fs::is_symlink(b, ignored))
    return fs::read_symlink(a) == fs::read_symlink(b) || fs::equivalent(a, b, ignored);
  if (!fs::is_regular_file(a, ignored) || !fs::is_regular_file(b, ignored))
    return fs::symlink_status(a, ignored).type() == fs::symlink_status(b, ignored).type();
  const auto runs = [](const fs::path& file) {
    return (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none;
  };
  if (runs(a) != runs(b) || fs::file_size(a) != fs::file_size(b)) return false;
  std::ifstream one(a, std::ios::binary), other(b, std::ios::binary);
  return std::equal(std::istreambuf_iterator<char>(one), {}, std::istreambuf_iterator<char>(other));
}

/// In order.
inline std::vector<std::string> files_that_differ(const version& a, const version& b) {
  std::set<std::string> all = a.files;
  all.insert(b.files.begin(), b.files.end());
  std::erase_if(
      all, [&](const std::string& path) { return is_same_file(a.folder / path, b.folder / path); });
  return {all.begin(), all.end()};
}

/// A patch as `git diff` or `git format-patch` writes it, and as a shell or an editor may save it.
class patch_file {
 public:
  static result<patch_file> read(const fs::path& path) {
    auto bytes = read_bytes(path, 64);
    if (!bytes) return bytes.error().at(path.string());
    patch_file patch;
    // Only a byte order mark says that it is not in the sources' own encoding.
    const bool is_marked = bytes->starts_with("\xff\xfe") || bytes->starts_with("\xfe\xff") ||
                           bytes->starts_with("\xef\xbb\xbf");
    std::string& text = patch.text_ = is_marked ? decode_text(*bytes) : *bytes;
    if (!text.ends_with('\n')) text += '\n';
    const auto has = [&](const char* start) {
      return ("\n" + text).find(start) != std::string::npos;
    };
    if (!trim(text).empty() && !has("\n+++ ") && !has("\ndiff --git "))
      return error{"it is no patch, as git diff or git format-patch writes one"}.at(path.string());
    return patch;
  }

  /// Of its first commit; empty if it has none.
  [[nodiscard]] std::string subject() const {
    const std::size_t at = text_.starts_with("From ") ? text_.find("\nSubject: ") : text_.size();
    if (at >= text_.size()) return {};
    std::string_view line = split(std::string_view(text_).substr(at + 10, 400), '\n').front();
    if (line.starts_with('[')) line.remove_prefix(std::min(line.find(']'), line.size() - 1) + 1);
    return line.find("=?") == std::string_view::npos ? std::string(trim(line)) : "";
  }

  /// Changes all or nothing. The sources are in `top` / `prefix`, and its paths may start from
  /// either.
  result<> apply(const fs::path& top, const std::string& prefix) const {
    if (trim(text_).empty()) return {};
    std::string with_newlines = text_;
    replace_all(with_newlines, "\r\n", "\n");
    std::vector<std::string> arguments{"apply", "--whitespace=nowarn"};
    const bool is_from_top = !prefix.empty() && text_.find("/" + prefix) != std::string::npos;
    if (is_from_top) arguments.push_back("--include=" + prefix + "*");
    // The copy may lie inside a repository, which git would take for the one to patch.
    const environment alone{{"GIT_CEILING_DIRECTORIES", top.parent_path().string()}};
    const auto attempt = [&](const std::string& text) {
      return git(is_from_top ? top : top / prefix, arguments, alone, text);
    };
    const auto applied = attempt(text_);
    if (applied || (with_newlines != text_ && attempt(with_newlines))) return {};
    return applied.error().at("the patch does not apply");
  }

 private:
  std::string text_;
};

}  // namespace pleach::detail
