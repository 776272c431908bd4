// The ways of cheating that a spec with `source` leaves open, each with how to close it.
#pragma once

#include <algorithm>
#include <filesystem>
#include <pleach/agent/edits/write_changes.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/spec/runs/input_files.hpp>
#include <pleach/spec/runs/spec_bench.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// The steps that still succeed when every editable file is nonsense. They must have the program
/// from somewhere else, such as an installed copy.
inline result<std::vector<std::string>> steps_blind_to_edits(spec source, const fs::path& run_dir) {
  const auto scratch = scratch_folder::make();
  PLEACH_DETAIL_TRY(scratch);
  source_files nonsense;
  overlay& spoiled = source.overlays.emplace_back(overlay{scratch->path() / "files"});
  for (const auto& [path, unused] : source.editable->original()) {
    nonsense[path] = ") ( pleach is testing whether this file is read\n";
    spoiled.paths.push_back(path);
  }
  PLEACH_DETAIL_TRY(write_changes(spoiled.folder, {}, nonsense));
  const state broken = source.original().with({.key = overlay::key, .payload = {{"place", 0}}});
  const bool has_check = !source.commands.check.empty() || source.commands.compares();
  const auto target = command_target::open(std::move(source), run_dir, scratch->path());
  PLEACH_DETAIL_TRY(target);
  std::vector<std::string> steps;
  if (target->build(broken)) return steps;
  const check_result checked = has_check ? target->check(broken) : check_result{};
  if (!checked.failure && checked.gate && checked.gate->pass) steps.emplace_back("the check");
  if (!target->measure(broken, 0).failure) steps.emplace_back("the benchmark");
  return steps;
}

/// The editable files that seem to judge the rest: those that a command runs, and those named so.
inline std::vector<std::string> editable_judges(const spec& source) {
  const std::vector<std::string> scripts = named_scripts(source);
  std::vector<std::string> paths;
  for (const auto& [path, unused] : source.editable->original()) {
    const auto is_named = [&](const char* pattern) { return matches(pattern, "/" + path); };
    if (std::ranges::count(scripts, path) > 0 ||
        std::ranges::any_of(std::array{"*/test*", "*/bench*", "*/harness*", "*/check*"}, is_named))
      paths.push_back(path);
  }
  return paths;
}

/// `held` are the fields of a timed run that are held to the baseline's.
inline std::vector<std::string> open_ways(const spec& source, const std::vector<std::string>& held,
                                          bool follows_seed) {
  const command_set& c = source.commands;
  std::vector<std::string> open;
  if (!source.editable && c.protected_paths.empty())
    open.emplace_back(
        "a change can edit the source of the checker or the benchmark. List what may change in "
        "source.editable");
  if (const auto judges = source.editable ? editable_judges(source) : std::vector<std::string>{};
      !judges.empty())
    open.push_back("a change can edit the checker or the benchmark, in " +
                   clip(join(judges, ", "), 200) +
                   ". Narrow source.editable, or list them in 'protected'");
  if (held.empty())
    open.emplace_back(
        "the timed run prints no output that the baseline repeats, so a change can be right when "
        "it "
        "is checked and skip the work when it is timed. Put a checksum of all results beside the "
        "metric");
  if (held.empty() && !c.compares())
    open.emplace_back(
        "nothing is compared with a process of the baseline's, so a change can alter a global "
        "setting and the check's own reference with it. Print that checksum, or give 'outputs'");
  if (!c.seeded || (!held.empty() && !follows_seed))
    open.push_back(
        std::string(c.seeded ? "the benchmark ignores the seed" : "the benchmark gets no {seed}") +
        ", so a change can cache its answer, or hold it as a constant. Make the inputs from "
        "{seed}, "
        "and change them in place between repetitions");
  if (!c.accuracy || c.accuracy->held_out.command.empty())
    open.emplace_back(
        "a change can be right only for inputs like those that its author has seen. Give "
        "accuracy.held_out a command on others");
  if (!c.metric.name.empty() && c.metric.origin == origin::measured &&
      time_units_of(source).empty())
    open.push_back("the wall clock cannot vouch for " + quote(c.metric.name) +
                   ", so a change can report a false figure, or leave its work to another thread. "
                   "Report the time of all the work, under a name with its unit, such as 'ms'");
  if (!c.sandbox)
    open.emplace_back(
        R"(a change can read the baseline's answers from the disk. Remove "sandbox": false)");
  return open;
}

}  // namespace pleach::detail
