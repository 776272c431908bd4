// The second half of `tune_shapes`. Single runs have shown where to look, and proved nothing: here
// each shape's leaders run again, and the winner must beat the fallback in fresh pairs.
#pragma once

#include <algorithm>
#include <pleach/dispatch/detail/rule_fit.hpp>
#include <pleach/dispatch/detail/shape_heats.hpp>
#include <pleach/dispatch/detail/shape_trials.hpp>
#include <pleach/dispatch/detail/weighted_total.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

class shape_finals {
 public:
  shape_finals(const shape_planner& planner, bench& on, const shapes_options& options,
               const shape_trials& trials)
      : shapes_(planner.domain().shapes),
        bench_(on),
        options_(options),
        trials_(trials),
        grid_(planner, planner.domain().space.encode(trials.baseline())),
        budget_(trials.budget()),
        order_(grid_.shapes_by_stake()),
        rows_(shapes_.size()) {
    if (!options.journal) return;
    for (const store_record& done : options.journal->settled("final"))
      reigned_.insert(done.subject->settings().hash());
  }

  /// `table` has an entry for each shape, with the fallback. If the bench halts, it holds the
  /// choices that were confirmed until then.
  void fill(dispatch_table& table) {
    const double heats_until_s = trials_.left_s() / 2;
    for_all_shapes([&](std::size_t s) { hold_heats(s); }, heats_until_s);
    double needed_s = 0;
    for (std::size_t s = 0; s < shapes_.size(); ++s)
      needed_s += budget_.contest_s(s, std::log(grid_.best_fraction(s) / grid_.fraction(s, 0)));
    budget_.spare(trials_.left_s() - needed_s);
    among_ = options_.max_kernels ? grid_.best_few(*options_.max_kernels) : grid_.all();
    // What earlier processes chose is checked last, so that each process gets further than the
    // last.
    for (const bool repeated : {false, true})
      for_all_shapes([&](std::size_t s) { choose(s, repeated); }, closing_s());
    std::vector<weighted_pairs> gains;
    indices chosen{0};
    for (std::size_t s = 0; s < shapes_.size(); ++s) {
      gains.push_back({.weight = shapes_[s].weight, .pairs = pairs_of(s)});
      write_row(s, gains.back().pairs, table);
      chosen.push_back(rows_[s].kernel);
    }
    std::vector<weighted_pairs> costs(shapes_.size());
    if (options_.max_kernels)
      for_all_shapes([&](std::size_t s) { costs[s] = cost_of_limit(s); }, -HUGE_VAL);
    if (bench_.halted()) return;
    table.speedup = total_speedup(gains, options_.goal);
    if (options_.max_kernels) table.limit_cost = total_speedup(costs, options_.goal);
    sum_up(table);
    std::sort(chosen.begin(), chosen.end());
    chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
    rule_fit(grid_, table, chosen).add_to(table);
  }

 private:
  using indices = kernel_grid::indices;

  struct row {
    std::size_t kernel = 0;
    contest won{};
    std::string lost{};  ///< Why the last challenger did not win.
    std::size_t refusals = 0;
    bool has_heats = false;
    bool has_contest = false;
  };

  /// The time for what follows the last job.
  [[nodiscard]] double closing_s() const {
    return tuned::safety_share * options_.max_time_s.value_or(0);
  }

  /// Calls `step` on a few shapes at a time, again and again, until it asks for no new job. Once
  /// only `until_s` are left, it passes over all but the weightiest shapes.
  template <class Step>
  void for_all_shapes(Step step, double until_s) {
    constexpr std::size_t always = 32;
    const std::size_t width = bench_.capacity() > 1 ? 4 * bench_.capacity() : 1;
    for (std::size_t from = 0; from < shapes_.size() && !bench_.halted(); from += width) {
      const std::span<const std::size_t> some =
          std::span(order_).subspan(from, std::min(width, shapes_.size() - from));
      const bool is_late = from >= always && trials_.left_s() < until_s;
      do {
        for (const std::size_t s : some) {
          if (!is_late || rows_[s].has_contest) step(s);
        }
      } while (bench_.work());
    }
  }

