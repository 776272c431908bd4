#pragma once

#include <algorithm>
#include <filesystem>
#include <pleach/agent/command_model.hpp>
#include <pleach/agent/detail/reasoning.hpp>
#include <pleach/agent/detail/retry.hpp>
#include <pleach/agent/edits/write_changes.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/exec/secrets/secrets.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// Links are left out.
inline std::set<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files;
  walk_sources(
      folder, {},
      [&](const std::filesystem::directory_entry& entry) {
        if (!entry.is_symlink() && entry.is_regular_file()) files.insert(entry.path());
        return true;
      },
      std::filesystem::directory_options::skip_permission_denied);
  return files;
}

/// The prompt's files as a command has left them in `folder`. Tools leave all sorts of things
/// behind, so a new file counts only if it is like an old one, and beside one if the folder can
/// build.
inline source_files files_after(const prompt& p, const std::filesystem::path& folder,
                                const std::set<std::filesystem::path>& furniture) {
  source_files after;
  for (const std::filesystem::path& file : files_in(folder)) {
    const std::filesystem::path path = file.lexically_relative(folder);
    const auto is_like = [&](const auto& old) {
      const std::filesystem::path other(old.first);
      return other.has_extension() && other.extension() == path.extension() &&
             (!p.furnish || other.parent_path() == path.parent_path());
    };
    const bool is_new = !furniture.contains(file) &&
                        ("/" + path.string()).find("/.") == std::string::npos &&
                        std::ranges::any_of(p.files, is_like);
    if ((!is_new && !p.files.contains(path)) || is_binary(file)) continue;
    if (auto text = read_bytes(file, source_tree::max_mb)) after[path] = std::move(*text);
  }
  return after;
}

inline attempt<reply> ask_command(const command_model_options& options, const environment& env,
                                  const prompt& p) {
  const auto scratch = scratch_folder::make();
  if (!scratch) return {.outcome = scratch.error()};
  result<> ready = p.furnish ? p.furnish(scratch->path()) : result<>();
  if (ready) ready = write_changes(scratch->path(), {}, p.files);
  if (!ready) return {.outcome = ready.error()};
  const std::set<std::filesystem::path> furniture = files_in(scratch->path());
  process_options how{.dir = scratch->path(),
                      .env = env,
                      .timeout_s = options.timeout_s,
                      .cancelled = [&] { return options.host.cancelled(); },
                      .input = p.system + "\n\n" + p.user,
                      .confine = unconfined};  // it is the user's own tool
  how.env["PLEACH_SEED"] = std::to_string(p.seed >> 33U);
  how.env["PWD"] = how.dir.string();
  const process_result ran = run_process(options.command, how);
  if (ran.failure && ran.failure->timed_out)
    return {.outcome = reply{.text = ran.failure->message, .status = reply_status::cut_off}};
  if (ran.failure)
    return {.outcome = error{ran.failure->message + ": " + clip(trim(ran.failure->log), 300)}.at(
                options.command[0]),
            .may_pass = !ran.failure->message.starts_with("cannot start")};

  const std::string diff = unified_diff(p.files, files_after(p, scratch->path(), furniture));
  // What it printed may hold diffs of its own, so with edits only its first line stays.
  reply said{.text = ran.out,
             .status = ran.out_cut ? reply_status::cut_off : reply_status::complete};
  drop_reasoning(said);
  if (!diff.empty()) said = {.text = std::string(split(trim(said.text), '\n')[0]) + "\n" + diff};
  said.text = secrets::all().without_model_keys(std::move(said.text));
  return {.outcome = std::move(said)};
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<model> command_model(detail::command_model_options options) {
  if (options.command.empty()) return error{"the command is empty"};
  detail::environment env;
  if (const std::string& name = options.key_variable; !name.empty()) {
    env[name] = detail::secrets::all().take(name);
    if (!env[name]) return error{"the key's environment variable is not set"};
  }
  return model([held = std::move(options), env](const prompt& p) {
    return detail::with_retries(held.host, held.patience_s, p.seed,
                                [&] { return detail::ask_command(held, env, p); });
  });
}

}  // namespace pleach
