// Questions about a job and its result.
#pragma once

#include <algorithm>
#include <cmath>
#include <pleach/search/job.hpp>
#include <span>

namespace pleach::detail {

constexpr bool takes_pairs(job_kind kind) noexcept { return kind >= job_kind::compare; }

/// Whether the job is about a candidate, and not about a state that is kept already.
constexpr bool is_trial(job_kind kind) noexcept {
  return kind >= job_kind::screen && kind != job_kind::final;
}

inline bool went_wrong(const job_result& r) { return r.failure || (r.gate && !r.gate->pass); }

/// Whether the subject has run.
inline bool has_samples(const job_result& r) {
  return !r.pairs.empty() || std::any_of(r.runs.begin(), r.runs.end(),
                                         [](const single_run& run) { return !run.of_reference; });
}

}  // namespace pleach::detail
