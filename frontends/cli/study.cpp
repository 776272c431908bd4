#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <pleach/core/text.hpp>
#include <pleach/study/planning/forecast.hpp>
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
  console::say(pleach::detail::printable(why.message));
  return gate_failed;
}

std::string forecast_json(const pleach::detail::study_forecast& f, std::size_t calls) {
  const auto or_null = [](const std::optional<double>& x) { return x ? json(*x) : json(); };
  json models = json::array();
  for (const auto& m : f.models)
    models.push_back({{"model", m.model},
                      {"input_tokens", m.input_tokens},
                      {"output_tokens", m.output_tokens},
                      {"cost", or_null(m.cost)}});
  json powers = json::array();
  for (const auto& p : f.powers)
    powers.push_back({{"trajectory", p.trajectory.empty() ? json() : json(p.trajectory)},
                      {"programs", p.programs},
                      {"detectable", or_null(p.detectable)}});
  return json_line(
      {{"model_calls", calls}, {"origin", "modelled"}, {"models", models}, {"powers", powers}});
}

std::string forecast_text(const pleach::detail::study_forecast& f) {
  std::vector<std::vector<std::string>> models{{"model", "tokens in", "tokens out", "cost"}};
  for (const auto& m : f.models)
    models.push_back({m.model, fmt::format("{:.0f}", m.input_tokens),
                      fmt::format("{:.0f}", m.output_tokens),
                      m.cost ? fmt::format("{:.2f}", *m.cost) : "no 'prices'"});
  std::vector<std::vector<std::string>> powers{{"trajectory", "programs", "detectable effect"}};
  for (const auto& p : f.powers)
    powers.push_back(
        {p.trajectory.empty() ? "(pooled)" : p.trajectory, std::to_string(p.programs),
         p.detectable && *p.detectable <= 1 ? fmt::format("{:.2f}", *p.detectable) : "none"});
  return fmt::format(
      "Modelled, for an empty folder. A model's hidden reasoning would add to this.\n{}\n"
      "The smallest Banzhaf value that four studies in five find, if programs differ by chance "
      "alone.\nA pilot with 'width' shows how much they really differ.\n{}",
      pleach::detail::text_table(models), pleach::detail::text_table(powers));
}

}  // namespace

pleach::result<int> study(const study_arguments& arguments) {
  auto spec = pleach::read_study(arguments.study);
  if (!spec) return spec.error();
  std::set<std::string> warnings;
  for (const auto& t : spec->trajectories)
    warnings.insert(t.workload.warnings.begin(), t.workload.warnings.end());
  console::warn({warnings.begin(), warnings.end()});
  const auto calls = pleach::detail::max_model_calls(*spec);
  if (!calls) return calls.error().at(arguments.study);
  console::say(fmt::format(
      "this study makes at most {} model calls, less those that its folder holds", *calls));
  spec->options.warn = [](const std::string& line) { console::warn({line}); };
  if (arguments.dry_run) {
    const auto forecast = pleach::detail::forecast_study(*spec);
    if (!forecast) return refusal(forecast.error(), "");
    fmt::print("{}", arguments.json ? forecast_json(*forecast, *calls) : forecast_text(*forecast));
    return done;
  }
  if (arguments.dir.empty()) return pleach::error{"--dir is required"};
  spec->options.progress = [](std::size_t finished, std::size_t all) {
    if (finished * 5 / all != (finished - 1) * 5 / all)
      console::say(fmt::format("{} of {} episodes", finished, all));
  };
  auto run = pleach::study_run::open(std::move(*spec), arguments.dir,
                                     {.cancel = console::interrupt_flag()});
  if (!run) return run.error();
  const auto found = run->run();
  if (!run->requests().empty()) {
    console::say(found.error().message + "\nThen the same command goes on.");
    if (arguments.json) fmt::print("{}", json_line({{"requests", run->requests()}}));
    return done;
  }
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
               pleach::detail::text_table(rows),
               best != nullptr ? fmt::format("{} with {:.6g}", pleach::detail::printable(best->id),
                                             *best->score)
               : read->scored  ? "none; all failed"
                               : "none; they have no scores");
  }
  return done;
}

}  // namespace cli
