#pragma once

#include <memory>
#include <pleach/search/detail/any_policies.hpp>
#include <pleach/search/options.hpp>

namespace pleach::detail {

/// What a planner gives its bench, beside the workers.
struct bench_terms {
  campaign_options options{};
  std::shared_ptr<const any_policies> critic{};
  std::shared_ptr<run_store> store{};  ///< May be null.
  std::uint64_t scope = 0;             ///< Stored results count only within the same one.
  bool flaky = false;                  ///< The benchmark sometimes fails whatever it runs.
};

}  // namespace pleach::detail
