// Slurm's commands: sbatch, squeue and scancel.
#pragma once

#include <filesystem>
#include <pleach/core/result.hpp>
#include <pleach/exec/process.hpp>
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

  [[nodiscard]] bool ended() const;

  /// Why a job that ended left no result. Only a crash of the worker is the candidate's doing.
  [[nodiscard]] failure loss() const;
};

class slurm_queue {
 public:
  /// `env` is for Slurm's commands.
  explicit slurm_queue(environment env) : env_(std::move(env)) {}

  /// The user's jobs whose names begin so, with those that ended in the last minutes.
  result<std::vector<slurm_job>> jobs(std::string_view prefix) const;

  /// Runs `argv` alone on one node. The script is fixed, so no shell reads a user's text.
  result<std::string> submit(const std::string& name, const std::filesystem::path& folder,
                             const std::vector<std::string>& options,
                             const std::vector<std::string>& argv) const;

  result<> cancel(std::vector<std::string> ids) const;

 private:
  result<std::string> call(const std::vector<std::string>& argv, std::string input = {}) const;

  environment env_;
};

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/exec/detail/slurm_queue.ipp>
#endif
