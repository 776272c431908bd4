// The versions that a comparison is about, each as an overlay on the base.
#pragma once

#include <filesystem>
#include <optional>
#include <pleach/agent/edits/editable_filter.hpp>
#include <pleach/referee/detail/version.hpp>
#include <pleach/spec/runs/input_files.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

struct entry_version {
  std::string name{};
  state subject{};
  std::vector<std::string> taken{}, left_out{};  ///< Of its changes to the version before it.
  std::string fault{};                           ///< Why a patch does not apply.
};

/// It makes the base the spec's sources, and gives the spec the overlays. It throws
/// filesystem_error.
class version_list {
 public:
  static constexpr std::size_t max_commits = 100;

  /// Copies are made below `scratch`.
  version_list(spec& source, fs::path scratch, fs::path run_dir)
      : source_(source),
        repository_(source.sources),
        prefix_(repository_prefix(repository_)),
        scratch_(std::move(scratch)),
        run_dir_(std::move(run_dir)) {}

  result<> set_base(const std::string& name) {
    auto found = named(name, base_commit_);
    PLEACH_DETAIL_TRY(found);
    base_ = std::move(*found);
    source_.sources = base_.folder;
    source_.editable.reset();  // those are the working tree's
    for (const std::string& path : source_.commands.protected_paths) {
      if (!fs::exists(base_.folder / path))
        return error{quote(name) + " lacks the protected path " + quote(path)};
    }
    fixed_ = named_scripts(source_);
    fixed_.insert(fixed_.end(), source_.commands.protected_paths.begin(),
                  source_.commands.protected_paths.end());
    return {};
  }

  [[nodiscard]] bool base_is_a_revision() const noexcept { return base_commit_.has_value(); }

  result<entry_version> candidate(const std::string& name) {
    if (fs::exists(name) && !fs::is_directory(name)) return patched(name);
    const auto found = named(name, candidate_commit_);
    PLEACH_DETAIL_TRY(found);
    return entry(name, *found, base_);
  }

  /// The commits that lead to the candidate, after the one from which they start.
  result<std::vector<entry_version>> commits() {
    if (!base_commit_ || !candidate_commit_)
      return error{"only a comparison of two git revisions has commits"};
    const auto log =
        git(repository_, {"log", "-z", "--first-parent", "--reverse", "--no-show-signature",
                          "--format=%H %h %s", *base_commit_ + ".." + *candidate_commit_});
    PLEACH_DETAIL_TRY(log);
    std::vector<std::string> lines = git_items(*log);
    if (lines.empty()) return std::vector<entry_version>{};
    if (lines.size() > max_commits)
      return error{
          fmt::format("there are {} commits, and the limit is {}", lines.size(), max_commits)};
    const auto start = commit_named(repository_, std::string(split(lines[0], ' ')[0]) + "^");
    if (!start) return error{"the two revisions have no history in common; is the clone shallow?"};
    lines.insert(lines.begin(), *start + " their start");

    std::vector<entry_version> all;
    version before = base_;
    for (const std::string& line : lines) {
      const std::size_t gap = line.find(' ');
      auto now = revision_at(repository_, line.substr(0, gap), new_folder());
      PLEACH_DETAIL_TRY(now);
      all.push_back(entry(clip(line.substr(gap + 1), 80), *now, before));
      before = std::move(*now);
    }
    return all;
  }

  /// Changes with any of the base's files.
  [[nodiscard]] std::uint64_t base_hash() const {
    return hash_of(base_.folder, {base_.files.begin(), base_.files.end()});
  }

 private:
  fs::path new_folder() { return scratch_ / std::to_string(folders_++); }

  static std::uint64_t hash_of(const fs::path& folder, const std::vector<std::string>& paths) {
    std::uint64_t hash = 0;
    for (const std::string& path : paths)
      hash = combine(hash_text(path, hash), hash_contents(folder / path, {}));
    return hash;
  }

  result<version> named(const std::string& name, std::optional<std::string>& commit) {
    const auto found = commit_named(repository_, name);
    if (found && fs::is_directory(name))
      return error{fmt::format("{} is both a folder and a revision; write ./{} or {}^0",
                               quote(name), name, name)};
    if (found) return revision_at(repository_, commit.emplace(*found), new_folder());
    if (!fs::is_directory(name))
      return error{quote(name) + " is no folder, and no revision of " + repository_.string() +
                   " (" + found.error().message + ")"};
    // The top of a checkout stands for the sources inside it.
    const fs::path folder = full_path(name);
    const bool is_top = fs::exists(folder / ".git") && fs::is_directory(folder / prefix_);
    return working_folder(is_top ? full_path(folder / prefix_) : folder, run_dir_);
  }

  result<entry_version> patched(const std::string& name) {
    const auto patch = patch_file::read(name);
    PLEACH_DETAIL_TRY(patch);
    const fs::path top = new_folder();
    const fs::path folder = full_path(top / prefix_);
    fs::create_directories(folder);
    copy_files(base_.folder, folder, {base_.files.begin(), base_.files.end()});
    if (const auto applied = patch->apply(top, prefix_); !applied)
      return entry_version{.name = name, .fault = applied.error().message};
    return entry(name, whole_folder(folder), base_);
  }

  [[nodiscard]] bool is_editable(const std::string& path, const version& in) const {
    const command_set& c = source_.commands;
    if (is_behind_a_link(base_.folder, path) || is_behind_a_link(in.folder, path)) return false;
    if (!c.editable.empty())
      return editable_filter(base_.folder, c.editable, c.protected_paths)(path);
    return !lies_in(fixed_, base_.folder, path) &&
           !is_credentials_file(fs::path(path).filename().string());
  }

  entry_version entry(std::string name, const version& now, const version& before) {
    entry_version made{.name = std::move(name)};
    for (const std::string& path : files_that_differ(before, now)) {
      if (now.folder / path == source_.file || before.folder / path == source_.file) continue;
      (is_editable(path, now) ? made.taken : made.left_out).push_back(path);
    }
    overlay files{now.folder, files_that_differ(base_, now)};
    std::erase_if(files.paths, [&](const std::string& path) { return !is_editable(path, now); });
    made.subject = source_.original().with(
        {.key = overlay::key,
         .payload = {{"place", source_.overlays.size()},
                     {"files", hex_text(hash_of(now.folder, files.paths))}}});
    source_.overlays.push_back(std::move(files));
    return made;
  }

  spec& source_;
  fs::path repository_;
  std::string prefix_;
  fs::path scratch_, run_dir_;
  std::size_t folders_ = 0;
  version base_;
  std::optional<std::string> base_commit_, candidate_commit_;
  std::vector<std::string> fixed_;  ///< Not editable, where the spec does not say what is.
};

}  // namespace pleach::detail
