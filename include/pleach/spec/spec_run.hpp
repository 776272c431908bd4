#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <pleach/agent/models/model_advisor.hpp>
#include <pleach/credit/credit.hpp>
#include <pleach/exec/local_pool.hpp>
#include <pleach/exec/system_probe.hpp>
#include <pleach/memory/credit_file.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/memory/knowledge_base.hpp>
#include <pleach/memory/tradeoff_file.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/spec/detail/dry_run.hpp>
#include <pleach/spec/detail/spec_on_slurm.hpp>
#include <pleach/tradeoff/tradeoff.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

/// A spec's campaign with its journal, pool and knowledge base: what `pleach tune` runs.
class spec_run {
 public:
  using campaign_type = campaign<critic<detail::model_advisor, default_critic>>;

  /// Begins a campaign in `run_dir`, or takes up the one that is there.
  static result<spec_run> open(spec source, const std::filesystem::path& run_dir,
                               const std::optional<std::filesystem::path>& knowledge_dir = {},
                               detail::journal_options storing = {});

  /// Searches to the end, and exports the best state. An export or a knowledge base that cannot be
  /// written gives a warning, since the journal has everything and the next call writes it.
  result<summary> run();

  /// What each parameter of the best state was worth. Every measurement is stored as it is made, so
  /// doing this again only checks the advice.
  result<pleach::credit> measure_credit(credit_options options) {
    return credit_by(options, workers());
  }

  /// Speed against accuracy or a limited metric. Its measurements are stored likewise.
  result<pleach::tradeoff> measure_tradeoff(const detail::tradeoff_options& options) {
    return tradeoff_by(options, workers());
  }

  /// The same three with a target of your own, on the calling thread. See `parse_search`.
  template <target Target>
  result<summary> run(Target& own) {
    return run_by([&] { return search_.run(own); });
  }
  template <target Target>
  result<pleach::credit> measure_credit(Target& own, credit_options options) {
    return credit_by(options, detail::workers_of(own, source_.options.host));
  }
  template <target Target>
  result<pleach::tradeoff> measure_tradeoff(Target& own, const detail::tradeoff_options& options) {
    return tradeoff_by(options, detail::workers_of(own, source_.options.host));
  }

  [[nodiscard]] campaign_type& search() noexcept { return search_; }

  /// The warnings since the last call.
  std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

 private:
  spec_run(spec source, campaign_type search, detail::command_target target, knowledge known,
           std::optional<std::filesystem::path> knowledge_dir);

  void warn(const std::vector<std::string>& lines) {
    warnings_.insert(warnings_.end(), lines.begin(), lines.end());
  }

  result<summary> run_by(const std::function<result<summary>()>& searching);

  result<pleach::credit> credit_by(credit_options options, result<detail::any_executor> on);
  result<pleach::tradeoff> tradeoff_by(const detail::tradeoff_options& options,
                                       result<detail::any_executor> on);
  result<detail::any_executor> workers();
  result<> hire(model& coder);
  void write_exports(const pleach::credit* earned);

  struct lasting;

  spec source_;
  campaign_type search_;
  detail::command_target target_;
  std::shared_ptr<lasting> lasting_;  ///< It stays in its place when this moves.
  knowledge known_;
  std::optional<std::filesystem::path> knowledge_dir_;
  std::vector<std::string> warnings_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/spec/detail/spec_run.ipp>
#endif
