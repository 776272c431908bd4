// Slurm's commands: sbatch, squeue and scancel.
#pragma once

#include <fmt/format.h>
#include <signal.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <pleach/exec/process.hpp>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

struct slurm_job {
  std::string id{};
  std::string name{};
  std::string state{};
  int wait_status = 0;  ///< Of the batch script, as `waitpid` gives it.

  [[nodiscard]] bool ended() const {
    constexpr std::array ends{"BOOT_FAIL", "CANCELLED",    "COMPLETED",     "DEADLINE",
                              "FAILED",    "NODE_FAIL",    "OUT_OF_MEMORY", "PREEMPTED",
                              "REVOKED",   "SPECIAL_EXIT", "TIMEOUT"};
    return std::find(ends.begin(), ends.end(), state) != ends.end();
  }

  /// Why a job that ended left no result. Only a crash of the worker is the candidate's doing.
  [[nodiscard]] failure loss() const {
    const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    const bool crashed =
        state == "FAILED" && (signal == SIGILL || signal == SIGABRT || signal == SIGBUS ||
                              signal == SIGFPE || signal == SIGSEGV);
    if (state == "OUT_OF_MEMORY") return {.message = "out of memory in Slurm job " + id};
    if (crashed)
      return {.message = fmt::format("ended by signal {} ({})", signal, ::strsignal(signal)),
              .signal = signal};
    return {.message = "Slurm job " + id + " left no result, and is " + state,
            .machine_fault = true};
  }
};

class slurm_queue {
 public:
  /// `env` is for Slurm's commands.
  explicit slurm_queue(environment env) : env_(std::move(env)) {}

  /// The user's jobs whose names begin so, with those that ended in the last minutes.
  result<std::vector<slurm_job>> jobs(std::string_view prefix) const {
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

  /// Runs `argv` alone on one node. The script is fixed, so no shell reads a user's text.
  result<std::string> submit(const std::string& name, const std::filesystem::path& folder,
                             const std::vector<std::string>& options,
                             const std::vector<std::string>& argv) const {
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

  result<> cancel(std::vector<std::string> ids) const {
    ids.insert(ids.begin(), {"scancel", "--quiet"});
    PLEACH_DETAIL_TRY(call(ids));
    return {};
  }

 private:
  result<std::string> call(const std::vector<std::string>& argv, std::string input = {}) const {
    process_result ran = run_process(
        argv, {.env = env_, .timeout_s = 120, .log_bytes = 64U << 20U, .input = std::move(input)});
    if (!ran.failure) return std::move(ran.out);
    return error{trim(ran.err).empty() ? argv[0] + ": " + ran.failure->message
                                       : clip(trim(ran.err), 300)};
  }

  environment env_;
};

}  // namespace pleach::detail
