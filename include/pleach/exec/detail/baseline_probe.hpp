// Whether a failure is the candidate's, or that of the slot or the node where it ran.
#pragma once

#include <optional>
#include <pleach/detail/text.hpp>
#include <pleach/search/job.hpp>
#include <string>
#include <string_view>

namespace pleach::detail {

inline bool went_wrong(const job_result& r) { return r.failure || (r.gate && !r.gate->pass); }

/// After `work` went wrong at a place, or was far too slow there: how the baseline fails there too,
/// if it does. `carry_out` does a job at that place.
template <class CarryOut>
std::optional<std::string> baseline_trouble(const job& work, const job_result& done,
                                            CarryOut carry_out) {
  job probe{.kind = job_kind::screen,
            .subject = work.subject.original(),
            .plan = {.warmup = 0},
            .known = {{done.place, 1}},  // so that it runs no reference
            .runs = {.subject = done.failure || done.cut_off_s ? 1U : 0U}};
  // A benchmark may fail now and then wherever it runs, so one failure is not enough.
  constexpr int failures_needed = 3;
  job_result found;
  for (int failures = 0; failures < failures_needed; ++failures, ++probe.seed) {
    found = carry_out(probe);
    if (!went_wrong(found)) return std::nullopt;
    if (found.failure && found.failure->timed_out) break;
  }
  if (!found.failure) return clip("it fails its check: " + found.gate->reason, 300);
  const std::string_view last = split(trim(found.failure->log), '\n').back();
  return clip(found.failure->message + (last.empty() ? "" : ": " + std::string(last)), 300);
}

}  // namespace pleach::detail
