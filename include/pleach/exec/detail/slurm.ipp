#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/exec/processes/supervisor.hpp>
#include <pleach/exec/slurm.hpp>
#include <pleach/memory/storage/document.hpp>
#include <pleach/memory/storage/job_file.hpp>
#include <pleach/search/bench/baseline_probe.hpp>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

inline constexpr document_format job_format{"pleach-slurm-job"};
inline constexpr document_format job_result_format{"pleach-slurm-result"};

}  // namespace detail

PLEACH_DETAIL_INLINE result<slurm> slurm::open(const std::filesystem::path& folder,
                                               detail::slurm_options options) {
  if (options.worker.empty() || options.jobs == 0)
    return error{"Slurm needs a worker command, and room for at least one job"};
  std::error_code code;
  std::filesystem::create_directories(folder, code);
  if (code) return error{code.message()}.at(folder.string());
  slurm s(detail::full_path(folder), std::move(options));
  PLEACH_DETAIL_TRY(s.look());
  return s;
}

PLEACH_DETAIL_INLINE void slurm::submit(const job& work) {
  tidy();
  // A resumed campaign may know more, and so ask for the same job on other terms.
  const job lasting{.id = work.id,
                    .kind = work.kind,
                    .node = work.node,
                    .subject = work.subject,
                    .reference = work.reference,
                    .plan = {},
                    .seed = work.seed};
  const std::string name =
      prefix_ +
      detail::hex_text(detail::hash_text(detail::dump({detail::encode(lasting), options_.worker})));
  ticket& t = out_.emplace_back(ticket{.work = work, .name = name});
  for (const detail::slurm_job& j : active()) {
    if (j.name == name) t.slurm_id = j.id;
  }
  if (!t.slurm_id.empty() || has_result(t)) return;
  if (const result<> sent = send(t); !sent)
    t.lost = failure{.message = sent.error().message, .machine_fault = true};
}

PLEACH_DETAIL_INLINE result<> slurm::send(ticket& t) {
  std::vector<std::string> argv = options_.worker;
  argv.push_back(file(t.name, ".job").string());
  PLEACH_DETAIL_TRY(detail::write_document(argv.back(), detail::job_format, t.work));
  const auto id = queue_.submit(t.name, folder_, argv, {excluded_.begin(), excluded_.end()});
  PLEACH_DETAIL_TRY(id);
  t.slurm_id = *id;
  t.ended_at.reset();
  return {};
}

PLEACH_DETAIL_INLINE bool slurm::move_on(ticket& t, job_result& done) {
  if (done.set_aside.empty()) {
    done.set_aside = t.unfit;
    return false;
  }
  // A baseline that fails on so many nodes, or on the only one, is at fault itself.
  constexpr std::size_t max_unfit = 3;
  const std::size_t before = t.unfit.size();
  t.unfit.merge(std::exchange(done.set_aside, {}));
  for (const auto& [place, unused] : t.unfit) excluded_.insert(place);
  if (std::error_code ignored; t.unfit.size() > before && t.unfit.size() <= max_unfit &&
                               std::filesystem::remove(file(t.name, ".result"), ignored) && send(t))
    return true;
  for (const auto& [place, unused] : t.unfit) excluded_.erase(place);
  return false;
}

PLEACH_DETAIL_INLINE std::optional<finished_job> slurm::collect() {
  tidy();
  // If the controller does not answer, the jobs may well be running; ask again later.
  if (options_.host.now() - looked_at_ >= options_.poll_s && look()) {
    for (ticket& t : out_) note_loss(t);
  }
  for (auto t = out_.begin(); t != out_.end(); ++t) {
    if (!t->lost && !has_result(*t)) continue;
    finished_job done{.id = t->work.id, .result = result_of(*t)};
    spent_.insert(t->slurm_id);
    if (move_on(*t, done.result)) continue;
    handed_ = t->name;
    out_.erase(t);
    return done;
  }
  options_.host.sleep(0.05);
  return std::nullopt;
}

PLEACH_DETAIL_INLINE void slurm::abandon() {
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

PLEACH_DETAIL_INLINE slurm::slurm(std::filesystem::path folder, detail::slurm_options options)
    : folder_(std::move(folder)),
      options_(std::move(options)),
      queue_(options_.env, options_.sbatch),
      prefix_("pleach-" + detail::hex_text(detail::hash_text(folder_.string())) + "-") {}

PLEACH_DETAIL_INLINE std::filesystem::path slurm::file(const std::string& name,
                                                       const char* ending) const {
  return folder_ / (name + ending);
}

PLEACH_DETAIL_INLINE bool slurm::has_result(const ticket& t) const {
  std::error_code ignored;
  return std::filesystem::exists(file(t.name, ".result"), ignored);
}

PLEACH_DETAIL_INLINE std::vector<detail::slurm_job> slurm::active() const {
  std::vector<detail::slurm_job> jobs = seen_;
  std::erase_if(jobs, [&](const detail::slurm_job& j) {
    return j.ended() || j.state == "COMPLETING" || spent_.contains(j.id);
  });
  return jobs;
}

PLEACH_DETAIL_INLINE result<> slurm::look() {
  looked_at_ = options_.host.now();
  auto jobs = queue_.jobs(prefix_);
  PLEACH_DETAIL_TRY(jobs);
  seen_ = std::move(*jobs);
  return {};
}

PLEACH_DETAIL_INLINE void slurm::note_loss(ticket& t) const {
  const auto found = std::find_if(seen_.begin(), seen_.end(),
                                  [&](const detail::slurm_job& j) { return j.id == t.slurm_id; });
  if (t.lost || (found != seen_.end() && !found->ended())) return;
  const detail::slurm_job last =
      found != seen_.end()
          ? *found
          : detail::slurm_job{.id = t.slurm_id, .name = t.name, .state = "unknown"};
  if (!t.ended_at) t.ended_at = looked_at_;
  const bool may_appear = last.state == "COMPLETED" || found == seen_.end();
  if (!may_appear || looked_at_ - *t.ended_at >= options_.file_wait_s) t.lost = last.loss();
}

PLEACH_DETAIL_INLINE job_result slurm::result_of(ticket& t) const {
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

PLEACH_DETAIL_INLINE void slurm::tidy() {
  if (handed_.empty()) return;
  std::error_code ignored;
  for (const char* ending : {".job", ".result", ".log"})
    std::filesystem::remove(file(handed_, ending), ignored);
  handed_.clear();
}

namespace detail {

PLEACH_DETAIL_INLINE std::string slurm_node() {
  const char* name = std::getenv("SLURMD_NODENAME");
  return name != nullptr ? name : "";
}

PLEACH_DETAIL_INLINE result<> work_on_file(
    const std::filesystem::path& job_file, host around,
    const std::function<job_result(const job&, const host&)>& carry_out) {
  const auto work = read_document<job>(job_file, job_format);
  PLEACH_DETAIL_TRY(work);
  around.place = slurm_node();
  job_result done = carry_out(*work, around);
  // Slurm signals all processes of a job at once, so the target's may have gone a moment earlier.
  if (done.failure && done.failure->signal == SIGTERM) around.pause(1);
  if (went_wrong(done) && !around.place.empty() && !around.cancelled()) {
    const auto here = [&](const job& probe) { return carry_out(probe, around); };
    if (const auto trouble = baseline_trouble(*work, done, here))
      done.set_aside[around.place] = *trouble;
  }
  if (around.cancelled()) return error{"cancelled"};
  return write_document(result_path(job_file), job_result_format, done);
}

}  // namespace detail
}  // namespace pleach
