#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/dispatch/detail/rule_fit.hpp>
#include <pleach/dispatch/replay/recorded_shapes.hpp>
#include <pleach/dispatch/rules/shape_list.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// The columns as the table spells them.
inline result<std::vector<std::string>> size_columns(const configuration& row,
                                                     const std::vector<std::string>& asked) {
  std::vector<std::string> all;
  for (const setting& s : row) all.push_back(s.name);
  std::vector<std::string> names;
  for (const std::string& name : asked) {
    auto found = std::find(all.begin(), all.end(), trim(name));
    if (found == all.end()) {
      found = std::find_if(all.begin(), all.end(),
                           [&](const std::string& own) { return lower(own) == lower(trim(name)); });
    }
    if (found == all.end())
      return error{"it has no column " + quote(name) + "; it has " + clip(join(all, ", "), 400)};
    if (std::count(names.begin(), names.end(), *found) > 0)
      return error{quote(name) + " is named twice among the sizes"};
    names.push_back(*found);
  }
  if (names.size() == all.size()) return error{"beside the sizes, it has no parameter columns"};
  return names;
}

/// A recorded table as shapes and a space, which know nothing of its results.
inline result<shape_domain> recorded_domain(const recorded_space& recorded,
                                            const std::vector<std::string>& sizes,
                                            const shape_domain::model& prior) {
  if (recorded.rows().empty()) return error{"it has no rows"};
  const auto names = size_columns(recorded.rows()[0].configuration, sizes);
  PLEACH_DETAIL_TRY(names);
  std::vector<weighted_shape> of_rows;
  std::vector<recorded_space::entry> settings;
  for (const recorded_space::entry& row : recorded.rows()) {
    configuration& shape = of_rows.emplace_back().sizes;
    configuration& rest = settings.emplace_back().configuration;
    for (const std::string& name : *names) shape.set(name, row.configuration[name]);
    for (const setting& s : row.configuration) {
      if (shape.find(s.name) == nullptr) rest.set(s.name, s.value);
    }
  }
  auto shapes = distinct_shapes(of_rows);
  PLEACH_DETAIL_TRY(shapes);
  for (weighted_shape& shape : *shapes) shape.weight = 1;
  return shape_domain(
      std::move(*shapes), recorded_space(std::move(settings)).space(),
      [&recorded](const configuration& shape, const configuration& c) {
        return recorded.row_of(joined(shape, c)).has_value();
      },
      prior);
}

/// For a shape that no kernel which has run may serve: any row that has not been seen to fail.
inline std::optional<configuration> last_resort(const shape_planner& planner, std::size_t shape) {
  const shape_domain& domain = planner.domain();
  for (const point& p : domain.listed.value()) {
    configuration settings = domain.space.decode(p);
    if (planner.results().find({.shape = shape, .point = p}) == nullptr &&
        domain.allows(shape, settings))
      return settings;
  }
  return std::nullopt;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<detail::shapes_replay> detail::replay_shapes(
    const recorded_space& recorded, const std::vector<std::string>& sizes,
    const shapes_options& options) {
  if (options.max_kernels == 0) return error{"max_kernels must be at least 1"};
  auto made = detail::recorded_domain(recorded, sizes, options.prior);
  PLEACH_DETAIL_TRY(made);
  detail::shape_planner planner(std::move(*made), true, options.seed);
  const detail::shape_domain& domain = planner.domain();
  const auto row_of = [&](std::size_t shape, const configuration& settings) {
    return recorded.row_of(detail::joined(domain.shapes[shape].sizes, settings)).value();
  };

  const std::size_t budget =
      options.max_trials.value_or(shapes_options::trials_per_shape * domain.shapes.size());
  detail::shapes_replay run{.table = {.origin = origin::recorded, .metric = "time_ms"}};
  while (run.rows.size() < budget && run.table.stop == stop_reason::trials) {
    if (auto next = planner.ask()) {
      run.rows.push_back(row_of(next->shape, domain.space.decode(next->point)));
      planner.tell({.at = std::move(*next), .time = recorded.rows()[run.rows.back()].time_ms});
    } else {
      run.table.stop = stop_reason::exhausted;
    }
  }

  const detail::kernel_grid grid(planner, std::nullopt);
  for (const std::size_t k : grid.best_few(1)) detail::place_in(run.table, grid.kernel(k));
  const auto among = options.max_kernels ? grid.best_few(*options.max_kernels) : grid.all();
  for (std::size_t s = 0; s < domain.shapes.size(); ++s) {
    dispatch_table::entry& entry = run.table.entries.emplace_back(
        dispatch_table::entry{.shape = domain.shapes[s], .trials = planner.results().count(s)});
    auto ranking = grid.ranking(s, among);
    if (ranking.empty()) ranking = grid.ranking(s, grid.all());
    const auto settings =
        ranking.empty() ? detail::last_resort(planner, s) : grid.kernel(ranking[0]);
    if (settings) entry.kernel = detail::place_in(run.table, *settings);
    run.choices.push_back(settings ? std::optional(row_of(s, *settings)) : std::nullopt);
  }
  detail::rule_fit(grid, run.table, among).add_to(run.table);
  return run;
}

}  // namespace pleach
