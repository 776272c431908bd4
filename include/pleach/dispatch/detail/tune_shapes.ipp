#pragma once

#include <cstddef>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/detail/shape_finals.hpp>
#include <pleach/dispatch/detail/shape_list.hpp>
#include <pleach/dispatch/tune_shapes.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

inline result<> check_terms(const space& parameters, const std::vector<weighted_shape>& shapes,
                            const configuration& baseline, const shapes_options& options) {
  if (options.max_kernels == 0) return error{"max_kernels must be at least 1"};
  if (options.measurement.screen_gain != 0) return error{"with shapes, screen_gain must be 0"};
  const campaign_options shared{
      .max_time_s = options.max_time_s, .measurement = options.measurement, .host = options.host};
  PLEACH_DETAIL_TRY(shared.validate());
  for (const parameter& p : parameters.parameters()) {
    if (shapes[0].sizes.find(p.name()) != nullptr)
      return error{quote(p.name()) + " names both a size and a parameter"};
  }
  for (const weighted_shape& shape : shapes) {
    if (options.allows && !options.allows(shape.sizes, baseline))
      return error{"the baseline " + quote(baseline.text()) + " is not allowed on the shape " +
                   quote(shape.sizes.text()) + "; as the fallback, it must serve every shape"};
  }
  return {};
}

inline configuration prototype_of(const space& parameters) {
  configuration widest;
  for (const parameter& p : parameters.parameters()) {
    widest.set(p.name(), p.at(p.first()));
    for (const value& v : p.values()) {
      if (v.held() > widest[p.name()].held()) widest.set(p.name(), v);
    }
  }
  return widest;
}

PLEACH_DETAIL_INLINE result<dispatch_table> tune_any_shapes(
    const any_target& target, const space& parameters, const std::vector<weighted_shape>& shapes,
    const shapes_options& options) {
  PLEACH_DETAIL_TRY(parameters.validate());
  const auto distinct = distinct_shapes(shapes);
  PLEACH_DETAIL_TRY(distinct);
  const auto baseline =
      options.baseline.empty() ? first_valid(parameters) : parameters.complete(options.baseline);
  if (!baseline) return baseline.error().at("baseline");
  PLEACH_DETAIL_TRY(check_terms(parameters, *distinct, *baseline, options));
  std::vector<configuration> starts;
  for (const configuration& given : options.start) {
    auto whole = parameters.complete(given, *baseline);
    if (!whole) return whole.error().at("start");
    starts.push_back(std::move(*whole));
  }

  shape_planner planner({*distinct, parameters, options.allows, options.prior},
                        options.goal == goal::max, options.seed);
  shape_bench bench(target, options, *baseline);
  shape_trials trials(planner, bench, options);
  dispatch_table table{
      .kernels = {*baseline}, .prototype = prototype_of(parameters), .metric = options.metric};
  if (trials.run_baselines()) table.stop = trials.search(starts);
  for (const weighted_shape& shape : *distinct) {
    const std::size_t results = planner.results().count(table.entries.size());
    table.entries.push_back({.shape = shape, .trials = results > 0 ? results - 1 : 0});
  }
  if (const job_result* first = bench.baseline_on(distinct->front().sizes)) {
    table.origin = first->conditions.origin;
    table.checked = first->gate.has_value();
  }
  if (!bench.halted()) {
    if (options.say) options.say("confirming and measuring each shape's choice");
    shape_finals(planner, bench, options).fill(table);
  }
  if (bench.journal_error()) return *bench.journal_error();
  table.stop = bench.halted().value_or(table.stop);
  if (table.stop == stop_reason::baseline_failed) table.checked = false;
  table.note = bench.halt_note();
  return table;
}

}  // namespace pleach::detail
