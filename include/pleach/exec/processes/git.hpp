// Reading a user's git repository. Nothing here writes to it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <pleach/detail/text.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/exec/process.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// What git prints in `folder`. The error is git's own.
inline result<std::string> git(const std::filesystem::path& folder,
                               std::vector<std::string> arguments, environment env = {},
                               std::string input = {}) {
  // Each of these would have git write to the repository, or leave files out.
  for (const char* setting : {"core.fsmonitor=false", "core.splitIndex=false",
                              "core.sparseCheckout=false", "core.hooksPath=/dev/null"})
    arguments.insert(arguments.begin(), {"-c", setting});
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks"});
  // A hook that calls pleach passes these on.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"})
    env.emplace(name, std::nullopt);
  env["LC_ALL"] = "C";
  process_result ran = run_process(arguments, {.dir = folder,
                                               .env = std::move(env),
                                               .log_bytes = std::numeric_limits<std::size_t>::max(),
                                               .spare_daemons = true,
                                               .input = std::move(input),
                                               .confine = unconfined});
  if (!ran.failure) return std::move(ran.out);
  return error{trim(ran.err).empty() ? "git: " + ran.failure->message : clip(trim(ran.err), 400)};
}

/// The items of what `-z` prints.
inline std::vector<std::string> git_items(std::string_view printed) {
  std::vector<std::string> items;
  for (const std::string_view item : split(printed, '\0')) {
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

inline result<std::string> git_line(const std::filesystem::path& folder,
                                    std::vector<std::string> arguments) {
  const auto printed = git(folder, std::move(arguments));
  PLEACH_DETAIL_TRY(printed);
  return std::string(split(*printed, '\n').front());
}

/// The way from the top of its repository to `folder`, as "a/b/". Empty outside any.
inline std::string repository_prefix(const std::filesystem::path& folder) {
  const auto prefix = git_line(folder, {"rev-parse", "--show-prefix"});
  return prefix ? *prefix : "";
}

inline result<std::string> commit_named(const std::filesystem::path& folder,
                                        const std::string& revision) {
  return git_line(folder, {"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
}

/// Writes `folder` as `commit` has it, with the submodules that are at hand, to its own place below
/// `top`. Returns that place.
inline result<std::filesystem::path> check_out(const std::filesystem::path& folder,
                                               const std::string& commit,
                                               const std::filesystem::path& top) {
  const auto scratch = scratch_folder::make();
  PLEACH_DETAIL_TRY(scratch);
  const environment own_index{{"GIT_INDEX_FILE", (scratch->path() / "index").string()}};
  PLEACH_DETAIL_TRY(git(folder, {"read-tree", commit}, own_index));
  PLEACH_DETAIL_TRY(git(
      folder, {"checkout-index", "--all", "--force", "--prefix=" + top.string() + "/"}, own_index));
  const auto entries = git(folder, {"ls-files", "--stage", "-z"}, own_index);
  PLEACH_DETAIL_TRY(entries);
  const std::filesystem::path place = (top / repository_prefix(folder)).lexically_normal();
  for (const std::string& entry : git_items(*entries)) {
    const std::string path = entry.substr(entry.find('\t') + 1);
    std::error_code ignored;
    if (entry.starts_with("160000 ") && std::filesystem::exists(folder / path / ".git", ignored))
      PLEACH_DETAIL_TRY(check_out(folder / path, std::string(split(entry, ' ')[1]), place / path));
  }
  return place.has_filename() ? place : place.parent_path();
}

}  // namespace pleach::detail
