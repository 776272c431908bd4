// What a spec tells whoever changes its code: the machine, the commands, the rules, and the files
// that the editable ones depend on.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <pleach/agent/prompting/compose.hpp>
#include <pleach/exec/system_probe.hpp>
#include <pleach/spec/runs/input_files.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

class briefing {
 public:
  /// `source` must have editable files.
  briefing(spec source, const fs::path& run_dir)
      : source_(std::move(source)),
        run_dir_(full_path(run_dir)),
        hidden_(private_files(source_.sources, run_dir_)) {
    if (const auto& scored = source_.commands.accuracy) hide_held_out(scored->held_out.command);
  }

  [[nodiscard]] std::string hardware() const {
    const knowledge_key& key = source_.knowledge;
    const std::string set = key.instruction_set.empty() ? vector_extensions() : key.instruction_set;
    return key.hardware + (set.empty() ? "" : ", with " + set);
  }

  [[nodiscard]] std::string commands_and_rules() const {
    const command_set& c = source_.commands;
    std::string commands;
    for (const auto& [step, command] : {std::pair{"build", &c.build},
                                        {"check", &c.check},
                                        {"outputs", &c.outputs},
                                        {"measure", &c.measure.command}}) {
      if (!command->empty())
        commands +=
            fmt::format("- {}: {}\n", step, join(secrets::all().mask(words_in(*command)), " "));
    }
    for (const auto& [variable, text] : c.env)
      commands += fmt::format("- with {}={}\n", variable, secrets::all().mask(variable, text));
    return section("Commands", commands) + section("Rules", rules());
  }

  /// The other files that the build, the benchmark or an editable file names: headers, the Makefile
  /// with its flags, and the harness with its sizes. The nearest come first, while there is room.
  [[nodiscard]] source_files context() const {
    constexpr std::size_t room = 64U << 10U;
    std::set<std::string> named;
    for (const command_template* command :
         {&source_.commands.build, &source_.commands.measure.command})
      add_words(join(words_in(*command), " "), named);
    if (named.contains("make")) named.insert("Makefile");
    if (named.contains("cmake")) named.insert("CMakeLists");
    for (const auto& [unused, text] : source_.editable->original()) add_imports(text, named);

    const std::vector<std::string> candidates = readable_code();
    source_files found;
    std::size_t bytes = 0;
    for (int round = 0; round < 3; ++round) {
      const std::set<std::string> wanted = named;
      for (const std::string& path : candidates) {
        if (found.contains(path) || !wanted.contains(fs::path(path).stem())) continue;
        const auto text = read_text(source_.sources / path, 1);
        if (!text || bytes + text->size() > room) continue;
        bytes += text->size();
        (is_build_file(path) ? add_words : add_imports)(*text, named);
        found[path] = secrets::all().redact(*text);
      }
    }
    return found;
  }

  /// Fills an agent's folder, so that it builds. What no prompt may hold stays out.
  [[nodiscard]] result<> furnish(const fs::path& folder) const try {
    copy_sources(source_.sources, run_dir_, folder, hidden_);
    for (const fs::path& file : hidden_)
      fs::remove_all(folder / file.lexically_relative(source_.sources));
    fs::remove_all(folder / ".git");
    return {};
  } catch (const fs::filesystem_error& problem) {
    return error{problem.what()};
  }

 private:
  /// The files and folders that only that command names, and the source of such a program.
  void hide_held_out(const command_template& command) {
    std::set<fs::path> named;
    const auto each_path = [&](const command_template& of, const auto& visit) {
      each_named_part(words_in(of), source_.folder,
                      [&](const std::string& part, const std::string& /*before*/) {
                        visit(full_path(source_.sources / part));
                      });
    };
    each_path(command, [&](const fs::path& path) { named.insert(path); });
    each_path(source_.commands.measure.command, [&](const fs::path& path) { named.erase(path); });
    named.erase(source_.sources);
    walk_sources(source_.sources, run_dir_, [&](const fs::directory_entry& entry) {
      const fs::path& path = entry.path();
      const bool is_named = std::ranges::any_of(named, [&](const fs::path& place) {
        return *path.lexically_relative(place).begin() != ".." ||
               path.parent_path() / path.stem() == place;
      });
      if (is_named && entry.is_regular_file()) hidden_.insert(path);
      return true;
    });
  }

  [[nodiscard]] std::string rules() const {
    const command_set& c = source_.commands;
    std::string text = fmt::format(
        "- The goal is to {} {}.\n- Only these files may change: {}. All others are the "
        "baseline's.\n"
        "- The timed run's output must stay the baseline's at the same seed: integers and text "
        "exactly, real numbers within the tolerance.\n",
        source_.options.goal == goal::min ? "lower" : "raise", source_.options.metric,
        c.editable.empty() ? "all but the commands' scripts" : join(c.editable, ", "));
    if (!c.protected_paths.empty()) text += "- Protected: " + join(c.protected_paths, ", ") + ".\n";
    if (c.accuracy)
      text += fmt::format("- {} may worsen by at most {}.\n", c.accuracy->gate.name,
                          c.accuracy->gate.tolerance);
    for (const metric_limit& limit : source_.options.limits) {
      if (limit.min) text += fmt::format("- {} must be at least {}.\n", limit.name, *limit.min);
      if (limit.max) text += fmt::format("- {} must be at most {}.\n", limit.name, *limit.max);
    }
    return text;
  }

  static bool is_build_file(const fs::path& path) {
    return path.filename() == "Makefile" || path.filename() == "CMakeLists.txt" ||
           path.extension() == ".mk" || path.extension() == ".sh";
  }

  /// Whether a file lies at the top or on the way to an editable one. Other folders' build files
  /// would bring in every test and every tool.
  [[nodiscard]] bool is_above_editable(const std::string& path) const {
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    return std::ranges::any_of(source_.editable->original(),
                               [&](const auto& file) { return file.first.starts_with(folder); });
  }

  [[nodiscard]] std::vector<std::string> readable_code() const {
    constexpr std::string_view code = ".h .hh .hpp .cuh .c .cc .cpp .cxx .cu .hip .py .rs .go ";
    std::vector<std::string> paths;
    walk_sources(source_.sources, run_dir_, [&](const fs::directory_entry& entry) {
      const fs::path& file = entry.path();
      const std::string path = file.lexically_relative(source_.sources).string();
      const bool is_code =
          (is_build_file(file) && is_above_editable(path)) ||
          (file.has_extension() && code.find(file.extension().string() + " ") != std::string::npos);
      if (is_code && !entry.is_symlink() && !hidden_.contains(file) &&
          ("/" + path).find("/.") == std::string::npos &&
          !source_.editable->original().contains(path))
        paths.push_back(path);
      return true;
    });
    std::ranges::sort(paths);
    return paths;
  }

  static void add_words(std::string_view text, std::set<std::string>& words) {
    std::string spaced(text);
    std::ranges::replace_if(spaced, [](char c) { return !is_word(c) && c != '-'; }, ' ');
    for (const std::string_view word : split(spaced, ' ')) words.emplace(word);
  }

  static void add_imports(std::string_view text, std::set<std::string>& words) {
    for (const std::string_view line : split(text, '\n')) {
      const std::string_view start = trim(line);
      if (start.starts_with("#include") || start.starts_with("import ") ||
          start.starts_with("from ") || start.starts_with("use "))
        add_words(line, words);
    }
  }

  spec source_;
  fs::path run_dir_;
  std::set<fs::path> hidden_;
};

}  // namespace pleach::detail
