#pragma once

#include <fmt/format.h>
#include <signal.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/exec/detail/slurm_queue.hpp>
#include <pleach/exec/processes/spawn.hpp>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

PLEACH_DETAIL_INLINE bool slurm_job::ended() const {
  constexpr std::array ends{"BOOT_FAIL", "CANCELLED",    "COMPLETED",     "DEADLINE",
                            "FAILED",    "NODE_FAIL",    "OUT_OF_MEMORY", "PREEMPTED",
                            "REVOKED",   "SPECIAL_EXIT", "TIMEOUT"};
  return std::find(ends.begin(), ends.end(), state) != ends.end();
}

PLEACH_DETAIL_INLINE failure slurm_job::loss() const {
  const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
  const bool crashed =
      state == "FAILED" && (signal == SIGILL || signal == SIGABRT || signal == SIGBUS ||
                            signal == SIGFPE || signal == SIGSEGV);
  if (state == "OUT_OF_MEMORY") return {.message = "out of memory in Slurm job " + id};
  if (crashed)
    return {.message = fmt::format("ended by signal {} ({})", signal, ::strsignal(signal)),
            .signal = signal};
  return {.message = "Slurm job " + id + " left no result, and is " + state, .machine_fault = true};
}

PLEACH_DETAIL_INLINE slurm_queue::slurm_queue(environment env, std::vector<std::string> options)
    : env_(std::move(env)), options_(std::move(options)) {
  // The user's own defaults would hide jobs, change the format, ask questions or wait.
  for (const std::string& entry : merged_environment(env_)) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_") || name == "SBATCH_WAIT" ||
        name == "SBATCH_ARRAY_INX")
      env_[name].reset();
  }
  const std::string named = setting("--clusters", "-M", "SBATCH_CLUSTERS");
  for (const std::string_view cluster : split(named, ',')) {
    if (cluster != "all") clusters_.emplace(cluster);
  }
}

PLEACH_DETAIL_INLINE std::string slurm_queue::setting(std::string_view name,
                                                      std::string_view letter,
                                                      const char* variable) const {
  for (std::size_t i = options_.size(); i-- > 0;) {
    const std::string& word = options_[i];
    if ((word == name || word == letter) && i + 1 < options_.size()) return options_[i + 1];
    if (word.starts_with(std::string(name) + "=")) return word.substr(name.size() + 1);
    if (!letter.empty() && word.starts_with(letter)) return word.substr(letter.size());
  }
  if (env_.contains(variable)) return env_.at(variable).value_or("");
  const char* inherited = std::getenv(variable);
  return inherited != nullptr ? inherited : "";
}

PLEACH_DETAIL_INLINE result<std::vector<slurm_job>> slurm_queue::jobs(
    std::string_view prefix) const {
  std::vector<slurm_job> found;
  for (const std::string& cluster : clusters_) {
    const auto out = call({"squeue", "--me", "--noheader", "--all", "--states=all",
                           cluster.empty() ? "--federation" : "--clusters=" + cluster,
                           "--Format=JobID:32,State:32,exit_code:16,Name:128"});
    PLEACH_DETAIL_TRY(out);
    for (const std::string_view line : split(*out, '\n')) {
      slurm_job j;
      std::istringstream words{std::string(line)};
      std::string code;  // "11", or in later versions "0:11"
      if (!(words >> j.id >> j.state >> code >> j.name) || !j.name.starts_with(prefix)) continue;
      if (j.state == "REVOKED") continue;  // in a federation: it runs on another cluster
      if (!cluster.empty()) j.id += ";" + cluster;
      j.wait_status = parse_number<int>(split(code, ':').back()).value_or(0);
      found.push_back(std::move(j));
    }
  }
  return found;
}

PLEACH_DETAIL_INLINE result<std::string> slurm_queue::submit(const std::string& name,
                                                             const std::filesystem::path& folder,
                                                             const std::vector<std::string>& argv,
                                                             std::vector<std::string> excluded) {
  std::vector<std::string> command{"sbatch", "--exclusive"};
  // A whole node does not come with all its memory. Two ways to ask for memory are an error.
  if (setting("--mem", "", "SBATCH_MEM_PER_NODE").empty() &&
      setting("--mem-per-cpu", "", "SBATCH_MEM_PER_CPU").empty() &&
      setting("--mem-per-gpu", "", "SBATCH_MEM_PER_GPU").empty())
    command.emplace_back("--mem=0");
  command.insert(command.end(), options_.begin(), options_.end());
  if (!excluded.empty()) {
    if (std::string own = setting("--exclude", "-x", "SBATCH_EXCLUDE"); !own.empty())
      excluded.push_back(std::move(own));
    command.push_back("--exclude=" + join(excluded, ","));
  }
  command.insert(command.end(),
                 {"--parsable", "--nodes=1", "--no-requeue", "--job-name=" + name,
                  "--chdir=" + folder.string(), "--output=" + name + ".log", "/dev/stdin"});
  command.insert(command.end(), argv.begin(), argv.end());
  const auto out = call(command, "#!/bin/sh\nexec \"$@\"\n");
  PLEACH_DETAIL_TRY(out);
  const std::string id(split(trim(*out), '\n').back());
  if (const auto parts = split(id, ';'); parts.size() > 1) clusters_.emplace(parts[1]);
  return id;
}

PLEACH_DETAIL_INLINE result<> slurm_queue::cancel(const std::vector<std::string>& ids) const {
  result<> outcome;
  for (const std::string& cluster : clusters_) {
    std::vector<std::string> command{"scancel", "--quiet"};
    if (!cluster.empty()) command.push_back("--clusters=" + cluster);
    const std::size_t fixed = command.size();
    for (const std::string& id : ids) {
      const std::vector<std::string_view> parts = split(id, ';');
      if ((parts.size() > 1 ? parts[1] : "") == cluster) command.emplace_back(parts[0]);
    }
    if (command.size() == fixed) continue;
    if (const auto out = call(command); !out) outcome = out.error();
  }
  return outcome;
}

PLEACH_DETAIL_INLINE result<std::string> slurm_queue::call(const std::vector<std::string>& argv,
                                                           std::string input) const {
  process_result ran = run_process(
      argv, {.env = env_, .timeout_s = 120, .log_bytes = 64U << 20U, .input = std::move(input)});
  if (!ran.failure) return std::move(ran.out);
  return error{trim(ran.err).empty() ? argv[0] + ": " + ran.failure->message
                                     : clip(trim(ran.err), 300)};
}

}  // namespace pleach::detail
