// Which of a campaign's changes earned its gain.
#pragma once

#include <functional>
#include <pleach/credit/credit_result.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/search/perform.hpp>
#include <pleach/search/summary.hpp>

namespace pleach {
namespace detail {

result<credit> credit_of(const campaign_base& search, const credit_options& options,
                         any_executor workers);

}  // namespace detail

/// Makes a campaign stop early enough for `measure_credit` to fit into its `max_time_s`, which must
/// be set first. The credit gets a quarter of the time, or up to half where even the least of it
/// needs that. If it wants more, it takes fewer pairs and subsets, and some terms may be missing.
void leave_time_for_credit(campaign_options& campaign, const credit_options& options = {});

/// Builds and measures subsets of the changes in a campaign's best state, to say what each change
/// was worth, which help or duplicate each other, which no longer pay, and how few would do.
/// `target` may also be an executor.
template <class Target>
result<credit> measure_credit(Target&& target, const campaign_base& search,
                              const credit_options& options = {}) {
  return detail::credit_of(search, options, detail::workers_of(target, search.options().host));
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/credit/detail/credit.ipp>
#endif
