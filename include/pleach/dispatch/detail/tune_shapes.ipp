#pragma once

#include <cstddef>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/detail/shape_finals.hpp>
#include <pleach/dispatch/rules/shape_list.hpp>
#include <pleach/dispatch/rules/shape_rules.hpp>
#include <pleach/dispatch/tune_shapes.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

inline result<> check_terms(const space& parameters, const std::vector<weighted_shape>& shapes,
                            const configuration& baseline, const shapes_options& options,
                            const shape_rules& rules) {
  if (options.max_kernels == 0) return error{"max_kernels must be at least 1"};
  for (const expression& rule : rules.all) {
    for (const std::string& name : rule.names()) {
      if (baseline.find(name) == nullptr && shapes[0].sizes.find(name) == nullptr)
        return error{"a constraint names " + quote(name) + ", which is no size and no parameter"};
    }
  }
  for (const parameter& p : parameters.parameters()) {
    if (shapes[0].sizes.find(p.name()) != nullptr)
      return error{quote(p.name()) + " names both a size and a parameter"};
  }
  for (const weighted_shape& shape : shapes) {
    if (!rules.allow(shape.sizes, baseline) ||
        (options.allows && !options.allows(shape.sizes, baseline)))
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
    any_executor workers, const space& parameters, const std::vector<weighted_shape>& shapes,
    const shapes_options& options, std::shared_ptr<const any_policies> critic) {
  const campaign_options terms{.max_time_s = options.max_time_s,
                               .seed = options.seed,
                               .goal = options.goal,
                               .measurement = options.measurement,
                               .limits = options.limits,
                               .max_attempts = options.max_attempts,
                               .host = options.host};
  PLEACH_DETAIL_TRY(terms.validate());
  const double begun_s = options.host.now();
  const auto rules = shape_rules::parse(options.constraints);
  PLEACH_DETAIL_TRY(rules);
  PLEACH_DETAIL_TRY(parameters.validate());
  const auto distinct = distinct_shapes(shapes);
  PLEACH_DETAIL_TRY(distinct);
  const auto baseline =
      options.baseline.empty() ? first_valid(parameters) : parameters.complete(options.baseline);
  if (!baseline) return baseline.error().at("baseline");
  PLEACH_DETAIL_TRY(check_terms(parameters, *distinct, *baseline, options, *rules));
  std::vector<configuration> starts;
  for (const configuration& given : options.start) {
    auto whole = parameters.complete(given, *baseline);
    if (!whole) return whole.error().at("start");
    starts.push_back(std::move(*whole));
  }

  const auto allows = [&](const configuration& sizes, const configuration& settings) {
    return rules->allow(sizes, settings) && (!options.allows || options.allows(sizes, settings));
  };
  shape_planner planner({*distinct, parameters, allows, options.prior}, options.goal == goal::max,
                        options.seed);
  default_critic usual;
  usual.get<plausibility_guard>().max_speedup = options.max_speedup;
  bench on(std::move(workers),
           {terms, critic ? std::move(critic) : erase_critic(usual), options.journal});
  shape_trials trials(planner, on, options, *baseline, begun_s);
  dispatch_table table{.kernels = {*baseline},
                       .prototype = prototype_of(parameters),
                       .metric = options.metric,
                       .constraints = options.constraints,
                       .allows = options.allows};
  if (trials.run_baselines()) table.stop = trials.search(starts);
  for (const weighted_shape& shape : *distinct) {
    const std::size_t results = planner.results().count(table.entries.size());
    table.entries.push_back({.shape = shape, .trials = results > 0 ? results - 1 : 0});
  }
  if (const job_result* first = on.baseline_of(trials.state_of(0, *baseline))) {
    table.origin = first->conditions.origin;
    table.checked = first->gate.has_value();
  }
  if (!on.halted()) {
    if (options.say) options.say("confirming and measuring each shape's choice");
    shape_finals(planner, on, options, trials).fill(table);
  }
  PLEACH_DETAIL_TRY(on.storing());
  table.stop = on.halted().value_or(table.stop);
  if (table.stop == stop_reason::baseline_failed) table.checked = false;
  if (!on.halt_note().empty()) table.notes.insert(table.notes.begin(), on.halt_note());
  table.note = join(table.notes, "; ");
  return table;
}

}  // namespace pleach::detail