  [[nodiscard]] state state_of(std::size_t shape, std::size_t k) const {
    return trials_.state_of(shape, grid_.kernel(k));
  }

  /// The fallback, the best few others, and whichever served this shape before a resume.
  [[nodiscard]] indices leaders_of(std::size_t shape) const {
    indices leaders{0};
    std::size_t fresh = 0;
    for (const std::size_t k : grid_.ranking(shape, grid_.all())) {
      if (k != 0 &&
          (fresh++ < budget_.heat_size() ||
           (!reigned_.empty() && reigned_.contains(state_of(shape, k).settings().hash()))))
        leaders.push_back(k);
    }
    return leaders;
  }

  /// Trials were single runs at different times, so luck and drift have a hand in their order.
  void hold_heats(std::size_t shape) {
    const indices leaders = leaders_of(shape);
    if (leaders.size() < 2 || rows_[shape].has_heats) return;
    std::uint64_t field = 1;  // runs that were stored beside other leaders do not count
    std::vector<double> believed;
    for (const std::size_t k : leaders) {
      field += grid_.kernel(k).hash();
      believed.push_back(std::log(grid_.fraction(shape, k)));
    }
    const auto run = [&](std::size_t i, std::size_t round) -> heat_run {
      job heat = trials_.trial_job(state_of(shape, leaders[i]), field + round);
      heat.runs.check = false;  // the winner's is still to come
      const job_result* r = bench_.ask(heat);
      if (r == nullptr || (i > 0 && bench_.objection(heat, *r))) return {.pending = r == nullptr};
      return {.level = level_of(median_figure(*r), options_.goal)};
    };
    const auto levels = run_heats(believed, budget_.heat_rounds(), budget_.noise().deviation, run);
    if (!levels) return;
    rows_[shape].has_heats = true;
    const double top = 1.001 * grid_.best_fraction(shape);  // so that no other ties with the winner
    const double best = std::max_element(levels->begin(), levels->end())->value();
    for (std::size_t i = 0; i < leaders.size(); ++i)
      grid_.revise(shape, leaders[i], (*levels)[i] ? top * std::exp(*(*levels)[i] - best) : 0);
  }

  /// The kernels challenge the fallback, the fastest first, until one wins or none is faster.
  void choose(std::size_t shape, bool repeated) {
    constexpr std::size_t most_refusals = 16;
    row& own = rows_[shape];
    own.kernel = 0;
    own.has_contest = true;
    const bool fallback_holds =
        !breach_in(*bench_.baseline_of(state_of(shape, 0)), options_.limits);
    for (const std::size_t k : grid_.ranking(shape, among_)) {
      if ((k == 0 && fallback_holds) || own.refusals == most_refusals) break;
      if (k == 0) continue;
      const contest found =
          bench_.challenge(state_of(shape, k), spare_s(), repeated, budget_.plans(shape));
      if (found.pending) return;
      if (found.measured != nullptr) {
        own.kernel = k;
        own.won = found;
        return;
      }
      own.lost = grid_.kernel(k).text() + ": " + found.lost.finding;
      if (found.lost.cause == cause::unconfirmed) break;
      grid_.revise(shape, k, 0);
      ++own.refusals;
    }
    bench_.ask(trials_.baseline_job(shape), repeated);
  }

  /// For each shape's further pairs, and as much again for its checks.
  [[nodiscard]] double spare_s() const {
    return std::min(
        1.0, options_.max_time_s.value_or(HUGE_VAL) / 50 / static_cast<double>(shapes_.size()));
  }

  /// Of the choice and the fallback. Where that is the choice, each of its runs is a pair of
  /// equals.
  [[nodiscard]] std::vector<sample_pair> pairs_of(std::size_t shape) const {
    if (rows_[shape].kernel != 0) return rows_[shape].won.measured->pairs;
    std::vector<sample_pair> equals;
    for (const single_run& run : bench_.baseline_of(state_of(shape, 0))->runs)
      equals.push_back({.reference = run.figure, .candidate = run.figure});
    return equals;
  }

