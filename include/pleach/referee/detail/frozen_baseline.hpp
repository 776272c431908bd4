// The baseline of a campaign whose agent works in the very folder that the spec names. It throws
// filesystem_error.
#pragma once

#include <filesystem>
#include <pleach/agent/edits/editable_filter.hpp>
#include <pleach/referee/detail/version.hpp>
#include <pleach/spec/readers/command_reader.hpp>
#include <pleach/spec/runs/input_files.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

inline fs::path frozen_folder(const fs::path& run_dir) { return run_dir / ".baseline"; }

/// Takes a copy of the sources back to HEAD, onto which the series must apply. Files that git does
/// not know stay, such as a new benchmark, unless they are editable and so a change already.
inline result<> reset_to_head(const spec& source, const fs::path& run_dir, const fs::path& copy) {
  const auto commit = commit_named(source.sources, "HEAD");
  if (!commit) return {};
  const auto scratch = scratch_folder::make();
  PLEACH_DETAIL_TRY(scratch);
  const auto head = revision_at(source.sources, *commit, scratch->path());
  PLEACH_DETAIL_TRY(head);
  if (head->files.empty()) return {};
  const path_filter is_editable =
      editable_filter(copy, source.commands.editable, source.commands.protected_paths);
  std::vector<std::string> paths =
      files_that_differ(*head, working_folder(source.sources, run_dir));
  std::erase_if(paths, [&](const std::string& path) {
    return !head->files.contains(path) && !is_editable(path);
  });
  copy_files(head->folder, copy, paths);
  return {};
}

inline result<> freeze(const spec& source, const fs::path& run_dir) {
  PLEACH_DETAIL_TRY(check_copyable(source.sources, run_dir));
  const fs::path partial = frozen_folder(run_dir).string() + ".partial";
  fs::remove_all(partial);
  fs::create_directories(partial);
  copy_sources(source.sources, run_dir, partial, private_files(source.sources, run_dir));
  fs::remove_all(partial / ".git");
  PLEACH_DETAIL_TRY(reset_to_head(source, run_dir, partial));
  fs::rename(partial, frozen_folder(run_dir));
  return {};
}

/// The spec with the run's baseline as its sources. The first call makes that.
inline result<spec> on_frozen_baseline(spec source, const fs::path& run_dir) {
  if (!fs::exists(frozen_folder(run_dir))) PLEACH_DETAIL_TRY(freeze(source, run_dir));
  const std::string own_file = source.file.lexically_relative(source.sources).string();
  source.sources = frozen_folder(run_dir);
  if (source.knowledge.hardware.empty()) source.knowledge.hardware = processor_name();
  std::vector<std::string> editable = source.commands.editable;
  std::vector<std::string> except = source.commands.protected_paths;
  if (editable.empty()) {
    editable = {"*"};
    for (const std::string& script : named_scripts(source)) except.push_back(script);
    for (const fs::path& file : private_files(source.sources, {})) except.push_back(file.string());
  }
  if (!own_file.empty()) except.push_back(own_file);
  auto tree = read_editable(source.sources, std::move(editable), std::move(except));
  if (!tree)
    return tree.error().at("source.editable, in the baseline, which has what is committed");
  source.editable = std::move(*tree);
  return source;
}

}  // namespace pleach::detail
