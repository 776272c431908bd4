#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/processes/git.hpp>
#include <pleach/spec/runs/export.hpp>
#include <pleach/spec/runs/spec_agents.hpp>
#include <pleach/spec/runs/spec_bench.hpp>
#include <pleach/spec/runs/spec_context.hpp>
#include <pleach/spec/spec_run.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

struct spec_run::lasting {
  journal log;
  detail::spec_context context;
  detail::spec_workers workers{};
};

PLEACH_DETAIL_INLINE result<spec_run> spec_run::open(
    spec source, const std::filesystem::path& run_dir,
    const std::optional<std::filesystem::path>& knowledge_dir, detail::journal_options storing) {
  if (!source.shapes.empty()) return error{"a spec with 'shapes' is for tune_shapes"};
  if (source.knowledge.hardware.empty()) source.knowledge.hardware = processor_name();
  const auto known =
      knowledge_dir
          ? knowledge_base(*knowledge_dir).recall(source.knowledge, source.commands.metric.origin)
          : knowledge{};
  PLEACH_DETAIL_TRY(known);
  source.options.priors = known->priors;
  if (source.credit) leave_time_for_credit(source.options, *source.credit);

  if (source.commands.edits && !source.agents)
    return error{"'source' needs a 'model' to change it; for changes of your own, see pleach try"};
  const auto coder = std::make_shared<model>();  // connected once the folder is ours
  detail::model_advisor advisor;
  if (source.agents && source.agents->advise)
    advisor = {.model = [coder](const prompt& p) { return (*coder)(p); },
               .prompts = source.agents->options.prompts};
  campaign_type search(source.tuners(), source.options,
                       critic{advisor, detail::critic_for(source, run_dir)});
  search.add(*known);

  auto stored = detail::open_spec_journal(source, run_dir, search, storing);
  PLEACH_DETAIL_TRY(stored);
  if (!*stored) return open(std::move(source), run_dir, knowledge_dir, storing);
  auto target = detail::command_target::open(source, run_dir);
  PLEACH_DETAIL_TRY(target);
  spec_run run(std::move(source), std::move(search), std::move(*target), *known, knowledge_dir);
  run.lasting_ =
      std::make_shared<lasting>(lasting{std::move((*stored)->log), std::move((*stored)->context)});
  if (run.source_.agents) PLEACH_DETAIL_TRY(run.hire(*coder));
  if (!run.source_.start.empty()) run.search_.add(run.source_.starts());
  return run;
}

PLEACH_DETAIL_INLINE result<detail::any_executor> spec_run::workers() {
  return lasting_->workers.start(source_, target_);
}

PLEACH_DETAIL_INLINE result<summary> spec_run::run() {
  auto own = workers();
  PLEACH_DETAIL_TRY(own);
  return run_by([&] { return search_.run(*own); });
}

PLEACH_DETAIL_INLINE result<summary> spec_run::run_by(
    const std::function<result<summary>()>& searching) {
  if (search_.tree().trials() == 0) {
    search_.observe([this](const events::told& e, const tree& /*unused*/) {
      if (e.node == tree::root) warn(detail::unmatched_bottlenecks(source_, e.result.profile));
    });
  }
  auto outcome = searching();
  if (outcome) outcome->hooks.clear();  // they are those of pleach's own adapters
  lasting_->context.forget_outputs(source_, lasting_->log);
  write_exports(nullptr);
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

PLEACH_DETAIL_INLINE result<pleach::credit> spec_run::credit_by(credit_options options,
                                                                result<detail::any_executor> on) {
  PLEACH_DETAIL_TRY(on);
  options.warmup = source_.options.measurement.warmup;
  auto found = detail::credit_of(search_, options, std::move(*on));
  if (const auto written = found ? write_credit(target_.run_dir(), *found) : result<>(); !written)
    warn({written.error().message});
  if (found && source_.editable) write_exports(&*found);
  return found;
}

PLEACH_DETAIL_INLINE void spec_run::write_exports(const pleach::credit* earned) {
  const std::string prefix = source_.editable ? detail::repository_prefix(source_.sources) : "";
  const auto written = detail::export_best(source_, search_.summary(), search_.tree(),
                                           target_.run_dir(), prefix, earned);
  if (!written) warn({written.error().message});
}

PLEACH_DETAIL_INLINE result<pleach::tradeoff> spec_run::tradeoff_by(
    const detail::tradeoff_options& options, result<detail::any_executor> on) {
  PLEACH_DETAIL_TRY(on);
  auto found = detail::tradeoff_of(search_, options, std::move(*on));
  if (const auto written = found ? write_tradeoff(target_.run_dir(), *found) : result<>(); !written)
    warn({written.error().message});
  return found;
}

PLEACH_DETAIL_INLINE spec_run::spec_run(spec source, campaign_type search,
                                        detail::command_target target, knowledge known,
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
  detail::agent_options options = source_.agents->options;
  if (source_.say) options.say = source_.say;
  options.lessons = known_.lessons;
  for (const detail::known_failure& f : known_.failures)
    options.lessons.push_back(f.action.text() + " failed: " + f.diagnosis.finding);
  options.lessons.resize(std::min<std::size_t>(options.lessons.size(), 30));
  // No job is handed out while a specialist works, so an idle pool stays idle.
  const auto await_quiet = [held = std::weak_ptr(lasting_), around = source_.options.host] {
    const auto& pool = held.lock()->workers.pool;
    bool quiet = pool == nullptr;
    while (!quiet && !around.cancelled()) quiet = pool->wait_until_idle();
  };
  auto hired = detail::spec_specialists(source_, target_, *log, *inputs, coder = *connected,
                                        std::move(options), await_quiet);
  PLEACH_DETAIL_TRY(hired);
  warn((*inputs)->take_warnings());
  search_.add(std::move(*hired));
  return {};
}

}  // namespace pleach
