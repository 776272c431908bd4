#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/shapes_options.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/measure/sampling/take_sample.hpp>
#include <pleach/search/history/orchestrator.hpp>
#include <pleach/space/models/points.hpp>
#include <pleach/spec/detail/dry_run.hpp>
#include <pleach/spec/detail/open_ways.hpp>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

PLEACH_DETAIL_INLINE std::vector<std::string> unmatched_bottlenecks(const spec& source,
                                                                    const profile& found) {
  std::vector<std::string> lines;
  for (const parameter_group& g : source.groups) {
    if (found.share_of(g.options.bottlenecks) == 0)
      lines.push_back("nothing in the baseline's profile matches the bottlenecks of " +
                      quote(g.name));
  }
  return lines;
}

inline void model_time(const spec& source, dry_run_report& r) {
  const measurement_options& m = source.options.measurement;
  const auto comparison_s = [&](std::size_t pairs) {
    return 2 * static_cast<double>(m.warmup + pairs) * r.sample_s;
  };
  const std::size_t tie_pairs = std::min<std::size_t>(11, m.max_pairs);  // the mean in simulation
  const auto trials = static_cast<double>(
      std::min(source.options.max_trials, r.configurations.value_or(SIZE_MAX) - 1));
  const auto width = static_cast<double>(
      source.slurm ? source.slurm->jobs : std::min(source.workers, source.commands.slots.size()));
  const bool check_samples = source.commands.serve && r.checked;
  const double prepare_s = r.build_s + r.check_s + (check_samples ? 0 : r.sample_s);
  const double keeps =
      std::ceil(std::log2(trials + 1));  // records among random draws, and some more
  const double race_runs = 2 * static_cast<double>(m.max_pairs) + trials / 2;
  r.least_s = trials * prepare_s / width;
  r.most_s = r.least_s + race_runs * r.sample_s + keeps * comparison_s(tie_pairs);
  r.most_s += comparison_s(m.final_pairs);
  if (source.credit) {
    const double subsets = std::min(std::exp2(static_cast<double>(source.baseline.size())),
                                    static_cast<double>(source.credit->budget.value_or(64)));
    r.most_s += subsets * (r.build_s + r.check_s + comparison_s(source.credit->pairs));
  }
  for (double* total : {&r.least_s, &r.most_s})
    *total = std::min(*total + prepare_s, source.options.max_time_s.value_or(*total + prepare_s));
}

/// As if every shape took as long as the first. At best all shapes share their builds.
inline void model_shapes_time(const spec& source, dry_run_report& r) {
  const auto shapes = static_cast<double>(source.shapes.size());
  const double pairs = shapes * static_cast<double>(r.configurations.value_or(SIZE_MAX));
  const double trials = std::min(static_cast<double>(source.options.max_trials), pairs);
  const double runs_s = (trials + shapes) * (r.check_s + r.sample_s);
  constexpr double runs_to_finish_a_shape = 40;  // heats, a test and the final pairs
  const double finish_s = shapes * runs_to_finish_a_shape * r.sample_s;
  r.least_s = runs_s + finish_s + (1 + trials / shapes) * r.build_s;
  r.most_s = runs_s + 2 * finish_s + (trials + shapes) * r.build_s;
  for (double* total : {&r.least_s, &r.most_s})
    *total = std::min(*total, source.options.max_time_s.value_or(*total));
}

inline std::optional<failure> try_baseline(const spec& source, const command_target& target,
                                           const state& baseline, dry_run_report& r) {
  std::optional<failure> failed;
  r.build_s = seconds_of([&] { failed = target.build(baseline); });
  if (failed) return failed;
  check_result checked;
  r.check_s = seconds_of([&] { checked = target.check(baseline); });
  r.checked = checked.gate.has_value();
  if (checked.failure) return checked.failure;
  if (checked.gate && !checked.gate->pass)
    return failure{.message = "it fails its check: " + checked.gate->reason};
  moments figures;
  metric_medians others;
  auto run = [&](std::uint64_t seed) { return target.measure(baseline, seed); };
  for (std::uint64_t i = 1; i <= 3; ++i) {
    sample s;
    r.sample_s += seconds_of([&] { s = take_sample(run, mix(i), steady_seconds); }) / 3;
    if (s.failure) return s.failure;
    figures.add(s.figure);
    others.add(s.metrics);
    r.origin = s.origin;
  }
  r.figure = figures.mean;
  r.noise = std::sqrt(figures.variance()) / figures.mean;
  r.metrics = others.get();
  const auto found = target.profile(baseline);
  if (!found) return failure{.message = found.error().message};
  for (const parameter_group& g : source.groups) {
    if (!found->empty()) r.shares[g.name] = found->share_of(g.options.bottlenecks);
  }
  for (std::string& line : unmatched_bottlenecks(source, *found))
    r.warnings.push_back(std::move(line));
  return std::nullopt;
}

inline result<> find_open_ways(const spec& source, const command_target& target,
                               const state& baseline, dry_run_report& r) {
  auto held = target.held_fields(baseline);
  PLEACH_DETAIL_TRY(held);
  r.held = std::move(*held);
  r.open = open_ways(source, r.held, target.output_follows_seed());
  if (!source.editable) return {};
  const auto blind = steps_blind_to_edits(source, target.run_dir());
  PLEACH_DETAIL_TRY(blind);
  for (const std::string& step : *blind)
    r.open.insert(r.open.begin(),
                  step +
                      " succeeds even if the editable files are nonsense, so it would not see a "
                      "change. Have it use the folder that it runs in, and no installed copy");
  return {};
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<detail::dry_run_report> detail::dry_run(
    const spec& source, const std::filesystem::path& run_dir) {
  const auto scratch = detail::scratch_folder::make();
  PLEACH_DETAIL_TRY(scratch);
  std::error_code ignored;
  const auto target = detail::command_target::open(
      source, std::filesystem::exists(run_dir, ignored) ? run_dir : scratch->path(),
      scratch->path());
  PLEACH_DETAIL_TRY(target);
  auto start = detail::opening(source.tuners(), source.options);
  PLEACH_DETAIL_TRY(start);
  const bool by_shape = !source.shapes.empty();
  if (by_shape)
    start->baseline.push_back({.key = detail::shape_key, .payload = source.shapes[0].sizes});

  detail::dry_run_report r{.warnings = source.warnings};
  if (const auto points =
          source.commands.edits
              ? std::nullopt
              : detail::list_points(by_shape ? source.groups[0].space : source.space))
    r.configurations = points->size();
  r.failure = detail::try_baseline(source, *target, state(start->baseline), r);
  if (r.failure) return r;
  if (source.commands.edits)
    PLEACH_DETAIL_TRY(detail::find_open_ways(source, *target, state(start->baseline), r));
  (by_shape ? detail::model_shapes_time : detail::model_time)(source, r);
  if (const auto broken = detail::worst_breach(source.options.limits, r.metrics))
    r.warnings.push_back("in the baseline " + broken->reason);
  return r;
}

}  // namespace pleach
