// An executor that runs each job on a node of a Slurm cluster, and the worker that it starts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <pleach/exec/detail/folders.hpp>
#include <pleach/exec/detail/slurm_queue.hpp>
#include <pleach/memory/detail/document.hpp>
#include <pleach/memory/detail/job_file.hpp>
#include <pleach/search/executor.hpp>
#include <pleach/search/perform.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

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

namespace detail {

inline constexpr document_format job_format{"pleach-slurm-job"};
inline constexpr document_format job_result_format{"pleach-slurm-result"};

}  // namespace detail

/// A job has one node to itself, so both sides of every pair share that node and nothing else
/// disturbs them. A job that is lost or pre-empted is a fault of the machine.
///
/// Jobs are named by their content. If the process is killed they run on, and a resumed campaign
/// takes them or their results up; `abandon` cancels them all.
class slurm {
 public:
  /// All nodes must see `folder` at the same path. Only one process may use it at a time.
  static result<slurm> open(const std::filesystem::path& folder, slurm_options options) {
    if (options.worker.empty() || options.jobs == 0)
      return error{"Slurm needs a worker command, and room for at least one job"};
    std::error_code code;
    std::filesystem::create_directories(folder, code);
    if (code) return error{code.message()}.at(folder.string());
    slurm s(detail::full_path(folder), std::move(options));
    PLEACH_DETAIL_TRY(s.look());
    return s;
  }

  [[nodiscard]] std::size_t capacity() const noexcept { return options_.jobs; }

  /// Whether Slurm, when last asked, had no job of this folder that was waiting or running.
  [[nodiscard]] bool idle() const { return active().empty(); }

  void submit(const job& work) {
    tidy();
    // A resumed campaign may know more, and so ask for the same job on other terms.
    const job lasting{work.id, work.kind, work.node, work.subject, work.reference, {}, work.seed};
    const std::string name =
        prefix_ + detail::hex_text(
                      detail::hash_text(detail::dump({detail::encode(lasting), options_.worker})));
    ticket& t = out_.emplace_back(ticket{.id = work.id, .name = name});
    for (const detail::slurm_job& j : active()) {
      if (j.name == name) t.slurm_id = j.id;
    }
    if (!t.slurm_id.empty() || has_result(t)) return;
    std::vector<std::string> argv = options_.worker;
    argv.push_back(file(name, ".job").string());
    const auto written = detail::write_document(argv.back(), detail::job_format, work);
    const auto id = written ? queue_.submit(name, folder_, options_.sbatch, argv)
                            : result<std::string>(written.error());
    if (id) {
      t.slurm_id = *id;
    } else {
      t.lost = failure{.message = id.error().message, .machine_fault = true};
    }
  }

  std::optional<finished_job> collect() {
    tidy();
    // If the controller does not answer, the jobs may well be running; ask again later.
    if (options_.host.now() - looked_at_ >= options_.poll_s && look()) {
      for (ticket& t : out_) note_loss(t);
    }
    for (auto t = out_.begin(); t != out_.end(); ++t) {
      if (!t->lost && !has_result(*t)) continue;
      finished_job done{t->id, result_of(*t)};
      handed_ = t->name;
      spent_.insert(t->slurm_id);
      out_.erase(t);
      return done;
    }
    options_.host.sleep(0.05);
    return std::nullopt;
  }

  /// Results that have arrived stay, for a resume.
  void abandon() {
    tidy();
    std::set<std::string> ids;
    static_cast<void>(look());
    for (const detail::slurm_job& j : active()) ids.insert(j.id);
    for (const ticket& t : out_) {
      if (!t.slurm_id.empty()) ids.insert(t.slurm_id);
    }
    out_.clear();
    if (!ids.empty() && queue_.cancel({ids.begin(), ids.end()})) spent_.merge(ids);
  }

 private:
  struct ticket {
    job_id id = 0;
    std::string name{};
    std::string slurm_id{};
    std::optional<double> ended_at{};
    std::optional<failure> lost{};
  };

