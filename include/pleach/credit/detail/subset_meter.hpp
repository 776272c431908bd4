#pragma once

#include <map>
#include <pleach/credit/credit_options.hpp>
#include <pleach/credit/detail/changes.hpp>
#include <pleach/search/bench/bench.hpp>
#include <pleach/search/campaign.hpp>
#include <set>
#include <vector>

namespace pleach::detail {

/// Builds, checks and measures subsets. Each is paired with the best state, which of all states is
/// the cheapest to run; the baseline is just one more subset.
class subset_meter {
 public:
  /// Empty for a subset that does not work.
  using samples = std::vector<sample_pair>;

  subset_meter(const change_set& changes, state best, const campaign_base& search,
               std::size_t warmup, any_executor workers)
      : changes_(changes),
        best_(std::move(best)),
        best_used_(search.tree().used_by(search.tree().best())),
        warmup_(warmup),
        bench_(std::move(workers), search.later_terms()) {}

  [[nodiscard]] const std::map<coalition, samples>& measured() const noexcept { return measured_; }

  /// Stored results count too, so that doing it again makes the same choices.
  [[nodiscard]] double spent_s() const noexcept { return bench_.spent_s(); }

  /// The baseline is measured even if it is beyond a limit, since every worth is counted from it.
  /// It is then no state to ship.
  [[nodiscard]] bool may_ship(coalition members) const noexcept {
    return members != 0 || !baseline_over_limit_;
  }

  /// Measures a subset unless that was done before.
  result<samples> recall(coalition members, std::size_t pairs) {
    if (const auto found = measured_.find(members); found != measured_.end()) return found->second;
    return measure(members, pairs, false);
  }

  /// Fresh samples and every gate of a keep, for a subset that may become advice.
  result<samples> qualify(coalition members, std::size_t pairs) {
    return qualified_.insert(members).second ? measure(members, pairs, true) : measured_[members];
  }

 private:
  result<samples> measure(coalition members, std::size_t pairs, bool advises) {
    measured_[members] = {};
    const auto subject = changes_.state_of(members);
    if (!subject) return samples{};
    job baseline = bench_.runs_of(best_.original(), 1);
    baseline.plan.warmup = 0;
    PLEACH_DETAIL_TRY(bench_.run(baseline));

    job work = bench_.pairs_of(job_kind::compare, *subject, best_, advises ? 1 : 0, pairs);
    work.plan.warmup = warmup_;
    work.reference_used = best_used_;
    work.qualify->spare_s = 1;
    if (!advises) work.qualify.reset();
    if (!advises && members != 0) {
      const job screen = bench_.runs_of(*subject, 0);
      const auto checked = bench_.run(screen);
      PLEACH_DETAIL_TRY(checked);
      if (bench_.objection(screen, *checked)) return samples{};
    }
    const auto compared = bench_.run(work, advises);
    PLEACH_DETAIL_TRY(compared);
    const auto refused = bench_.objection(work, *compared);
    if (members == 0) baseline_over_limit_ = refused.has_value();
    return measured_[members] = refused && members != 0 ? samples{} : compared->pairs;
  }

  const change_set& changes_;
  state best_;
  double best_used_;
  std::size_t warmup_;
  bench bench_;
  std::map<coalition, samples> measured_;
  std::set<coalition> qualified_;
  bool baseline_over_limit_ = false;
};

}  // namespace pleach::detail
