#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <pleach/attribution/game_sampler.hpp>
#include <pleach/attribution/regression.hpp>
#include <pleach/credit/credit.hpp>
#include <pleach/credit/detail/credit_builder.hpp>
#include <pleach/detail/linkage.hpp>
#include <utility>

namespace pleach {
namespace detail {

PLEACH_DETAIL_INLINE result<credit> credit_of(const campaign_base& search,
                                              const credit_options& options, any_executor workers) {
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
  auto built =
      credit_builder(found, search, time_s ? hurried(options) : options, time_s, std::move(workers))
          .build();
  if (built) built->origin = found.origin;
  return built;
}

}  // namespace detail

PLEACH_DETAIL_INLINE void leave_time_for_credit(campaign_options& campaign,
                                                const credit_options& options) {
  if (!campaign.max_time_s) return;
  campaign.leave_s = [options, all_s = *campaign.max_time_s](const state& best,
                                                             const detail::work_costs& costs) {
    const detail::credit_time wanted(best, options, costs);
    return std::min(wanted.whole_s, std::clamp(wanted.least_s, all_s / 4, all_s / 2));
  };
}

}  // namespace pleach
