#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/rules/shape_list.hpp>
#include <pleach/exec/system_probe.hpp>
#include <pleach/memory/dispatch_file.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <pleach/spec/runs/spec_bench.hpp>
#include <pleach/spec/runs/spec_context.hpp>
#include <pleach/spec/spec_shapes.hpp>
#include <string>

namespace pleach::detail {

inline shapes_options shapes_options_of(const spec& source) {
  const campaign_options& o = source.options;
  return {.max_trials = o.max_trials,
          .max_time_s = o.max_time_s,
          .max_kernels = source.max_kernels,
          .seed = o.seed,
          .goal = o.goal,
          .metric = o.metric,
          .baseline = source.groups[0].options.baseline,
          .start = source.start,
          .measurement = o.measurement,
          .host = o.host,
          .say = source.say,
          .constraints = json::parse(source.text).value("constraints", std::vector<std::string>{}),
          .limits = o.limits,
          .max_attempts = o.max_attempts};
}

inline std::string provenance_of(const spec& source) {
  const knowledge_key& key = source.knowledge;
  std::string text =
      key.hardware.empty() ? "Host: " + processor_name() : "Hardware: " + key.hardware;
  for (const auto& [name, version] : key.versions) text += fmt::format(", {} {}", name, version);
  return text + ". Seed: " + std::to_string(source.options.seed) + ".";
}

PLEACH_DETAIL_INLINE result<dispatch_table> tune_spec_shapes(const any_executor* own,
                                                             const spec& source,
                                                             const std::filesystem::path& run_dir) {
  if (source.shapes.empty()) return error{"this spec has no 'shapes'"};
  auto context = spec_context::of(source, run_dir);
  PLEACH_DETAIL_TRY(context);
  if (std::error_code ignored; !std::filesystem::exists(run_dir / "runs.jsonl", ignored) &&
                               !std::filesystem::exists(run_dir / "shapes.jsonl", ignored))
    PLEACH_DETAIL_TRY(output_folder(run_dir).check_free(
        std::array{"dispatch.json", "dispatch.csv", "dispatch.hpp"}));
  // The journal's lock comes first: it is what keeps a second process out of the builds.
  auto log = open_shape_journal(run_dir, [&](const std::string& stored) -> result<> {
    result<> same = context->admits(stored, run_dir);
    const auto fallback = member_or_null(unordered_json::parse(stored, nullptr, false), "baseline");
    if (same || json::parse(source.text).contains("baseline") ||
        fallback == context->now()["baseline"])
      return same;
    return error{same.error().message +
                 ". With no 'baseline', it is the first configuration that meets the constraints "
                 "on every shape"};
  });
  PLEACH_DETAIL_TRY(log);
  PLEACH_DETAIL_TRY(context->store_in(*log));
  shapes_options options = shapes_options_of(source);
  options.journal = log->runs();

  const auto commands = command_target::open(source, run_dir);
  PLEACH_DETAIL_TRY(commands);
  spec_workers started;
  auto workers = own != nullptr ? *own : started.start(source, *commands);
  PLEACH_DETAIL_TRY(workers);
  auto table = tune_any_shapes(std::move(*workers), source.groups[0].space, source.shapes, options,
                               erase_critic(critic_for(source, run_dir)));
  context->forget_outputs(source, *log);
  PLEACH_DETAIL_TRY(table);
  table->provenance = provenance_of(source);
  if (!is_abrupt(table->stop)) PLEACH_DETAIL_TRY(write_dispatch(run_dir, *table));
  return table;
}

}  // namespace pleach::detail
