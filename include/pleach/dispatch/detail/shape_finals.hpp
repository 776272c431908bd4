// The second half of `tune_shapes`. Single runs have shown where to look, and proved nothing: here
// each shape's leaders run again, and the winner must beat the fallback in fresh pairs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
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
    for (std::size_t s = 0; s < shapes_.size(); ++s) run_heats(s);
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

  /// The fallback, the best few others, and whichever served this shape before a resume.
  [[nodiscard]] indices leaders_of(std::size_t shape) const {
    constexpr std::size_t fresh_leaders = 3;
    indices leaders{0};
    std::size_t fresh = 0;
    for (const std::size_t k : grid_.ranking(shape, grid_.all())) {
      if (k != 0 &&
          (fresh++ < fresh_leaders || bench_.was_reigning(shapes_[shape].sizes, grid_.kernel(k))))
        leaders.push_back(k);
    }
    return leaders;
  }

  /// Trials were single runs at different times, so luck and drift have a hand in their order. The
  /// leaders now take turns, and among them those runs alone count.
  void run_heats(std::size_t shape) {
    const indices leaders = leaders_of(shape);
    if (leaders.size() < 2) return;
    const double top = 1.001 * grid_.best_fraction(shape);  // so that no other ties with the winner
    std::uint64_t field = 0;  // runs that were stored beside other leaders do not count
    for (const std::size_t k : leaders) field += grid_.kernel(k).hash();
    constexpr std::size_t rounds = 3;
    std::vector<std::vector<double>> times(leaders.size());
    for (std::size_t round = 0; round < rounds; ++round) {
      for (std::size_t i = 0; i < leaders.size(); ++i) {
        if (times[i].size() < round) continue;
        const shape_job asked{.step = shape_step::heat, .variant = field + round};
        if (const job_result* r = attempt(shape, leaders[i], asked))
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

  [[nodiscard]] shape_job final_against(std::size_t reference) const {
    return {.step = shape_step::final,
            .reference = grid_.kernel(reference),
            .variant = options_.measurement.final_pairs};
  }

  /// A leader that was only forecast has not met the check on this shape.
  bool passes(std::size_t shape, std::size_t k, std::string* why = nullptr) {
    return bench_.has_run(shapes_[shape].sizes, grid_.kernel(k)) ||
           attempt(shape, k, {.step = shape_step::heat}, why) != nullptr;
  }

  /// The best of `among` that passes its check on this shape, if it beats the fallback; else 0.
  std::size_t choose(std::size_t shape, const indices& among, std::string& note) {
    constexpr std::size_t most_attempts = 4;
    indices ranking = grid_.ranking(shape, among);
    ranking.resize(std::min(ranking.size(), most_attempts));
    for (const std::size_t k : ranking) {
      if (k == 0) break;
      if (!passes(shape, k, &note)) continue;
      const job_result* r =
          attempt(shape, k, {.step = shape_step::confirm, .reference = grid_.kernel(0)}, &note);
      if (r == nullptr) continue;
      const comparison_plan plan = options_.measurement.plan(job_kind::confirm, options_.goal);
      if (sequential_rule{}(r->pairs, plan) != verdict::better) {
        note = grid_.kernel(k).text() + " was not clearly faster";
        return 0;
      }
      if (attempt(shape, k, final_against(0), &note) == nullptr) continue;
      note.clear();
      return k;
    }
    if (!note.empty()) return 0;
    const indices free = grid_.ranking(shape, grid_.all());
    note = free.size() == 1                       ? "nothing else has worked here"
           : free[0] != 0 && options_.max_kernels ? "its best is beyond max_kernels"
                                                  : "nothing was faster";
    return 0;
  }

  /// Pairs of kernel `k` and `reference`. Where those cannot be had, the two count as equal.
  std::vector<sample_pair> measure(std::size_t shape, std::size_t reference, std::size_t k) {
    const shape_job asked = final_against(reference);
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
    const shape_job asked = final_against(k);
    const bool differs = best != k && best != 0 && passes(shape, best);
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
