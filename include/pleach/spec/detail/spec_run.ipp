#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/search/detail/reliability.hpp>
#include <pleach/spec/detail/export.hpp>
#include <pleach/spec/detail/spec_agents.hpp>
#include <pleach/spec/detail/spec_context.hpp>
#include <pleach/spec/spec_run.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

inline default_critic critic_for(const spec& source, const std::filesystem::path& run_dir) {
  default_critic watchful = source.critic.policies;
  watchful.get<machine_watch>().probe = system_probe(run_dir, command_target::owner(run_dir));
  watchful.get<plausibility_guard>().max_speedup = source.max_speedup;
  // Every command has a deadline, so a job can only stall once all of them could have passed.
  const measurement_options& m = source.options.measurement;
  const detail::command_set& c = source.commands;
  const std::size_t samples =
      2 * (m.warmup + m.retries + std::max(2 * m.max_pairs, m.final_pairs)) +
      detail::reliability::clean_runs;
  const double sample_s =
      c.serve
          ? c.serve->timeout_s + static_cast<double>(c.serve->warmup + c.serve->runs) * c.timeout_s
          : c.timeout_s;
  double& stall_s = watchful.get<health>().stall_s;
  stall_s += static_cast<double>(samples) * sample_s + 3 * c.build_timeout_s.value_or(0);
  if (source.slurm) stall_s = std::numeric_limits<double>::max();  // a queue may take any time
  return watchful;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<spec_run> spec_run::open(
    spec source, const std::filesystem::path& run_dir,
    const std::optional<std::filesystem::path>& knowledge_dir, journal_options storing) {
  if (!source.shapes.empty()) return error{"a spec with 'shapes' is for tune_shapes"};
  if (source.knowledge.hardware.empty()) source.knowledge.hardware = processor_name();
  const auto known =
      knowledge_dir
          ? knowledge_base(*knowledge_dir).recall(source.knowledge, source.commands.metric.origin)
          : knowledge{};
  PLEACH_DETAIL_TRY(known);
  source.options.priors = known->priors;
  if (source.credit) leave_time_for_credit(source.options, *source.credit);

  if (source.editable && !source.agents) return error{"'source' needs a 'model' to change it"};
  const auto coder = std::make_shared<model>();  // connected once the folder is ours
  model_advisor advisor;
  if (source.agents && source.agents->advise)
    advisor = {.model = [coder](const prompt& p) { return (*coder)(p); },
               .prompts = source.agents->options.prompts};
  campaign_type search(source.tuners(), source.options,
                       critic{advisor, detail::critic_for(source, run_dir)});
  search.add(*known);

  // The journal's lock comes first: it is what keeps a second process out of the builds.
  const std::filesystem::path journal_path = run_dir / "journal.jsonl";
  auto log = journal::open(journal_path, search, storing);
  PLEACH_DETAIL_TRY(log);
  const auto context = detail::context_of(source, run_dir);
  PLEACH_DETAIL_TRY(context);
  if (!log->context().empty()) {
    const result<> same =
        detail::check_same_run(detail::unordered_json::parse(log->context()), *context, run_dir);
    // With no trial yet there is nothing to lose, as when a broken baseline has been mended.
    if (!same && search.tree().trials() == 0 && ::unlink(journal_path.c_str()) == 0) {
      return open(std::move(source), run_dir, knowledge_dir, storing);
    }
    PLEACH_DETAIL_TRY(same);
  }
  PLEACH_DETAIL_TRY(log->set_context(detail::context_text(*context)));
  auto target = command_target::open(source, run_dir);
  PLEACH_DETAIL_TRY(target);
  spec_run run(std::move(source), std::move(search), std::move(*target), *known, knowledge_dir);
  if (run.source_.agents) PLEACH_DETAIL_TRY(run.hire(*coder));
  if (!run.source_.start.empty()) run.search_.add(run.source_.starts());
  if (run.source_.slurm) {
    auto cluster = detail::open_slurm(run.source_, run_dir);
    PLEACH_DETAIL_TRY(cluster);
    run.cluster_ = std::move(*cluster);
  }
  return run;
}

PLEACH_DETAIL_INLINE result<summary> spec_run::run() {
  if (!source_.commands.measures()) return error{"this spec has no commands, so it needs a target"};
  return run_by([&] {
    if (cluster_) return search_.run(*cluster_);
    local_pool pool(target_.slots(), source_.workers, source_.options.host);
    *pool_ = &pool;
    auto outcome = search_.run(pool);
    *pool_ = nullptr;
    return outcome;
  });
}

PLEACH_DETAIL_INLINE result<summary> spec_run::run_by(
    const std::function<result<summary>()>& searching) {
  if (search_.tree().trials() == 0) {
    search_.observe([this](const events::told& e, const tree& /*unused*/) {
      if (e.node == tree::root) warn(detail::unmatched_bottlenecks(source_, e.result.profile));
    });
  }
  auto outcome = searching();
  if (const auto written = detail::export_best(source_, search_.summary(), target_.run_dir());
      !written)
    warn({written.error().message});
  if (!knowledge_dir_) return outcome;
  const std::vector<std::string> shortfalls = known_.shortfalls(search_.tree());
  warn(shortfalls);
  if (const auto stored =
          knowledge_base(*knowledge_dir_).remember(search_, source_.knowledge, shortfalls);
      !stored) {
    warnings_.push_back(stored.error().message);
  }
  return outcome;
}

PLEACH_DETAIL_INLINE result<pleach::credit> spec_run::measure_credit(credit_options options) {
  return credit_by(options, [&](const job& work) { return carry_out(work); });
}

PLEACH_DETAIL_INLINE result<pleach::credit> spec_run::credit_by(
    credit_options options, const std::function<job_result(const job&)>& doing) {
  const auto run = remembering(doing);
  PLEACH_DETAIL_TRY(run);
  options.warmup = source_.options.measurement.warmup;
  auto found = detail::credit_of(search_, options, *run);
  if (cluster_) cluster_->abandon();
  if (const auto written = found ? write_credit(target_.run_dir(), *found) : result<>(); !written)
    warn({written.error().message});
  return found;
}

PLEACH_DETAIL_INLINE result<pleach::tradeoff> spec_run::measure_tradeoff(
    const tradeoff_options& options) {
  return tradeoff_by(options, [&](const job& work) { return carry_out(work); });
}

PLEACH_DETAIL_INLINE result<pleach::tradeoff> spec_run::tradeoff_by(
    const tradeoff_options& options, const std::function<job_result(const job&)>& doing) {
  const auto run = remembering(doing);
  PLEACH_DETAIL_TRY(run);
  auto found = detail::tradeoff_of(search_, options, *run);
  if (cluster_) cluster_->abandon();
  if (const auto written = found ? write_tradeoff(target_.run_dir(), *found) : result<>(); !written)
    warn({written.error().message});
  return found;
}

PLEACH_DETAIL_INLINE result<std::function<result<job_result>(const job&)>> spec_run::remembering(
    std::function<job_result(const job&)> doing) {
  auto cache = detail::record_cache::open(target_.run_dir() / "credit.jsonl", "pleach-job");
  PLEACH_DETAIL_TRY(cache);
  return std::function(
      [this, stored = std::move(*cache), doing = std::move(doing)](const job& work) {
        return detail::recall_job(stored, search_, work, [&] { return doing(work); });
      });
}

PLEACH_DETAIL_INLINE spec_run::spec_run(spec source, campaign_type search, command_target target,
                                        knowledge known,
                                        std::optional<std::filesystem::path> knowledge_dir)
    : source_(std::move(source)),
      search_(std::move(search)),
      target_(std::move(target)),
      known_(std::move(known)),
      knowledge_dir_(std::move(knowledge_dir)),
      warnings_(source_.warnings) {
  warn(known_.warnings);
}

PLEACH_DETAIL_INLINE result<> spec_run::hire(model& coder) {
  const auto log = reply_log::open(target_.run_dir() / "replies.jsonl", source_.agents->max_tokens);
  PLEACH_DETAIL_TRY(log);
  const auto inputs = detail::input_ledger::open(target_.run_dir());
  PLEACH_DETAIL_TRY(inputs);
  const auto connected =
      detail::connect(source_.agents->coder, "model", *log, *inputs, source_.options.host);
  PLEACH_DETAIL_TRY(connected);
  agent_options options = source_.agents->options;
  if (source_.say) options.say = source_.say;
  options.lessons = known_.lessons;
  for (const known_failure& f : known_.failures)
    options.lessons.push_back(f.action.text() + " failed: " + f.diagnosis.finding);
  options.lessons.resize(std::min<std::size_t>(options.lessons.size(), 30));
  // No job is handed out while a specialist works, so an idle pool stays idle.
  const auto await_quiet = [pool = pool_, around = source_.options.host] {
    bool quiet = *pool == nullptr;
    while (!quiet && !around.cancelled()) quiet = (*pool)->wait_until_idle();
  };
  auto hired = detail::spec_specialists(source_, target_, *log, *inputs, coder = *connected,
                                        std::move(options), await_quiet);
  PLEACH_DETAIL_TRY(hired);
  warn((*inputs)->take_warnings());
  search_.add(std::move(*hired));
  return {};
}

PLEACH_DETAIL_INLINE job_result spec_run::carry_out(const job& work) {
  if (!cluster_) return perform(target_, work, source_.options.host);
  cluster_->submit(work);
  while (!source_.options.host.cancelled()) {
    if (auto done = cluster_->collect()) return std::move(done->result);
  }
  return {.failure = failure{.message = "cancelled", .machine_fault = true}};
}

}  // namespace pleach
