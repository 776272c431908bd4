// Slurm's commands: sbatch, squeue and scancel.
#pragma once

#include <filesystem>
#include <pleach/core/result.hpp>
#include <pleach/exec/process.hpp>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

struct slurm_job {
  std::string id{};  ///< As sbatch prints it: "41", or on a named cluster "41;cluster".
  std::string name{};
  std::string state{};
  int wait_status = 0;  ///< Of the batch script, as `waitpid` gives it.

  [[nodiscard]] bool ended() const;

  /// Why a job that ended left no result. Only a crash of the worker is the candidate's doing.
  [[nodiscard]] failure loss() const;
};

class slurm_queue {
 public:
  /// `env` is for Slurm's commands, and `options` for sbatch.
  slurm_queue(environment env, std::vector<std::string> options);

  /// The user's jobs whose names begin so, with those that ended in the last minutes.
  result<std::vector<slurm_job>> jobs(std::string_view prefix) const;

  /// Runs `argv` alone on one node. The script is fixed, so no shell reads a user's text.
  result<std::string> submit(const std::string& name, const std::filesystem::path& folder,
                             const std::vector<std::string>& argv,
                             std::vector<std::string> excluded);

  result<> cancel(const std::vector<std::string>& ids) const;

 private:
  result<std::string> call(const std::vector<std::string>& argv, std::string input = {}) const;

  /// The value of the user's last such option, or else of the variable.
  [[nodiscard]] std::string setting(std::string_view name, std::string_view letter,
                                    const char* variable) const;

  environment env_;
  std::vector<std::string> options_;
  std::set<std::string> clusters_{""};  ///< To which jobs may have gone. "" is the user's own.
};

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/exec/detail/slurm_queue.ipp>
#endif
