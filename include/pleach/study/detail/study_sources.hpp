// The programs and the workloads that a study's file names.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <pleach/exec/system_probe.hpp>
#include <pleach/spec/runs/input_files.hpp>
#include <pleach/spec/runs/workbench.hpp>
#include <pleach/study/read_study.hpp>
#include <pleach/study/read_trajectory.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// The programs to freeze from a trajectory's files, as the workload's own.
inline result<std::vector<program>> import_programs(const trajectory_spec& t, std::uint64_t seed) {
  const auto read = read_trajectory(t.from, t.bucket);
  PLEACH_DETAIL_TRY(read);
  std::vector<program> programs = freeze_programs(*read, t.programs, t.generations, seed);
  for (program& p : programs) {
    if (!p.files.contains("")) {
      p.files.merge(source_files(t.workload.editable->original()));  // those that it leaves out
      continue;
    }
    if (t.file.empty())
      return error{"'file' must say which editable file the programs are"}.at(t.name);
    const std::string code = p.files[""];
    (p.files = t.workload.editable->original())[t.file] = code;
  }
  return programs;
}

/// The most programs that are frozen from a trajectory that is yet to be written.
inline std::size_t most_generated(const trajectory_spec& t) {
  std::size_t count = 0;
  for (std::size_t g = 0; g <= t.generator.generations; ++g) {
    if (t.generations.empty() || std::count(t.generations.begin(), t.generations.end(), g) > 0)
      count += std::min(g == 0 ? 1 : t.generator.children, t.programs);
  }
  return count;
}

inline result<evaluation> evaluate_on(workbench& bench, const source_files& files,
                                      const source_files& reference, double fast,
                                      std::shared_ptr<run_store> store = {},
                                      std::uint64_t scope = 0) {
  const campaign_options& o = bench.source().options;
  const auto r = bench.evaluate(files, reference, std::max(fast - 1, 0.0), std::move(store), scope);
  PLEACH_DETAIL_TRY(r);
  if (r->failure && r->failure->message.starts_with("build: "))
    return evaluation{.rung = rung::fail};
  if (r->failure) return evaluation{.rung = rung::compiled};
  return evaluation{.rung = rung::pass,
                    .speedup = speedup_of(r->pairs, o.goal).value,
                    .origin = r->conditions.origin};
}

/// Not through the cache, which would remember a failure that the user then mends.
inline result<std::shared_ptr<workbench>> tried_bench(const study_spec& s, const trajectory_spec& t,
                                                      const std::filesystem::path& dir) {
  auto bench = workbench::open(t.workload, dir);
  PLEACH_DETAIL_TRY(bench);
  const source_files& baseline = t.workload.editable->original();
  const auto own = evaluate_on(**bench, baseline, baseline, s.options.fast);
  if (!own || own->rung != rung::pass) {
    if (t.workload.options.host.cancelled()) return error{"cancelled"};
    const auto why = workbench::tool(*bench, {.name = "debugger"}).report(baseline);
    return error{fmt::format(
        "the baseline of {} fails: {}", t.name,
        (own ? "" : own.error().message + "\n") + (why ? clip(*why, 1000) : why.error().message))};
  }
  for (const tool_spec& tool : s.tools) {
    if (s.options.form_of(tool.name) != study_options::feedback_form::off)
      PLEACH_DETAIL_TRY((*bench)->check_tool(tool));
  }
  return bench;
}

/// `planner` for plans and summaries, and `coder` for code.
inline model with_coder(model planner, model coder) {
  return [planner = std::move(planner), coder = std::move(coder)](const prompt& p) {
    return p.role == prompt_role::coder ? coder(p) : planner(p);
  };
}

inline std::string trajectory_text(const trajectory_spec& t) {
  const generator_options& g = t.generator;
  const std::string origin =
      t.from.empty()
          ? fmt::format("was written by the first model, in {} of {} with a population of {}",
                        counted(g.generations, "generation"), counted(g.children, "program"),
                        g.population)
          : "was read from " + t.from.filename().string() +
                (t.bucket > 0 ? fmt::format(", with {} samples to a generation", t.bucket) : "");
  return fmt::format(" The trajectory {} {}, and up to {} of a generation were drawn at random.",
                     t.name, origin, counted(t.programs, "program"));
}

/// What the file adds to a study's method.
inline std::string sources_text(const study_spec& s) {
  std::string out;
  for (const trajectory_spec& t : s.trajectories) out += trajectory_text(t);
  for (const auto& [name, m] : s.models)
    out += fmt::format(" The model {} was {}.", name, m.in_words);
  if (s.coder) out += fmt::format(" The coder was always {}.", s.coder->in_words);
  for (const tool_spec& t : s.tools) {
    if (s.options.form_of(t.name) == study_options::feedback_form::off) continue;
    const std::vector<std::string> words = secrets::all().mask(words_in(t.command));
    if (!words.empty()) out += fmt::format(" The tool {} ran '{}'.", t.name, join(words, " "));
    if (!t.keep.empty())
      out += fmt::format(" Of the report of {}, the lines with {} were kept.", t.name,
                         join(t.keep, " or "));
  }
  return out + fmt::format(" Programs were timed on {}.", processor_name());
}

}  // namespace pleach::detail
