// The files that a command's results can be seen to depend on.
#pragma once

#include <algorithm>
#include <filesystem>
#include <pleach/exec/detail/folders.hpp>
#include <pleach/memory/detail/input_ledger.hpp>
#include <pleach/spec/spec.hpp>
#include <string>
#include <system_error>
#include <vector>

namespace pleach::detail {

/// Adds each plain file that a word names, or a part of a word, as in `sh -c "python3 x.py"` or
/// `--config=x.json`. Relative paths start at `start`. Names are relative to `folder`, which
/// `{spec_dir}` stands for, so that all can be moved together.
inline void add_named_files(const std::vector<std::string>& words, const fs::path& start,
                            const fs::path& folder, file_hashes& files) {
  const auto add = [&](std::string_view part) {
    std::string text(part);
    replace_all(text, "{spec_dir}", folder.string());
    const fs::path path = (start / text).lexically_normal();
    if (std::error_code ignored; !part.empty() && fs::is_regular_file(path, ignored)) {
      const std::string inside = path.lexically_relative(folder).string();
      files[part.starts_with('/') && inside.starts_with("..") ? text : inside] =
          hex_text(hash_contents(path, {}));
    }
  };
  for (std::string word : words) {
    add(word);
    std::replace_if(
        word.begin(), word.end(),
        [](char c) { return c == '=' || c == '"' || c == '\'' || c == ';'; }, ' ');
    for (const std::string_view part : split(word, ' ')) add(part);
  }
}

inline void add_named_files(const command_template& command, const spec& source,
                            file_hashes& files) {
  for (const word_group& words : command)
    add_named_files(words, source.sources, source.folder, files);
}

inline file_hashes tool_files(const tool_spec& tool, const spec& workload) {
  file_hashes files;
  add_named_files(tool.command, workload, files);
  add_named_files(tool.compiler, workload, files);
  return files;
}

/// All of a workload's sources but the hidden ones and `except`, and what its commands name.
inline result<file_hashes> workload_files(const spec& source, const fs::path& run_dir,
                                          const fs::path& except) try {
  file_hashes files;
  walk_sources(source.sources, full_path(run_dir), [&](const fs::directory_entry& entry) {
    const bool hidden =
        ("/" + entry.path().lexically_relative(source.sources).string()).find("/.") !=
        std::string::npos;
    if (entry.is_regular_file() && !hidden && entry.path() != except)
      files[entry.path().lexically_relative(source.folder).string()] =
          hex_text(hash_contents(entry, {}));
    return true;
  });
  const command_set& c = source.commands;
  for (const command_template& command :
       {c.launcher, c.build, c.check, c.outputs, c.measure.command, c.profile.command,
        c.serve.value_or(serve_spec{}).command,
        c.accuracy.value_or(accuracy_spec{}).source.command})
    add_named_files(command, source, files);
  return files;
} catch (const fs::filesystem_error& problem) {
  return error{problem.what()};
}

}  // namespace pleach::detail
