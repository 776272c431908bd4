#pragma once

#include <functional>
#include <map>
#include <optional>
#include <pleach/credit/credit_options.hpp>
#include <pleach/credit/detail/changes.hpp>
#include <pleach/measure/detail/limits.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/search/options.hpp>
#include <utility>
#include <vector>

namespace pleach::detail {

using job_runner = std::function<result<job_result>(const job&)>;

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
    job work{
        .kind = job_kind::screen,
        .subject = *subject,
        .reference = best_,
        .plan = {.goal = campaign_.goal,
                 .warmup = warmup_,
                 .min_pairs = pairs,
                 .max_pairs = pairs,
                 .fixed = true,
                 .retries = std::max(campaign_.measurement.retries, flaky_ ? 2 + pairs / 2 : 0)},
        .seed = combine(combine(campaign_.seed, members), round)};
    if (!screened) {
      const auto checked = attempt(work);
      PLEACH_DETAIL_TRY(checked);
      if (checked->failure || (checked->gate && !checked->gate->pass)) return samples{};
    }
    work.kind = job_kind::compare;
    const auto compared = attempt(work);
    PLEACH_DETAIL_TRY(compared);
    if (compared->failure && members == 0)
      return error{"the baseline failed: " + compared->failure->message};
    const bool over_limit = worst_breach(campaign_.limits, compared->metrics).has_value();
    if (members == 0) baseline_over_limit_ = over_limit;
    const bool fails = compared->failure || (members != 0 && over_limit);
    return measured_[members] = fails ? samples{} : compared->pairs;
  }

  /// A failure of the machine or of the best state says nothing about the subset.
  result<job_result> attempt(const job& work) {
    for (std::size_t attempts = 1;; ++attempts) {
      auto done = run_(work);
      if (campaign_.host.cancelled()) return error{"cancelled"};
      if (done) spent_s_ += done->cost_s;
      if (!done || !done->failure) return done;
      const diagnosis why = search_.diagnose(*done->failure);
      if (!done->reference_failed && !blames_machine(why.cause)) return done;
      if (attempts >= campaign_.max_attempts)
        return error{(done->reference_failed ? "the best state failed: " : "") + why.finding};
      campaign_.host.pause(static_cast<double>(attempts));
    }
  }

  const change_set& changes_;
  state best_;
  const campaign_base& search_;
  const campaign_options& campaign_;
  std::size_t warmup_;
  bool flaky_;  ///< The benchmark sometimes fails whatever it runs.
  job_runner run_;
  std::map<coalition, samples> measured_;
  double spent_s_ = 0;
  bool baseline_over_limit_ = false;
};

}  // namespace pleach::detail
