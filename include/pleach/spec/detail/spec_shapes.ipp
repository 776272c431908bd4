#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/detail/shape_list.hpp>
#include <pleach/exec/system_probe.hpp>
#include <pleach/memory/dispatch_file.hpp>
#include <pleach/spec/command_target.hpp>
#include <pleach/spec/detail/spec_context.hpp>
#include <pleach/spec/spec_shapes.hpp>
#include <string>

namespace pleach::detail {

/// `source` must outlive them.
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
          .allows =
              [&source](const configuration& sizes, const configuration& settings) {
                return static_cast<bool>(source.space.complete(joined(settings, sizes)));
              },
          .measurement = o.measurement,
          .max_speedup = source.max_speedup,
          .host = o.host,
          .say = source.say};
}

inline std::string provenance_of(const spec& source) {
  const knowledge_key& key = source.knowledge;
  std::string text =
      key.hardware.empty() ? "Host: " + processor_name() : "Hardware: " + key.hardware;
  for (const auto& [name, version] : key.versions) text += fmt::format(", {} {}", name, version);
  text += ". Seed: " + std::to_string(source.options.seed) + ".";
  std::string command;
  for (const std::vector<std::string>& words : source.commands.measure.command)
    command += " " + join(words, " ");
  return command.empty() ? text : text + " Benchmark:" + clip(command, 400);
}

PLEACH_DETAIL_INLINE result<dispatch_table> tune_spec_shapes(const any_target* own,
                                                             const spec& source,
                                                             const std::filesystem::path& run_dir) {
  if (source.shapes.empty()) return error{"this spec has no 'shapes'"};
  if (own == nullptr && !source.commands.measures())
    return error{"this spec has no commands, so it needs a target"};
  const auto context = context_of(source, run_dir);
  PLEACH_DETAIL_TRY(context);
  if (const auto stored = unordered_json::parse(shape_journal_context(run_dir), nullptr, false);
      stored.is_object()) {
    const result<> same = check_same_run(stored, *context, run_dir);
    if (!same && !json::parse(source.text).contains("baseline") &&
        stored.value("baseline", unordered_json()) != (*context)["baseline"])
      return error{same.error().message +
                   ". With no 'baseline', it is the first configuration that meets the constraints "
                   "on every shape"};
    PLEACH_DETAIL_TRY(same);
  } else if (!shape_journal_context(run_dir).empty()) {
    return error{"this run was not begun from a spec; use a new folder"}.at(run_dir.string());
  }
  // The journal's lock comes first: it is what keeps a second process out of the builds.
  shapes_options options = shapes_options_of(source);
  PLEACH_DETAIL_TRY(open_shape_journal(run_dir, options, context_text(*context)));
  const auto search = [&](const any_target& target) {
    return tune_any_shapes(target, source.groups[0].space, source.shapes, options);
  };
  auto table = [&]() -> result<dispatch_table> {
    if (own != nullptr) return search(*own);
    auto commands = command_target::open(source, run_dir);
    PLEACH_DETAIL_TRY(commands);
    return search(full_target<command_target>(*commands));
  }();
  PLEACH_DETAIL_TRY(table);
  table->provenance = provenance_of(source);
  if (!is_abrupt(table->stop)) PLEACH_DETAIL_TRY(write_dispatch(run_dir, *table));
  return table;
}

}  // namespace pleach::detail
