// A plain folder of programs as a trajectory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <pleach/agent/source_tree.hpp>
#include <pleach/io/text/file.hpp>
#include <pleach/io/text/json.hpp>
#include <pleach/study/trajectory.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// 3 for "3", "gen3", "gen_03" or "generation-3".
inline std::optional<std::size_t> generation_named(const std::string& name) {
  std::string rest = lower(name);
  for (const std::string_view word : {"generation", "gen", "_", "-", " "}) {
    if (rest.starts_with(word)) rest.erase(0, word.size());
  }
  return parse_number<std::size_t>(rest);
}

/// In order, without hidden ones.
inline std::set<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with('.')) paths.insert(entry.path());
  }
  return paths;
}

/// A file is one text with no name, and a folder is its files.
inline result<source_files> program_files(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) {
    const auto tree = source_tree::read(path, {"*"});
    PLEACH_DETAIL_TRY(tree);
    return tree->original();
  }
  const auto text = read_text(path, source_tree::max_mb);
  PLEACH_DETAIL_TRY(text);
  if (text->find('\0') != std::string::npos) return error{"it is not text"};
  return source_files{{"", *text}};
}

/// ShinkaEvolve leaves one program in each gen_N: main.*, beside its diff, its parent and results/.
inline bool is_shinka_generation(const std::filesystem::path& folder) {
  return folder.filename().string().starts_with("gen_") &&
         (std::filesystem::exists(folder / "results/correct.json") ||
          std::filesystem::exists(folder / "results/job_log.out") ||
          std::filesystem::exists(folder / "edit.diff"));
}

inline std::optional<double> shinka_score(const std::filesystem::path& results) {
  const auto member = [&](const char* file, const char* key) {
    const auto text = read_text(results / file, 64);
    const auto document = text ? parse_json(quote_non_finite(*text)) : text.error();
    return document && document->is_object() ? document->value(key, json()) : json();
  };
  const json score = member("metrics.json", "combined_score");
  if (member("correct.json", "correct") != true || !score.is_number()) return std::nullopt;
  return score.get<double>();
}

inline result<trajectory> read_shinka_run(const std::set<std::filesystem::path>& folders) {
  trajectory out{.format = "ShinkaEvolve", .scored = false};
  for (const std::filesystem::path& folder : folders) {
    const auto generation = generation_named(folder.filename());
    if (!generation || !std::filesystem::is_directory(folder)) continue;
    for (const std::filesystem::path& path : entries_of(folder)) {
      if (path.stem() != "main" || !path.has_extension()) continue;
      auto files = program_files(path);
      if (!files) return files.error().at(path.string());
      out.programs.push_back({.id = folder.filename(),
                              .generation = *generation,
                              .score = shinka_score(folder / "results"),
                              .files = std::move(*files)});
      out.scored = out.scored || out.programs.back().score;
      break;
    }
  }
  return out;
}

/// Each file or folder is a program of generation 0; or each folder is named for a generation, and
/// holds its programs. None has a score. Throws `filesystem_error`.
inline result<trajectory> read_program_folder(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  constexpr std::size_t most_programs = 10'000;
  const auto generation_of = [](const fs::path& path) {
    return fs::is_directory(path) ? generation_named(path.filename()) : std::nullopt;
  };
  const auto is_note = [](const fs::path& path) { return lower(path.stem().string()) == "readme"; };
  const std::set<fs::path> top = entries_of(folder);
  if (std::any_of(top.begin(), top.end(), is_shinka_generation)) return read_shinka_run(top);
  const bool has_generations = std::any_of(top.begin(), top.end(), generation_of);
  trajectory out{.format = "a folder of programs", .scored = false};
  for (const fs::path& each : top) {
    if (is_note(each)) continue;
    if (has_generations && !generation_of(each)) {
      out.warnings.push_back(each.string() + " is in no generation's folder, and was skipped");
      continue;
    }
    for (const fs::path& path : has_generations ? entries_of(each) : std::set{each}) {
      if (out.programs.size() == most_programs)
        return error{"it has more than 10,000 programs"}.at(folder.string());
      if (is_note(path)) continue;
      auto files = program_files(path);
      if (!files) {
        out.warnings.push_back(path.string() + " was skipped: " + files.error().message);
        continue;
      }
      out.programs.push_back({.id = path.lexically_relative(folder).string(),
                              .generation = generation_of(each).value_or(0),
                              .files = std::move(*files)});
    }
  }
  return out;
}

}  // namespace pleach::detail
