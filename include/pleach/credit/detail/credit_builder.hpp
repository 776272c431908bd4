// Which subsets credit measures, and what it makes of them.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/attribution/game_sampler.hpp>
#include <pleach/attribution/regression.hpp>
#include <pleach/credit/credit_result.hpp>
#include <pleach/credit/detail/credit_time.hpp>
#include <pleach/credit/detail/subset_meter.hpp>
#include <pleach/measure/statistics/paired_statistics.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

class credit_builder {
 public:
  /// After `time_s`, it measures only what it cannot do without.
  credit_builder(const summary& found, const campaign_base& search, const credit_options& options,
                 std::optional<double> time_s, any_executor workers)
      : changes_(*found.best, search.specialists()),
        meter_(changes_, *found.best, search, options.warmup, std::move(workers)),
        campaign_(search.options()),
        n_(changes_.all().size()),
        all_(everyone(std::min(n_, max_players))),
        budget_(options.budget.value_or(default_subsets(n_))),
        many_pairs_(deciding_pairs(options, time_s.has_value())),
        time_s_(time_s),
        out_{.best = *found.best, .smallest = *found.best, .options = options} {}

  result<credit> build() && {
    if (n_ == 0) return std::move(out_);
    if (n_ > max_players)
      return error{"credit takes at most 64 changes, not " + std::to_string(n_)};
    if (const coalition least = std::min<coalition>(all_, 4 * n_ + 3) + 1; budget_ < least) {
      return error{"budget is " + std::to_string(budget_) + ", but " + std::to_string(n_) +
                   " changes need at least " + std::to_string(least)};
    }
    PLEACH_DETAIL_TRY(leave_each_out());
    PLEACH_DETAIL_TRY(play());
    PLEACH_DETAIL_TRY(shrink());
    out_.subsets = meter_.measured().size() + 1;
    for (const auto& [members, pairs] : meter_.measured())
      out_.failed_subsets += pairs.empty() ? 1U : 0U;
    return std::move(out_);
  }

 private:
  using samples = subset_meter::samples;

  [[nodiscard]] bool out_of_time() const { return time_s_ && meter_.spent_s() >= *time_s_; }

  /// Whether it is as fast as the best state, if not `surely`, then at least for all that is known.
  [[nodiscard]] bool as_fast(coalition members, const samples& pairs, bool surely) const {
    if (pairs.empty() || !meter_.may_ship(members)) return false;
    const estimate e = speedup_of(pairs, campaign_.goal);
    const double floor = 1 - out_.options.tolerance;
    return e.above(floor) || (!surely && e.value >= floor && !e.below(1));
  }

  /// That a change no longer pays is advice, so the rest must qualify without it.
  result<> leave_each_out() {
    for (std::size_t i = 0; i < n_; ++i) {
      const coalition rest = all_ & ~only(i);
      auto pairs = meter_.recall(rest, many_pairs_);
      if (pairs && as_fast(rest, *pairs, false)) pairs = meter_.qualify(rest, many_pairs_);
      PLEACH_DETAIL_TRY(pairs);
      credit::change& c = out_.changes.emplace_back(
          credit::change{.action = changes_.all()[i], .pays = !as_fast(rest, *pairs, true)});
      if (!pairs->empty() && meter_.may_ship(rest))
        c.still_gives = speedup_of(*pairs, campaign_.goal == goal::min ? goal::max : goal::min);
    }
    return {};
  }

  result<> play() {
    const auto baseline = meter_.recall(0, 2 * out_.options.pairs);
    PLEACH_DETAIL_TRY(baseline);
    const double whole_gain = -std::log(speedup_of(*baseline, campaign_.goal).value);

    std::vector<std::string> names;
    names.reserve(n_);
    for (std::size_t i = 0; i < n_; ++i) names.push_back(changes_.name(i));
    // Leaving each change out and shrinking may take n subsets each.
    game_sampler sampler(names,
                         {.budget = budget_ > all_ ? budget_ : budget_ - 2 * n_,
                          .seed = campaign_.seed,
                          .report = {.simultaneous = true}},
                         regression{});
    while (const auto members = sampler.ask()) {
      // The best state and a failed subset have their worth by definition, so it does not vary.
      std::vector<double> worths(out_.options.pairs, whole_gain);
      if (*members != all_ && out_of_time() && !meter_.measured().contains(*members)) {
        worths.clear();
      } else if (*members != all_) {
        const auto pairs = meter_.recall(*members, out_.options.pairs);
        PLEACH_DETAIL_TRY(pairs);
        worths = without_outliers(log_speedups(*pairs, campaign_.goal));
        for (double& w : worths) w += whole_gain;
        if (pairs->empty() && out_.options.failed_subsets == credit_options::failed_subset::no_gain)
          worths.resize(out_.options.pairs);
      }
      PLEACH_DETAIL_TRY(sampler.tell(*members, std::move(worths)));
    }
    auto game = sampler.attribution();
    PLEACH_DETAIL_TRY(game);
    out_.game = std::move(*game);
    return {};
  }

  /// Confirms the smallest measured subsets that looked as fast, then drops what else it can.
  /// Every step is compared with the best state itself, so that small losses cannot add up.
  result<> shrink() {
    std::vector<coalition> hopeful;
    for (const auto& [members, pairs] : meter_.measured()) {
      if (as_fast(members, pairs, false)) hopeful.push_back(members);
    }
    std::sort(hopeful.begin(), hopeful.end(), [](coalition a, coalition b) {
      return std::pair(size_of(a), a) < std::pair(size_of(b), b);
    });
    coalition smallest = all_;
    for (std::size_t k = 0; smallest == all_ && k < std::min<std::size_t>(hopeful.size(), 4); ++k)
      PLEACH_DETAIL_TRY(try_subset(hopeful[k], smallest));
    for (std::size_t i = 0; i < n_; ++i) {
      if (has_player(smallest, i) && !out_.changes[i].pays)
        PLEACH_DETAIL_TRY(try_subset(smallest & ~only(i), smallest));
    }
    for (std::size_t i = 0; i < n_; ++i) out_.changes[i].in_smallest = has_player(smallest, i);
    return {};
  }

  result<> try_subset(coalition members, coalition& smallest) {
    if (const auto known = meter_.measured().find(members);
        known != meter_.measured().end() && known->second.empty())
      return {};
    if (out_of_time()) return {};
    const auto pairs = meter_.qualify(members, many_pairs_);
    PLEACH_DETAIL_TRY(pairs);
    if (!as_fast(members, *pairs, true)) return {};
    smallest = members;
    out_.smallest = *changes_.state_of(members);
    out_.smallest_speedup = speedup_of(*pairs, campaign_.goal);
    return {};
  }

  change_set changes_;
  subset_meter meter_;
  const campaign_options& campaign_;
  std::size_t n_;
  coalition all_;
  std::size_t budget_;
  std::size_t many_pairs_;
  std::optional<double> time_s_;
  credit out_;
};

}  // namespace pleach::detail
