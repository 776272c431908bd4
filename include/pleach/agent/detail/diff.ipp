#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <filesystem>
#include <limits>
#include <pleach/agent/edits/changed_paths.hpp>
#include <pleach/agent/edits/diff.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/io/text/file.hpp>
#include <set>
#include <string>
#include <string_view>

namespace pleach {
namespace detail {

/// `diff` leaves out a range's length if it is 1. Stored actions spell it out, and an action is
/// known by the hash of its diff.
inline std::string with_range_lengths(std::string_view diff) {
  const auto in_full = [](std::string_view range) {
    return std::string(range) + (range.find(',') == std::string_view::npos ? ",1" : "");
  };
  std::string out;
  for (const std::string_view line : lines_of(diff)) {
    if (line.starts_with("@@ -")) {
      const auto words = split(line, ' ');
      out += fmt::format("@@ {} {} @@\n", in_full(words.at(1)), in_full(words.at(2)));
    } else {
      out += line;
    }
  }
  return out;
}

/// The diff of one file, which must differ.
inline result<std::string> run_diff(const source_files& before, const source_files& after,
                                    const std::string& path) {
  const auto scratch = scratch_folder::make();
  PLEACH_DETAIL_TRY(scratch);
  const std::filesystem::path old_file = scratch->path() / "old";
  const std::filesystem::path new_file = scratch->path() / "new";
  PLEACH_DETAIL_TRY(write_text(old_file, text_at(before, path)));
  PLEACH_DETAIL_TRY(write_text(new_file, text_at(after, path)));

  // Without a tab behind it, `patch` would end the name at its first space.
  const std::string name = path + (path.find(' ') == std::string::npos ? "" : "\t");
  const std::string old_label = before.contains(path) ? "a/" + name : "/dev/null";
  const std::string new_label = after.contains(path) ? "b/" + name : "/dev/null";
  const process_result ran =
      run_process({"diff", "-u", "--text", "--label", old_label, "--label", new_label,
                   old_file.string(), new_file.string()},
                  {.env = {{"LC_ALL", "C"}},
                   .log_bytes = std::numeric_limits<std::size_t>::max(),
                   .spare_daemons = true});  // it starts none, so the search for them is saved

  constexpr int files_differ = 1;  // its exit status
  if (ran.failure && ran.failure->exit_status != files_differ) {
    const std::string said = clip(trim(ran.err), 300);
    return error{ran.failure->message + (said.empty() ? "" : ": " + said)};
  }
  if (!ran.out.starts_with("--- ")) return error{"it printed no unified diff"};
  return with_range_lengths(ran.out);
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string detail::unified_diff(const source_files& before,
                                                      const source_files& after) {
  std::string out;
  for (const std::string& path : detail::changed_paths(before, after)) {
    const auto diff = detail::run_diff(before, after, path);
    if (!diff)
      detail::raise(fmt::format("diff (of diffutils) could not compare {}: {}", detail::quote(path),
                                diff.error().message));
    out += *diff;
  }
  return out;
}

}  // namespace pleach