  void write_row(std::size_t shape, const std::vector<sample_pair>& pairs,
                 dispatch_table& table) const {
    const row& own = rows_[shape];
    dispatch_table::entry& entry = table.entries[shape];
    entry.kernel = place_in(table, grid_.kernel(own.kernel));
    entry.fallback_figure = median_of(pairs, &sample_pair::reference);
    std::vector<std::string> notes{own.lost};
    if (own.kernel != 0) {
      entry.speedup = own.won.speedup;
      entry.confirmed = own.won.confirmed && !bench_.halted();
      entry.checks = own.won.measured->checks;
      if (!own.won.confirmed) notes.emplace_back("the final measurement does not confirm a gain");
    } else if (!own.has_contest && !bench_.halted()) {
      notes.emplace_back("max_time_s left no time for its test");
    } else if (own.lost.empty() && !bench_.halted()) {
      const indices free = grid_.ranking(shape, grid_.all());
      notes.emplace_back(free.size() == 1                       ? "nothing else has worked here"
                         : free[0] != 0 && options_.max_kernels ? "its best is beyond max_kernels"
                                                                : "nothing was faster");
    }
    if (const auto broken = breach_in(*bench_.baseline_of(state_of(shape, 0)), options_.limits)) {
      notes.push_back("the fallback is beyond a limit: " + broken->reason);
      if (own.kernel == 0)
        table.notes.push_back(entry.shape.sizes.text() + ": no kernel is within the limits");
    }
    std::erase(notes, "");
    entry.note = join(notes, "; ");
  }

  void sum_up(dispatch_table& table) const {
    std::size_t changed = 0;
    std::size_t confirmed = 0;
    std::size_t refusals = 0;
    for (const row& own : rows_) {
      changed += own.kernel != 0 ? 1 : 0;
      confirmed += own.kernel != 0 && own.won.confirmed ? 1 : 0;
      refusals += own.refusals;
    }
    table.confirmed = confirmed > 0 && (confirmed == changed || table.speedup.value().above(1));
    if (confirmed < changed)
      table.notes.push_back("the final measurement does not confirm a gain on " +
                            counted(changed - confirmed, "shape"));
    const auto untested = static_cast<std::size_t>(
        std::count_if(rows_.begin(), rows_.end(), [](const row& own) { return !own.has_contest; }));
    if (untested > 0)
      table.notes.push_back("max_time_s left no time to test " + counted(untested, "shape") +
                            ", which keep the fallback");
    if (refusals > 0)
      table.notes.push_back("refused at the end: " + counted(refusals, "leader") +
                            "; each row says why");
  }

  /// The shape's kernel beside the one that it would have without the limit.
  weighted_pairs cost_of_limit(std::size_t shape) {
    weighted_pairs cost{.weight = shapes_[shape].weight, .pairs = pairs_of(shape)};
    if (options_.goal == goal::max) cost.weight /= speedup_of(cost.pairs, goal::max).value;
    for (sample_pair& p : cost.pairs) p.reference = p.candidate;
    const std::size_t best = grid_.ranking(shape, grid_.all())[0];
    if (best == rows_[shape].kernel || best == 0) return cost;
    job work = bench_.pairs_of(job_kind::audit, state_of(shape, best),
                               state_of(shape, rows_[shape].kernel));
    work.qualify->checks = 1;
    if (const job_result* r = bench_.ask(work); r != nullptr && !bench_.objection(work, *r))
      cost.pairs = r->pairs;
    return cost;
  }

  const std::vector<weighted_shape>& shapes_;
  bench& bench_;
  const shapes_options& options_;
  const shape_trials& trials_;
  kernel_grid grid_;
  shape_budget budget_;
  indices order_;
  indices among_;
  std::vector<row> rows_;
  std::unordered_set<std::uint64_t> reigned_;
};

}  // namespace pleach::detail
