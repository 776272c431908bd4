// An executor that runs each job on a node of a Slurm cluster, and the worker that it starts.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <pleach/exec/detail/slurm_queue.hpp>
#include <pleach/search/executor.hpp>
#include <pleach/search/perform.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// How jobs are submitted to a cluster.
struct slurm_options {
  /// A program that calls `work_on` with the path that is added as its last argument.
  std::vector<std::string> worker{};
  std::vector<std::string> sbatch{};  ///< Such as {"--partition=mi300", "--gres=gpu:8"}.
  std::size_t jobs = 2;               ///< In the queue at once.
  double poll_s = 5;                  ///< Between calls of squeue. Results are seen sooner.
  /// How long a shared file system may take to show the result of a job that completed.
  double file_wait_s = 90;
  environment env{};  ///< For Slurm's commands, and so for the jobs.
  pleach::host host{};
};

}  // namespace detail

/// A job has one node to itself, so both sides of every pair share that node and nothing else
/// disturbs them. A job that is lost or pre-empted is a fault of the machine. A node on which
/// the baseline fails too is excluded, and the job is done again on another.
///
/// Jobs are named by their content. If the process is killed they run on, and a resumed campaign
/// takes them or their results up; `abandon` cancels them all.
class slurm {
 public:
  /// All nodes must see `folder` at the same path. Only one process may use it at a time.
  static result<slurm> open(const std::filesystem::path& folder, detail::slurm_options options);

  [[nodiscard]] std::size_t capacity() const noexcept { return options_.jobs; }

  /// Whether Slurm, when last asked, had no job of this folder that was waiting or running.
  [[nodiscard]] bool idle() const { return active().empty(); }

  void submit(const job& work);

  std::optional<finished_job> collect();

  /// Results that have arrived stay, for a resume.
  void abandon();

 private:
  struct ticket {
    job work{};
    std::string name{};
    std::string slurm_id{};
    std::optional<double> ended_at{};
    std::optional<failure> lost{};
    std::map<std::string, std::string> unfit{};  ///< The nodes that it has been moved from.
  };

  slurm(std::filesystem::path folder, detail::slurm_options options);

  [[nodiscard]] std::filesystem::path file(const std::string& name, const char* ending) const;

  [[nodiscard]] bool has_result(const ticket& t) const;

  [[nodiscard]] std::vector<detail::slurm_job> active() const;

  result<> look();

  result<> send(ticket& t);
  /// Whether `t` goes to another node. If not, `done` says which nodes stay excluded for it.
  bool move_on(ticket& t, job_result& done);
  void note_loss(ticket& t) const;

  job_result result_of(ticket& t) const;

  /// A result is removed only at the next call, when the caller has stored it.
  void tidy();

  std::filesystem::path folder_;
  detail::slurm_options options_;
  detail::slurm_queue queue_;
  std::string prefix_;
  std::vector<ticket> out_;
  std::vector<detail::slurm_job> seen_;
  std::set<std::string> spent_;  ///< Slurm's ids of jobs that were collected or cancelled.
  std::set<std::string> excluded_;
  std::string handed_;
  double looked_at_ = 0;
};

namespace detail {

/// The name that Slurm gives this node; empty outside a job.
std::string slurm_node();

result<> work_on_file(const std::filesystem::path& job_file, host around,
                      const std::function<job_result(const job&, const host&)>& carry_out);

}  // namespace detail

/// Does the job in `job_file` and writes its result beside it, unless it was cancelled.
template <class Target, stopping_rule Rule = sequential_rule>
result<> work_on(Target&& target, const std::filesystem::path& job_file, host around = {},
                 const Rule& rule = {}) {
  return detail::work_on_file(job_file, std::move(around), [&](const job& work, const host& here) {
    return perform(target, work, here, rule);
  });
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/exec/detail/slurm.ipp>
#endif
