// From an agent's working tree or patch to a change of a campaign's current state. That state may
// hold changes that the agent lacks, such as another agent's. It throws filesystem_error.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <pleach/agent/edits/changed_paths.hpp>
#include <pleach/agent/edits/write_changes.hpp>
#include <pleach/referee/detail/version.hpp>
#include <pleach/spec/spec.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

struct offer {
  source_files files{};  ///< All editable ones, as the trial would have them.
  std::vector<std::string> left_out{};
  std::string fault{};  ///< Why a patch does not apply.
  bool replaces =
      false;  ///< It conflicts with kept changes that it lacks, so it goes without them.
};

/// The lines that are in only one of the two.
inline std::size_t lines_apart(const source_files& a, const source_files& b) {
  std::size_t apart = 0;
  for (const std::string& path : changed_paths(a, b)) {
    std::map<std::string_view, long> surplus;
    for (const std::string_view line : lines_of(text_at(a, path))) ++surplus[line];
    for (const std::string_view line : lines_of(text_at(b, path))) --surplus[line];
    for (const auto& [unused, count] : surplus) apart += static_cast<std::size_t>(std::abs(count));
  }
  return apart;
}

/// Git's three-way merge of each file. None if there is a conflict.
inline std::optional<source_files> merged(const source_files& origin, source_files ours,
                                          const source_files& theirs) {
  for (const std::string& path : changed_paths(origin, theirs)) {
    if (text_at(ours, path) == text_at(origin, path) ||
        text_at(ours, path) == text_at(theirs, path)) {
      ours.erase(path);
      if (theirs.contains(path)) ours[path] = theirs.at(path);
      continue;
    }
    const auto scratch = scratch_folder::make();
    const source_files sides{{"ours", std::string(text_at(ours, path))},
                             {"origin", std::string(text_at(origin, path))},
                             {"theirs", std::string(text_at(theirs, path))}};
    if (!scratch || !write_changes(scratch->path(), {}, sides)) return std::nullopt;
    const auto text = git(scratch->path(), {"merge-file", "-p", "ours", "origin", "theirs"});
    if (!text) return std::nullopt;
    ours[path] = *text;
  }
  return ours;
}

class offer_reader {
 public:
  /// `frozen` has the campaign's baseline as its sources, and `live` the agent's folder.
  offer_reader(const spec& frozen, const spec& live, const state& current, fs::path run_dir)
      : sources_(*frozen.editable),
        base_(without_built_files(frozen.sources, {})),
        live_(live),
        run_dir_(std::move(run_dir)) {
    steps_.push_back(sources_.original());
    for (const action& a : current.actions()) {
      if (const value* diff = source_tree::diff_of(a))
        steps_.push_back(apply_patch(steps_.back(), diff->text(), sources_.may_create()).value());
    }
  }

  [[nodiscard]] const source_files& current() const noexcept { return steps_.back(); }

  [[nodiscard]] result<offer> of_working_tree() const {
    const version work = working_folder(live_.sources, run_dir_);
    // The baseline is a copy of such a folder, with all that git ignores there.
    version base = base_;
    std::string others;
    for (const std::string& path : base.files) {
      if (!work.files.contains(path)) others += path + '\0';
    }
    const auto ignored = git(live_.sources, {"check-ignore", "-z", "--stdin"}, {}, others);
    for (const std::string& path : git_items(ignored ? *ignored : "")) base.files.erase(path);
    return of(base, work);
  }

  /// It may be a patch on any state along the way, and the latest that it fits counts.
  [[nodiscard]] result<offer> of_patch(const patch_file& patch) const {
    const auto scratch = scratch_folder::make();
    PLEACH_DETAIL_TRY(scratch);
    const std::string prefix = repository_prefix(live_.sources);
    const fs::path top = scratch->path() / "top";
    const fs::path folder = full_path(top / prefix);
    fs::create_directories(folder);
    copy_files(base_.folder, folder, {base_.files.begin(), base_.files.end()});
    std::string fault;
    for (std::size_t held = steps_.size(); held-- > 0;) {
      const source_files& written = steps_[held + 1 < steps_.size() ? held + 1 : 0];
      PLEACH_DETAIL_TRY(write_changes(folder, written, steps_[held]));
      const result<> applied = patch.apply(top, prefix);
      if (applied) return of(base_, whole_folder(folder), held);
      if (fault.empty()) fault = applied.error().message;
    }
    return offer{.fault = fault};
  }

 private:
  /// `work` is known to have the first `held` of the kept changes.
  [[nodiscard]] result<offer> of(const version& base, const version& work,
                                 std::size_t held = 0) const {
    offer made{.files = sources_.original()};
    for (const std::string& path : files_that_differ(base, work)) {
      const fs::path file = work.folder / path;
      if (file == live_.file) continue;
      // A diff carries text, and cannot tell an empty file from none.
      if (!sources_.may_create()(path) || is_behind_a_link(work.folder, path) || is_binary(file) ||
          is_binary(base.folder / path) ||
          (fs::exists(file) && fs::is_empty(file) && !base.files.contains(path))) {
        made.left_out.push_back(path);
      } else if (!fs::is_regular_file(file)) {
        made.files.erase(path);
      } else {
        auto text = read_bytes(file, 16);
        if (!text) return text.error().at(path);
        made.files[path] = std::move(*text);
      }
    }
    add_kept(made, held);
    return made;
  }

  /// Merges in each kept change that it lacks, as its lines tell, unless they conflict.
  void add_kept(offer& made, std::size_t held) const {
    for (std::size_t i = held; i + 1 < steps_.size(); ++i) {
      const source_files& before = steps_[i];
      const source_files& after = steps_[i + 1];
      if (lines_apart(after, made.files) <= lines_apart(before, made.files)) continue;
      auto with_it = merged(before, made.files, after);
      if (with_it) made.files = std::move(*with_it);
      made.replaces = made.replaces || !with_it;
    }
  }

  const source_tree& sources_;
  version base_;
  const spec& live_;
  fs::path run_dir_;
  std::vector<source_files> steps_;  ///< The baseline, and the files after each kept change.
};

}  // namespace pleach::detail
