// The whole trade-off of speed against accuracy or a limited metric.
#pragma once

#include <functional>
#include <pleach/search/campaign.hpp>
#include <pleach/search/perform.hpp>
#include <pleach/tradeoff/tradeoff_result.hpp>

namespace pleach {
namespace detail {

result<tradeoff> tradeoff_of(const campaign_base& search, const tradeoff_options& options,
                             any_executor workers);

}  // namespace detail

/// Chooses states from the most careful to the fastest, by what a campaign has learned, and
/// measures each afresh. They may be beyond the one tolerance or limit, and must meet all others.
/// `target` may also be an executor.
template <class Target>
result<tradeoff> measure_tradeoff(Target&& target, const campaign_base& search,
                                  const detail::tradeoff_options& options = {}) {
  return detail::tradeoff_of(search, options, detail::workers_of(target, search.options().host));
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/tradeoff/detail/tradeoff.ipp>
#endif
