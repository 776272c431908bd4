#pragma once

#include <filesystem>
#include <pleach/agent/command_model.hpp>
#include <pleach/agent/detail/reasoning.hpp>
#include <pleach/agent/detail/retry.hpp>
#include <pleach/agent/detail/write_changes.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/detail/scratch_folder.hpp>
#include <pleach/exec/detail/secrets.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

inline attempt<reply> ask_command(const command_model_options& options, const environment& env,
                                  const prompt& p) {
  const auto scratch = scratch_folder::make();
  const result<> ready = scratch ? write_changes(scratch->path(), {}, p.files) : scratch.error();
  if (!ready) return {.outcome = ready.error()};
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

  // Tools leave all sorts of things behind, so a new file counts only if it is like an old one.
  std::vector<std::string> kinds;
  for (const auto& [path, unused] : p.files) {
    const std::filesystem::path file(path);
    kinds.push_back(file.has_extension() ? "*" + file.extension().string() : path);
  }
  const auto edited = source_tree::read(scratch->path(), kinds);
  const std::string diff = edited ? unified_diff(p.files, edited->original()) : "";
  // What it printed may hold diffs of its own, so with edits only its first line stays.
  reply said{.text = ran.out,
             .status = ran.out_cut ? reply_status::cut_off : reply_status::complete};
  drop_reasoning(said);
  if (!diff.empty()) said = {.text = std::string(split(trim(said.text), '\n')[0]) + "\n" + diff};
  said.text = secrets::all().without_model_keys(std::move(said.text));
  return {.outcome = std::move(said)};
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<model> command_model(command_model_options options) {
  if (options.command.empty()) return error{"the command is empty"};
  environment env;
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
