// Jobs that are done for a campaign after it has ended.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <pleach/search/campaign.hpp>
#include <string>

namespace pleach::detail {

using job_runner = std::function<result<job_result>(const job&)>;

/// A failure of the machine or of the reference says nothing about the subject, so the job is then
/// done again. `reference` names that state in an error.
inline result<job_result> run_with_retries(const campaign_base& search, const job_runner& run,
                                           const job& work, const std::string& reference) {
  const campaign_options& options = search.options();
  for (std::size_t attempts = 1;; ++attempts) {
    auto done = run(work);
    if (options.host.cancelled()) return error{"cancelled"};
    if (!done || !done->failure) return done;
    const diagnosis why = search.diagnose(*done->failure);
    if (!done->reference_failed && !blames_machine(why.cause)) return done;
    if (attempts >= options.max_attempts)
      return error{(done->reference_failed ? reference + " failed: " : "") + why.finding};
    options.host.pause(static_cast<double>(attempts));
  }
}

/// The plan of a comparison that takes exactly `pairs`. A `flaky` benchmark sometimes fails
/// whatever it runs.
inline comparison_plan fixed_plan(const campaign_options& options, std::size_t warmup,
                                  std::size_t pairs, bool flaky) {
  return {.goal = options.goal,
          .warmup = warmup,
          .min_pairs = pairs,
          .max_pairs = pairs,
          .fixed = true,
          .retries = std::max(options.measurement.retries, flaky ? 2 + pairs / 2 : 0)};
}

}  // namespace pleach::detail
