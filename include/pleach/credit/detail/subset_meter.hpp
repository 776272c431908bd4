#pragma once

#include <map>
#include <optional>
#include <pleach/credit/credit_options.hpp>
#include <pleach/credit/detail/changes.hpp>
#include <pleach/credit/detail/later_jobs.hpp>
#include <pleach/measure/detail/limits.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/search/options.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

/// Builds, checks and measures subsets. Each is paired with the best state, which of all states is
/// the cheapest to run; the baseline is just one more subset.
class subset_meter {
 public:
  /// Empty for a subset that does not work.
  using samples = std::vector<sample_pair>;

  subset_meter(const change_set& changes, state best, const campaign_base& search,
               std::size_t warmup, bool flaky, job_runner run)
      : changes_(changes),
        best_(std::move(best)),
        search_(search),
        campaign_(search.options()),
        warmup_(warmup),
        flaky_(flaky),
        run_(std::move(run)) {}

  [[nodiscard]] const std::map<coalition, samples>& measured() const noexcept { return measured_; }

  /// Stored results count too, so that doing it again makes the same choices.
  [[nodiscard]] double spent_s() const noexcept { return spent_s_; }

  /// The baseline is measured even if it is beyond a limit, since every worth is counted from it.
  /// It is then no state to ship.
  [[nodiscard]] bool may_ship(coalition members) const noexcept {
    return members != 0 || !baseline_over_limit_;
  }

  /// Measures a subset unless that was done before.
  result<samples> recall(coalition members, std::size_t pairs) {
    if (const auto found = measured_.find(members); found != measured_.end()) return found->second;
    return measure(members, pairs, 0);
  }

  /// Fresh samples, for a subset that was picked because its first ones looked good.
  result<samples> confirm(coalition members, std::size_t pairs) {
    return measure(members, pairs, 1);
  }

 private:
  result<samples> measure(coalition members, std::size_t pairs, std::uint64_t round) {
    const bool screened = measured_.contains(members) || members == 0;
    measured_[members] = {};
    const auto subject = changes_.state_of(members);
    if (!subject) return samples{};
    job work{.kind = job_kind::screen,
             .subject = *subject,
             .reference = best_,
             .plan = fixed_plan(campaign_, warmup_, pairs, flaky_),
             .seed = combine(combine(campaign_.seed, members), round)};
    if (!screened) {
      const auto checked = carry_out(work);
      PLEACH_DETAIL_TRY(checked);
      if (checked->failure || (checked->gate && !checked->gate->pass)) return samples{};
    }
    work.kind = job_kind::compare;
    const auto compared = carry_out(work);
    PLEACH_DETAIL_TRY(compared);
    if (compared->failure && members == 0)
      return error{"the baseline failed: " + compared->failure->message};
    const bool over_limit = worst_breach(campaign_.limits, compared->metrics).has_value();
    if (members == 0) baseline_over_limit_ = over_limit;
    const bool fails = compared->failure || (members != 0 && over_limit);
    return measured_[members] = fails ? samples{} : compared->pairs;
  }

  result<job_result> carry_out(const job& work) {
    const auto counted = [&](const job& each) {
      auto done = run_(each);
      if (done) spent_s_ += done->cost_s;
      return done;
    };
    return run_with_retries(search_, counted, work, "the best state");
  }

  const change_set& changes_;
  state best_;
  const campaign_base& search_;
  const campaign_options& campaign_;
  std::size_t warmup_;
  bool flaky_;
  job_runner run_;
  std::map<coalition, samples> measured_;
  double spent_s_ = 0;
  bool baseline_over_limit_ = false;
};

}  // namespace pleach::detail
