#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <pleach/agent/reply_log.hpp>
#include <pleach/study/read_study.hpp>
#include <pleach/study/read_trajectory.hpp>
#include <pleach/study/study_files.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

class batch_mailbox;
class input_ledger;
class record_cache;

/// The most model calls that a study makes from an empty folder.
result<std::size_t> max_model_calls(const study_spec& s);

}  // namespace detail

/// A study's file with its folder: what `pleach study` runs. Frozen programs, feedback, replies and
/// evaluations are all stored by the hash of what they depend on, so a second run pays for none of
/// them again, and a changed study only for what changed.
class study_run {
 public:
  static result<study_run> open(study_spec source, const std::filesystem::path& dir,
                                const host& around = {});

  /// The error of a baseline that fails begins with "the baseline".
  result<study_result> run();

  /// If `run` stopped because a model works by batches: the files of prompts that are to be sent.
  [[nodiscard]] const std::vector<std::filesystem::path>& requests() const noexcept {
    return requests_;
  }

 private:
  study_run(study_spec source, std::filesystem::path dir,
            std::shared_ptr<const detail::record_cache> frozen)
      : source_(std::move(source)), dir_(std::move(dir)), frozen_(std::move(frozen)) {}

  result<model> connect(const std::string& name, detail::model_spec described, const reply_log& log,
                        const host& around);

  result<study_result> run_as_far_as_replies_go(const study_options& options);

  /// Fails with what the user has to do, if a prompt is due.
  result<> post_requests();

  result<workload> workload_of(const detail::trajectory_spec& t) const;

  result<checkpoint> checkpoint_of(const detail::trajectory_spec& t) const;

  study_spec source_;
  std::filesystem::path dir_;
  std::shared_ptr<const detail::record_cache> frozen_;
  std::shared_ptr<detail::input_ledger> inputs_;
  std::shared_ptr<detail::run_store> runs_;
  std::vector<detail::named_model> models_;
  std::map<std::string, std::shared_ptr<detail::batch_mailbox>> mailboxes_;  ///< By model.
  std::vector<std::filesystem::path> requests_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/study/detail/study_run.ipp>
#endif