  slurm(std::filesystem::path folder, slurm_options options)
      : folder_(std::move(folder)),
        options_(std::move(options)),
        queue_(options_.env),
        prefix_("pleach-" + detail::hex_text(detail::hash_text(folder_.string())) + "-") {}

  [[nodiscard]] std::filesystem::path file(const std::string& name, const char* ending) const {
    return folder_ / (name + ending);
  }

  [[nodiscard]] bool has_result(const ticket& t) const {
    std::error_code ignored;
    return std::filesystem::exists(file(t.name, ".result"), ignored);
  }

  [[nodiscard]] std::vector<detail::slurm_job> active() const {
    std::vector<detail::slurm_job> jobs = seen_;
    std::erase_if(jobs, [&](const detail::slurm_job& j) {
      return j.ended() || j.state == "COMPLETING" || spent_.contains(j.id);
    });
    return jobs;
  }

  result<> look() {
    looked_at_ = options_.host.now();
    auto jobs = queue_.jobs(prefix_);
    PLEACH_DETAIL_TRY(jobs);
    seen_ = std::move(*jobs);
    return {};
  }

  void note_loss(ticket& t) const {
    const auto found = std::find_if(seen_.begin(), seen_.end(),
                                    [&](const detail::slurm_job& j) { return j.id == t.slurm_id; });
    if (t.lost || (found != seen_.end() && !found->ended())) return;
    const detail::slurm_job last =
        found != seen_.end() ? *found : detail::slurm_job{t.slurm_id, t.name, "unknown"};
    if (!t.ended_at) t.ended_at = looked_at_;
    const bool may_appear = last.state == "COMPLETED" || found == seen_.end();
    if (!may_appear || looked_at_ - *t.ended_at >= options_.file_wait_s) t.lost = last.loss();
  }

  job_result result_of(ticket& t) const {
    if (has_result(t)) {
      auto read =
          detail::read_document<job_result>(file(t.name, ".result"), detail::job_result_format);
      if (read) return std::move(*read);
      t.lost = failure{.message = read.error().message, .machine_fault = true};
    }
    if (const auto log = detail::read_text(file(t.name, ".log"), 64))
      t.lost->log = detail::supervisor::excerpt("", *log);
    return {.failure = t.lost};
  }

  /// A result is removed only at the next call, when the caller has stored it.
  void tidy() {
    if (handed_.empty()) return;
    std::error_code ignored;
    for (const char* ending : {".job", ".result", ".log"})
      std::filesystem::remove(file(handed_, ending), ignored);
    handed_.clear();
  }

  std::filesystem::path folder_;
  slurm_options options_;
  detail::slurm_queue queue_;
  std::string prefix_;
  std::vector<ticket> out_;
  std::vector<detail::slurm_job> seen_;
  std::set<std::string> spent_;  ///< Slurm's ids of jobs that were collected or cancelled.
  std::string handed_;
  double looked_at_ = 0;
};

namespace detail {

/// The name that Slurm gives this node; empty outside a job.
inline std::string slurm_node() {
  const char* name = std::getenv("SLURMD_NODENAME");
  return name != nullptr ? name : "";
}

}  // namespace detail

/// Does the job in `job_file` and writes its result beside it, unless it was cancelled.
template <class Target, stopping_rule Rule = sequential_rule>
result<> work_on(Target&& target, const std::filesystem::path& job_file, host around = {},
                 const Rule& rule = {}) {
  const auto work = detail::read_document<job>(job_file, detail::job_format);
  PLEACH_DETAIL_TRY(work);
  around.place = detail::slurm_node();
  const job_result done = perform(target, *work, around, rule);
  // Slurm signals all processes of a job at once, so the target's may have gone a moment earlier.
  if (done.failure && done.failure->signal == SIGTERM) around.pause(1);
  if (around.cancelled()) return error{"cancelled"};
  return detail::write_document(detail::result_path(job_file), detail::job_result_format, done);
}

}  // namespace pleach
