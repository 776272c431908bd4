// The files that a command's results can be seen to depend on.
#pragma once

#include <algorithm>
#include <filesystem>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/memory/storage/input_ledger.hpp>
#include <pleach/spec/spec.hpp>
#include <string>
#include <system_error>
#include <vector>

namespace pleach::detail {

inline std::vector<std::string> words_in(const command_template& command) {
  std::vector<std::string> words;
  for (const word_group& group : command) words.insert(words.end(), group.begin(), group.end());
  return words;
}

/// Calls `visit(part, before)` for each word and each part of one, as in `sh -c "python3 x.py"` or
/// `--config=x.json`, but not for what output is sent to.
template <class Visit>
void each_named_part(const std::vector<std::string>& words, const fs::path& folder, Visit visit) {
  std::string before;
  const auto take = [&](std::string_view part) {
    std::string text(part);
    replace_all(text, "{spec_dir}", folder.string());
    if (!text.empty() && before != ">" && before != "-o") visit(text, before);
  };
  for (std::string word : words) {
    take(word);
    std::replace_if(
        word.begin(), word.end(),
        [](char c) { return std::string_view("=\"';()|&\n").find(c) != std::string_view::npos; },
        ' ');
    replace_all(word, ">", " > ");
    for (const std::string_view part : split(word, ' ')) {
      take(part);
      if (!part.empty()) before = part;
    }
  }
}

/// Relative to `folder` if it is inside, so that all can be moved together.
inline void add_file(const fs::path& path, const fs::path& folder, bool is_absolute,
                     file_hashes& files) {
  const std::string inside = path.lexically_normal().lexically_relative(folder).string();
  if (std::error_code ignored; fs::is_regular_file(path, ignored))
    files[is_absolute && inside.starts_with("..") ? path.string() : inside] =
        hex_text(hash_contents(path, {}));
}

/// Adds each plain file that the words name. Relative paths start at `start`.
inline void add_named_files(const std::vector<std::string>& words, const fs::path& start,
                            const fs::path& folder, file_hashes& files) {
  each_named_part(words, folder, [&](const std::string& part, const std::string& /*before*/) {
    add_file(start / part, folder, part.starts_with('/'), files);
  });
}

/// Adds each program on the PATH that a command names, such as a compiler.
inline void add_installed_programs(const command_template& command, file_hashes& files) {
  const char* search = std::getenv("PATH");
  each_named_part(
      words_in(command), {}, [&](const std::string& part, const std::string& /*before*/) {
        if (part.find('/') != std::string::npos || files.contains(installed_mark + part)) return;
        for (const std::string_view place : split(search != nullptr ? search : "", ':')) {
          const fs::path program = fs::path(place) / part;
          if (std::error_code ignored;
              !program.is_absolute() || !fs::is_regular_file(program, ignored))
            continue;
          files[installed_mark + part] = hex_text(hash_contents(program, {}));
          return;
        }
      });
}

/// Those that decide what a spec's results mean.
inline std::vector<command_template> commands_of(const spec& source) {
  const command_set& c = source.commands;
  const accuracy_spec accuracy = c.accuracy.value_or(accuracy_spec{});
  return {c.launcher,
          c.build,
          c.check,
          c.outputs,
          c.measure.command,
          c.serve.value_or(serve_spec{}).command,
          accuracy.source.command,
          accuracy.held_out.command};
}

/// The programs and scripts of the user's own that a spec's commands name. Data and logs are left
/// out, and so are the programs that a build would make again.
inline file_hashes named_programs(const spec& source) {
  constexpr std::string_view code =
      ".sh .bash .py .pl .rb .js .lua .mk .cmake .c .cc .cpp .cxx .cu .hip .rs .go ";
  file_hashes files;
  const auto take = [&](const std::string& part, const std::string& before) {
    const fs::path path = source.sources / (part == "make" ? "Makefile" : part);
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) return;
    const std::string runner = fs::path(before).filename();
    const bool is_run =
        runner == "sh" || runner == "bash" || runner == "." || runner.starts_with("python");
    const bool is_code = path.has_extension() &&
                         code.find(path.extension().string() + " ") != std::string_view::npos;
    const bool is_program =
        (fs::status(path, ignored).permissions() & fs::perms::owner_exec) != fs::perms::none &&
        (source.commands.build.empty() || !is_built(path));
    if (is_run || is_code || is_program || part == "make")
      add_file(path, source.folder, part.starts_with('/'), files);
  };
  for (const command_template& command : commands_of(source))
    each_named_part(words_in(command), source.folder, take);
  return files;
}

/// The scripts among the sources that a spec's commands name, by their paths from there. A Makefile
/// is one if it runs anything but the build.
inline std::vector<std::string> named_scripts(const spec& source) {
  constexpr std::string_view compiled = ".c .cc .cpp .cxx .cu .hip .rs .go ";
  spec running = source;
  std::erase(running.commands.build, word_group{"make"});
  running.folder = source.sources;
  std::vector<std::string> scripts;
  for (const auto& [path, unused] : named_programs(running)) {
    const std::string extension = fs::path(path).extension().string() + " ";
    if (!path.starts_with('/') && !path.starts_with("..") &&
        (extension == " " || compiled.find(extension) == std::string_view::npos) &&
        !is_built(source.sources / path))
      scripts.push_back(path);
  }
  return scripts;
}

inline file_hashes tool_files(const tool_spec& tool, const spec& workload) {
  file_hashes files;
  for (const command_template& command : {tool.command, tool.compiler})
    add_named_files(words_in(command), workload.sources, workload.folder, files);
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
  for (const command_template& command : commands_of(source)) {
    add_named_files(words_in(command), source.sources, source.folder, files);
    add_installed_programs(command, files);
  }
  add_named_files(words_in(source.commands.profile.command), source.sources, source.folder, files);
  return files;
} catch (const fs::filesystem_error& problem) {
  return error{problem.what()};
}

}  // namespace pleach::detail
