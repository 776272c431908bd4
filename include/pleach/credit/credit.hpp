// Which of a campaign's changes earned its gain.
#pragma once

#include <pleach/credit/detail/credit_builder.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/measure/detail/paired_statistics.hpp>
#include <algorithm>
#include <cmath>
#include <optional>
#include <pleach/attribution/game_sampler.hpp>
#include <pleach/credit/credit_result.hpp>
#include <pleach/credit/detail/credit_time.hpp>
#include <pleach/credit/detail/subset_meter.hpp>
#include <pleach/attribution/regression.hpp>
#include <pleach/search/perform.hpp>
#include <pleach/search/summary.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

namespace detail {

inline result<credit> credit_of(const campaign_base& search, const credit_options& options, std::function<result<job_result>(const job&)> run) {
  PLEACH_DETAIL_TRY(options.validate());
  const summary found = search.summary();
  if (!found.best) return error{"the campaign has no best state to give credit for"};
  const campaign_options& campaign = search.options();
  std::optional<double> time_s;
  if (campaign.leave_s && campaign.max_time_s && found.costs) {
    const double left_s = *campaign.max_time_s - found.elapsed_s;
    // The search leaves what it expects the credit to take, which it knows only roughly.
    if (left_s < 0.9 * credit_time(*found.best, options, *found.costs).whole_s) time_s = left_s;
  }
  auto built = credit_builder(found, search,
                              time_s ? hurried(options) : options, time_s, std::move(run))
                   .build();
  if (built) built->origin = found.origin;
  return built;
}

}  // namespace detail

/// Makes a campaign stop early enough for `measure_credit` to fit into its `max_time_s`, which must
/// be set first. The credit gets a quarter of the time, or up to half where even the least of it
/// needs that. If it wants more, it takes fewer pairs and subsets, and some terms may be missing.
inline void leave_time_for_credit(campaign_options& campaign, const credit_options& options = {}) {
  if (!campaign.max_time_s) return;
  campaign.leave_s = [options, all_s = *campaign.max_time_s](const state& best,
                                                             const work_costs& costs) {
    const detail::credit_time wanted(best, options, costs);
    return std::min(wanted.whole_s, std::clamp(wanted.least_s, all_s / 4, all_s / 2));
  };
}

/// Builds and measures subsets of the changes in a campaign's best state, to say what each change
/// was worth, which help or duplicate each other, which no longer pay, and how few would do.
template <class Target, class Campaign>
  requires requires(const Campaign& search) { search.specialists(); }
result<credit> measure_credit(Target&& target, const Campaign& search,
                              const credit_options& options = {}) {
  return detail::credit_of(search, options, [&](const job& work) {
    return perform(target, work, search.options().host);
  });
}

}  // namespace pleach
