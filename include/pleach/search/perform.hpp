// The worker's side of ask and tell.
#pragma once

#include <concepts>
#include <functional>
#include <pleach/measure/compare.hpp>
#include <pleach/search/detail/any_target.hpp>
#include <pleach/search/executor.hpp>
#include <pleach/search/host.hpp>
#include <pleach/search/job.hpp>
#include <pleach/search/target.hpp>
#include <type_traits>

namespace pleach {
namespace detail {

/// An empty `rule` means the job's own.
job_result perform_job(const any_target& target, const job& work, const host& around,
                       const any_rule& rule);

}  // namespace detail

/// Does a job on a target. A `std::exception` from the target becomes the job's failure.
/// Comparisons stop by the campaign's rule, unless `rule` is another than the default.
template <class Target, stopping_rule Rule = sequential_rule>
job_result perform(Target&& target, const job& work, const host& around = {},
                   const Rule& rule = {}) {
  detail::any_rule own = std::cref(rule);
  if constexpr (std::same_as<Rule, sequential_rule>) own = nullptr;
  return detail::perform_job(detail::full_target<std::remove_reference_t<Target>>(target), work,
                             around, own);
}

namespace detail {

/// `own` is an executor, or a target for this thread. It must outlive the result.
template <class TargetOrExecutor>
any_executor workers_of(TargetOrExecutor& own, const host& around) {
  if constexpr (executor<TargetOrExecutor>) {
    return any_executor::of(own);
  } else {
    return any_executor::calling(
        [&own, around](const job& work) { return perform(own, work, around); });
  }
}

}  // namespace detail
}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/search/detail/perform.ipp>
#endif
