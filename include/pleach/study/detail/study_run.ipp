#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <pleach/agent/models/batch_mailbox.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/folders/build_area.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <pleach/spec/runs/spec_agents.hpp>
#include <pleach/study/detail/schedule.hpp>
#include <pleach/study/detail/stored_evaluation.hpp>
#include <pleach/study/detail/study_sources.hpp>
#include <pleach/study/study_run.hpp>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

void describe(const auto& visit, program& x) {
  visit("id", x.id);
  visit("generation", x.generation);
  visit("score", x.score);
  visit("parent", x.parent);
  visit("files", x.files);
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<std::size_t> detail::max_model_calls(const study_spec& s) {
  std::vector<feedback_tool> tools = s.added_tools;
  std::vector<detail::named_model> models;
  tools.reserve(tools.size() + s.tools.size());
  models.reserve(s.models.size());
  for (const detail::tool_spec& t : s.tools) tools.push_back({.name = t.name});
  for (const auto& [name, unused] : s.models) models.push_back({.name = name});
  const auto each = detail::calls_per_program(tools, models, s.options);
  PLEACH_DETAIL_TRY(each);
  std::size_t calls = 0;
  for (const detail::trajectory_spec& t : s.trajectories) {
    const auto imported =
        t.from.empty() ? std::vector<program>{} : detail::import_programs(t, s.options.seed);
    PLEACH_DETAIL_TRY(imported);
    calls += *each * imported->size();
    if (t.from.empty())
      calls +=
          2 * t.generator.generations * t.generator.children + *each * detail::most_generated(t);
  }
  return calls;
}

PLEACH_DETAIL_INLINE result<study_run> study_run::open(study_spec source,
                                                       const std::filesystem::path& dir,
                                                       const host& around) {
  PLEACH_DETAIL_TRY(detail::check_study_folder(dir));
  std::error_code ignored;  // opening reports it
  std::filesystem::create_directories(dir, ignored);
  auto frozen = detail::record_cache::open(dir / "frozen.jsonl", "pleach-frozen");
  PLEACH_DETAIL_TRY(frozen);
  const auto log = reply_log::open(dir / "replies.jsonl", source.max_tokens);
  PLEACH_DETAIL_TRY(log);
  PLEACH_DETAIL_TRY(
      detail::build_area(dir, 0).clear());  // its marker keeps this folder out of copies
  study_run run(std::move(source), dir,
                std::make_shared<const detail::record_cache>(std::move(*frozen)));
  auto inputs = detail::input_ledger::open(dir);
  PLEACH_DETAIL_TRY(inputs);
  run.inputs_ = std::move(*inputs);
  const auto runs = journal::open_runs(dir / "runs.jsonl");
  PLEACH_DETAIL_TRY(runs);
  run.runs_ = runs->runs();
  for (const auto& [name, m] : run.source_.models) {
    auto connected = run.connect(name, m, *log, around);
    if (!connected) return connected.error().at(name);
    run.models_.push_back({.name = name, .model = std::move(*connected)});
  }
  if (const auto& coder = run.source_.coder) {
    const auto connected = run.connect(detail::fixed_coder, *coder, *log, around);
    if (!connected) return connected.error().at(detail::fixed_coder);
    for (detail::named_model& m : run.models_) m.model = detail::with_coder(m.model, *connected);
  }
  for (detail::trajectory_spec& t : run.source_.trajectories) t.workload.options.host = around;
  return run;
}

PLEACH_DETAIL_INLINE result<model> study_run::connect(const std::string& name,
                                                      detail::model_spec described,
                                                      const reply_log& log, const host& around) {
  if (described.batch) {
    const auto box = mailboxes_[name] = std::make_shared<detail::batch_mailbox>(*described.batch);
    const auto warnings = box->collect();
    PLEACH_DETAIL_TRY(warnings);
    if (source_.options.warn)
      std::for_each(warnings->begin(), warnings->end(), source_.options.warn);
    described.connect = [box](const host& /*unused*/) {
      return model([box](const prompt& p) { return box->ask(p); });
    };
  }
  return detail::connect(described, name, log, inputs_, around);
}

PLEACH_DETAIL_INLINE result<> study_run::post_requests() {
  std::vector<std::string> advice;
  for (const auto& [name, box] : mailboxes_) {
    const std::filesystem::path file = dir_ / "requests" / (name + ".jsonl");
    const auto to_do = box->post(file);
    PLEACH_DETAIL_TRY(to_do);
    if (to_do->empty()) continue;
    advice.push_back(*to_do);
    requests_.push_back(file);
  }
  if (advice.empty()) return {};
  return error{detail::join(advice, "\n")};
}

/// A trajectory that waits for replies does not hold up the prompts of the others.
PLEACH_DETAIL_INLINE result<study_result> study_run::run_as_far_as_replies_go(
    const study_options& options) {
  std::vector<checkpoint> checkpoints;
  for (const detail::trajectory_spec& t : source_.trajectories) {
    auto made = checkpoint_of(t);
    if (!made && made.error().message == detail::replies_pending) continue;
    PLEACH_DETAIL_TRY(made);
    checkpoints.push_back(std::move(*made));
  }
  if (checkpoints.empty()) return error{std::string(detail::replies_pending)};
  for (const std::string& line : inputs_->take_warnings()) {
    if (options.warn) options.warn(line);
  }
  return run_study(checkpoints, models_, options);
}

PLEACH_DETAIL_INLINE result<study_result> study_run::run() {
  requests_.clear();
  // progress.json tells the report that this folder's result is not the last word.
  const auto out = [this] { return detail::output_folder(dir_, source_.options.warn); };
  PLEACH_DETAIL_TRY(out().write("progress.json", ""));
  study_options options = source_.options;
  options.progress = [&](std::size_t done, std::size_t all) {
    if (done * 20 / all != (done - 1) * 20 / all)
      static_cast<void>(out().write("progress.json", detail::dump({{"done", done}, {"all", all}})));
    if (source_.options.progress) source_.options.progress(done, all);
  };
  auto found = run_as_far_as_replies_go(options);
  const result<> looked = inputs_->find_outputs();
  for (const std::string& line : inputs_->take_warnings()) {
    if (options.warn) options.warn(line);
  }
  if (found || found.error().message == detail::replies_pending) PLEACH_DETAIL_TRY(post_requests());
  PLEACH_DETAIL_TRY(found);
  PLEACH_DETAIL_TRY(looked);
  found->method += detail::sources_text(source_);
  PLEACH_DETAIL_TRY(write_study(dir_, *found));
  out().remove("progress.json");
  return found;
}

PLEACH_DETAIL_INLINE result<workload> study_run::workload_of(
    const detail::trajectory_spec& t) const {
  const auto sources = inputs_->watch([described = t.workload, dir = dir_, own = source_.file] {
    return detail::workload_files(described, dir, own);
  });
  PLEACH_DETAIL_TRY(sources);
  const auto bench = detail::tried_bench(source_, t, dir_ / "builds" / t.name);
  PLEACH_DETAIL_TRY(inputs_->find_outputs());
  PLEACH_DETAIL_TRY(bench);
  workload w{.task = t.workload.task, .baseline = t.workload.editable->original()};
  detail::json identity{t.workload.stored_text, w.baseline};
  for (const std::string& path : t.workload.commands.protected_paths)
    identity.push_back(detail::hash_contents(t.workload.sources / path, detail::full_path(dir_)));
  const std::string plain = detail::hex_text(detail::hash_text(detail::dump(identity)));
  // The ledger's key begins with `plain`, and is longer once a file has changed.
  const auto id_of = [&](const std::string& subject,
                         const detail::file_hashes& files) -> result<std::uint64_t> {
    const auto key = inputs_->key(subject + " of " + detail::quote(t.name), plain, plain, files);
    PLEACH_DETAIL_TRY(key);
    return detail::hash_text(*key == plain ? detail::dump(identity) : *key);
  };
  const result<std::uint64_t> own_id = id_of("the workload", *sources);
  PLEACH_DETAIL_TRY(own_id);
  w.evaluate = [cache = frozen_, runs = runs_, bench = *bench, id = *own_id,
                fast = source_.options.fast](const source_files& files,
                                             const source_files& reference) {
    return cache->recall_or<evaluation>(
        {"evaluation", id, files, reference}, {{"record", "evaluation"}},
        [&] { return detail::evaluate_on(*bench, files, reference, fast, runs, id); });
  };
  const auto add = [&](feedback_tool tool, const detail::tool_spec& described) -> result<> {
    if (source_.options.form_of(described.name) == study_options::feedback_form::off) return {};
    auto read =
        inputs_->watch([described, on = t.workload] { return detail::tool_files(described, on); });
    PLEACH_DETAIL_TRY(read);
    read->insert(sources->begin(), sources->end());
    const auto tool_id = id_of("the tool " + detail::quote(described.name), *read);
    PLEACH_DETAIL_TRY(tool_id);
    tool.report = [cache = frozen_, report = tool.report, id = *tool_id,
                   described](const source_files& files) {
      return cache->recall_or<std::string>(
          {"feedback", id, described.name, described.command, described.compiler, files},
          {{"record", "feedback"}, {"tool", described.name}}, [&] { return report(files); });
    };
    w.tools.push_back(std::move(tool));
    return {};
  };
  for (const detail::tool_spec& each : source_.tools)
    PLEACH_DETAIL_TRY(add(detail::workbench::tool(*bench, each), each));
  for (const feedback_tool& each : source_.added_tools)
    PLEACH_DETAIL_TRY(add(each, {.name = each.name}));
  return w;
}

PLEACH_DETAIL_INLINE result<checkpoint> study_run::checkpoint_of(
    const detail::trajectory_spec& t) const {
  auto w = workload_of(t);
  PLEACH_DETAIL_TRY(w);
  const std::uint64_t seed = source_.options.seed;
  const auto make = [&]() -> result<std::vector<program>> {
    if (!t.from.empty()) return detail::import_programs(t, seed);
    const auto grown = generate_trajectory(*w, models_[0].model, t.generator);
    PLEACH_DETAIL_TRY(grown);
    return freeze_programs(*grown, t.programs, t.generations, seed);
  };
  // A trajectory that grows, or a model that changes, does not change what was frozen.
  const detail::generator_options& g = t.generator;
  const std::string name = t.from.filename().string();
  // Other runs may have the same name, so it is where this one lies that counts as its content.
  const auto source =
      inputs_->key("the trajectory " + detail::quote(t.name), name, name,
                   {{t.from.lexically_relative(source_.file.parent_path()).string(), "from"}});
  PLEACH_DETAIL_TRY(source);
  const detail::json terms{"programs", t.name,       *source,       t.file,
                           t.bucket,   t.programs,   t.generations, g.generations,
                           g.children, g.population, seed,          w->baseline};
  auto programs = frozen_->recall_or<std::vector<program>>(
      terms, {{"record", "programs"}, {"trajectory", t.name}}, make,
      [](const auto& all) { return !all.empty(); });
  PLEACH_DETAIL_TRY(programs);
  return checkpoint{.name = t.name, .workload = std::move(*w), .programs = std::move(*programs)};
}

}  // namespace pleach
