// The second half of `tune_shapes`. Single runs have shown where to look, and proved nothing: here
// each shape's leaders run again, and the winner must beat the fallback in fresh pairs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/dispatch/detail/rule_fit.hpp>
#include <pleach/dispatch/detail/shape_trials.hpp>
#include <pleach/dispatch/detail/weighted_total.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

class shape_finals {
 public:
  shape_finals(const shape_planner& planner, shape_bench& bench, const shapes_options& options)
      : shapes_(planner.domain().shapes),
        bench_(bench),
        options_(options),
        grid_(planner, planner.domain().space.encode(bench.baseline())) {}

  /// `table` has an entry for each shape, with the fallback. If the bench halts, it holds the
  /// choices that were confirmed until then.
  void fill(dispatch_table& table) {
    const double noise = baseline_noise();
    for (std::size_t s = 0; s < shapes_.size(); ++s) run_heats(s, noise);
    const indices among =
        options_.max_kernels ? grid_.best_few(*options_.max_kernels) : grid_.all();
    std::vector<weighted_pairs> gains;
    std::vector<weighted_pairs> costs;
    for (std::size_t s = 0; s < shapes_.size(); ++s) {
      dispatch_entry& entry = table.entries[s];
      const std::size_t k = choose(s, among, entry.note);
      const std::vector<sample_pair> pairs = measure(s, 0, k);
      if (bench_.halted()) return;
      entry.kernel = place_in(table, grid_.kernel(k));
      if (k != 0) entry.speedup = speedup_of(pairs, options_.goal);
      entry.fallback_figure = median_of(pairs, &sample_pair::reference);
      gains.push_back({.weight = shapes_[s].weight, .pairs = pairs});
      if (options_.max_kernels) costs.push_back(cost_of_limit(s, k, pairs));
    }
    if (bench_.halted()) return;
    table.speedup = total_speedup(gains, options_.goal);
    if (options_.max_kernels) table.limit_cost = total_speedup(costs, options_.goal);
    rule_fit(grid_, table, among).add_to(table);
  }

 private:
  using indices = kernel_grid::indices;

  /// The relative deviation of one run.
  [[nodiscard]] double baseline_noise() const {
    double sum = 0;
    for (const weighted_shape& shape : shapes_) {
      moments logs;
      for (const single_run& run : bench_.baseline_on(shape.sizes)->runs)
        logs.add(std::log(run.figure));
      sum += logs.variance();
    }
    return std::sqrt(sum / static_cast<double>(shapes_.size()));
  }

  /// Null if the bench has halted, or if the kernel failed, which then may not serve this shape.
  const job_result* attempt(std::size_t shape, std::size_t k, shape_job asked,
                            std::string* why = nullptr) {
    asked.sizes = shapes_[shape].sizes;
    asked.settings = grid_.kernel(k);
    const job_result* r = bench_.run(asked);
    const std::string fault = r != nullptr ? bench_.fault_of(asked.sizes, *r) : "";
    if (fault.empty()) return r;
    if (k != 0 && !r->reference_failed) grid_.revise(shape, k, 0);
    if (why != nullptr) *why = asked.settings.text() + ": " + fault;
    return nullptr;
  }

  /// The leaders take turns, so that drift favours none. Among them, the new runs alone count.
  void run_heats(std::size_t shape, double noise) {
    constexpr std::size_t most_leaders = 4;
    constexpr double within_reach = 3;    // deviations of a run
    constexpr double least_reach = 0.02;  // a forecast may be off even where runs are exact
    const std::size_t rounds = noise > 0 ? 3 : 1;
    indices leaders = grid_.ranking(shape, grid_.all());
    const double top = grid_.fraction(shape, leaders[0]);
    std::erase_if(leaders, [&](std::size_t k) {
      return grid_.fraction(shape, k) < top * (1 - std::max(within_reach * noise, least_reach));
    });
    leaders.resize(std::min(leaders.size(), most_leaders));
    if (leaders.size() < 2) return;
    std::vector<std::vector<double>> times(leaders.size());
    for (std::size_t round = 0; round < rounds; ++round) {
      for (std::size_t i = 0; i < leaders.size(); ++i) {
        if (times[i].size() < round) continue;
        if (const job_result* r =
                attempt(shape, leaders[i], {.step = shape_step::heat, .round = round}))
          times[i].push_back(as_time(median_figure(*r), options_.goal));
      }
    }
    double least = HUGE_VAL;
    for (const std::vector<double>& own : times) {
      if (own.size() == rounds) least = std::min(least, median(own));
    }
    for (std::size_t i = 0; i < leaders.size(); ++i) {
      if (times[i].size() == rounds)
        grid_.revise(shape, leaders[i], top * least / median(times[i]));
    }
  }

  /// The best of `among` that passes its check on this shape, if it beats the fallback; else 0.
  std::size_t choose(std::size_t shape, const indices& among, std::string& note) {
    constexpr std::size_t most_attempts = 4;
    indices ranking = grid_.ranking(shape, among);
    ranking.resize(std::min(ranking.size(), most_attempts));
    for (const std::size_t k : ranking) {
      if (k == 0) break;
      if (attempt(shape, k, {.step = shape_step::heat}, &note) == nullptr) continue;
      const job_result* r =
          attempt(shape, k, {.step = shape_step::confirm, .reference = grid_.kernel(0)}, &note);
      if (r == nullptr) continue;
      const comparison_plan plan = options_.measurement.plan(job_kind::confirm, options_.goal);
      if (sequential_rule{}(r->pairs, plan) != verdict::better) {
        note = grid_.kernel(k).text() + " was not clearly faster";
        return 0;
      }
      if (attempt(shape, k, {.step = shape_step::final, .reference = grid_.kernel(0)}, &note) ==
          nullptr)
        continue;
      note.clear();
      return k;
    }
    if (note.empty()) note = "nothing was faster";
    return 0;
  }

  /// Pairs of kernel `k` and `reference`. Where those cannot be had, the two count as equal.
  std::vector<sample_pair> measure(std::size_t shape, std::size_t reference, std::size_t k) {
    const shape_job asked{.step = shape_step::final, .reference = grid_.kernel(reference)};
    if (const job_result* r = k != reference ? attempt(shape, k, asked) : nullptr) return r->pairs;
    std::vector<sample_pair> equals;
    for (const single_run& run : bench_.baseline_on(shapes_[shape].sizes)->runs)
      equals.push_back({.reference = run.figure, .candidate = run.figure});
    return equals;
  }

  /// The shape's kernel beside the one that it would have without the limit. `pairs` are of the
  /// former and the fallback.
  weighted_pairs cost_of_limit(std::size_t shape, std::size_t k, std::vector<sample_pair> pairs) {
    weighted_pairs cost{.weight = shapes_[shape].weight};
    if (options_.goal == goal::max) cost.weight /= speedup_of(pairs, goal::max).value;
    const std::size_t best = grid_.ranking(shape, grid_.all())[0];
    const shape_job asked{.step = shape_step::final, .reference = grid_.kernel(k)};
    const bool differs =
        best != k && best != 0 && attempt(shape, best, {.step = shape_step::heat}) != nullptr;
    if (const job_result* r = differs ? attempt(shape, best, asked) : nullptr) {
      cost.pairs = r->pairs;
      return cost;
    }
    for (sample_pair& p : pairs) p.reference = p.candidate;
    cost.pairs = std::move(pairs);
    return cost;
  }

  const std::vector<weighted_shape>& shapes_;
  shape_bench& bench_;
  const shapes_options& options_;
  kernel_grid grid_;
};

}  // namespace pleach::detail
