#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <pleach/core/text.hpp>
#include <pleach/study/study_run.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "console.hpp"

namespace cli {

namespace {

pleach::result<int> refusal(const pleach::error& why, const char* advice) {
  if (!why.message.starts_with("the baseline")) return pleach::error{why.message + advice};
  console::say(pleach::printable(why.message));
  return gate_failed;
}

}  // namespace

pleach::result<int> study(const study_arguments& arguments) {
  auto spec = pleach::read_study(arguments.study);
  if (!spec) return spec.error();
  std::set<std::string> warnings;
  for (const auto& t : spec->trajectories)
    warnings.insert(t.workload.warnings.begin(), t.workload.warnings.end());
  console::warn({warnings.begin(), warnings.end()});
  const auto calls = max_model_calls(*spec);
  if (!calls) return calls.error().at(arguments.study);
  console::say(fmt::format(
      "this study makes at most {} model calls, less those that its folder holds", *calls));
  if (arguments.dry_run) {
    if (const auto tried = try_workloads(*spec); !tried) return refusal(tried.error(), "");
    if (arguments.json) fmt::print("{}", json_line({{"model_calls", *calls}}));
    return done;
  }
  if (arguments.dir.empty()) return pleach::error{"--dir is required"};
  spec->options.progress = [](std::size_t finished, std::size_t all) {
    if (finished * 5 / all != (finished - 1) * 5 / all)
      console::say(fmt::format("{} of {} episodes", finished, all));
  };
  spec->options.warn = [](const std::string& line) { console::warn({line}); };
  auto run = pleach::study_run::open(std::move(*spec), arguments.dir,
                                     {.cancel = console::interrupt_flag()});
  if (!run) return run.error();
  const auto found = run->run();
  if (!found) return refusal(found.error(), "; the same command resumes this study");
  fmt::print("{}", arguments.json ? json_text(*found) + "\n" : study_text(*found));
  return done;
}

pleach::result<int> trajectory(const trajectory_arguments& arguments) {
  const auto read = pleach::read_trajectory(arguments.path, arguments.bucket);
  if (!read) return read.error();
  console::warn(read->warnings);
  json generations = json::array();
  std::vector<std::vector<std::string>> rows{{"generation", "programs", "failed", "with code"}};
  for (const auto& [generation, programs] : read->generations()) {
    const auto failed = std::count_if(programs.begin(), programs.end(),
                                      [&](const auto& p) { return read->scored && !p.score; });
    const auto coded = std::count_if(programs.begin(), programs.end(),
                                     [](const auto& p) { return !p.files.empty(); });
    generations.push_back({{"generation", generation},
                           {"programs", programs.size()},
                           {"failed", failed},
                           {"with_code", coded}});
    rows.push_back({std::to_string(generation), std::to_string(programs.size()),
                    std::to_string(failed), std::to_string(coded)});
  }
  const pleach::program* best = read->best();
  if (arguments.json) {
    const json top = best != nullptr ? json{{"id", best->id}, {"score", *best->score}} : json();
    fmt::print("{}", json_line({{"programs", read->programs.size()},
                                {"generations", generations},
                                {"best", top}}));
  } else {
    fmt::print("{} programs, recorded by {}\n{}best: {}\n", read->programs.size(), read->format,
               pleach::text_table(rows),
               best != nullptr
                   ? fmt::format("{} with {:.6g}", pleach::printable(best->id), *best->score)
               : read->scored ? "none; all failed"
                              : "none; they have no scores");
  }
  return done;
}

}  // namespace cli
