#pragma once

#include <fmt/format.h>
#include <signal.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/exec/detail/slurm_queue.hpp>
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

PLEACH_DETAIL_INLINE result<std::vector<slurm_job>> slurm_queue::jobs(
    std::string_view prefix) const {
  const auto out = call({"squeue", "--me", "--noheader", "--all", "--states=all",
                         "--Format=JobID:32,State:32,exit_code:16,Name:128"});
  PLEACH_DETAIL_TRY(out);
  std::vector<slurm_job> found;
  for (const std::string_view line : split(*out, '\n')) {
    slurm_job j;
    std::istringstream words{std::string(line)};
    std::string code;  // "11", or in later versions "0:11"
    if (!(words >> j.id >> j.state >> code >> j.name) || !j.name.starts_with(prefix)) continue;
    j.wait_status = parse_number<int>(split(code, ':').back()).value_or(0);
    found.push_back(std::move(j));
  }
  return found;
}

PLEACH_DETAIL_INLINE result<std::string> slurm_queue::submit(
    const std::string& name, const std::filesystem::path& folder,
    const std::vector<std::string>& options, const std::vector<std::string>& argv) const {
  std::vector<std::string> command{"sbatch", "--exclusive"};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(),
                 {"--parsable", "--nodes=1", "--no-requeue", "--job-name=" + name,
                  "--chdir=" + folder.string(), "--output=" + name + ".log", "/dev/stdin"});
  command.insert(command.end(), argv.begin(), argv.end());
  const auto out = call(command, "#!/bin/sh\nexec \"$@\"\n");
  PLEACH_DETAIL_TRY(out);
  return std::string(split(split(trim(*out), '\n').back(), ';').front());
}

PLEACH_DETAIL_INLINE result<> slurm_queue::cancel(std::vector<std::string> ids) const {
  ids.insert(ids.begin(), {"scancel", "--quiet"});
  PLEACH_DETAIL_TRY(call(ids));
  return {};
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
