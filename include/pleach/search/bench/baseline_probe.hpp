// Whether a failure is the candidate's, or that of the process, the slot or the node where it ran.
#pragma once

#include <pleach/detail/text.hpp>
#include <pleach/search/detail/job_facts.hpp>

namespace pleach::detail {

/// How the baseline fails its check or, if it `runs`, a run. `carry_out` does a job at the place.
template <class CarryOut>
std::optional<failure> baseline_failure(const job& work, bool checks, bool runs,
                                        CarryOut carry_out) {
  job probe{.kind = job_kind::screen,
            .subject = work.subject.original(),
            .plan = {.warmup = 0},
            .runs = {.subject = runs ? 1U : 0U, .check = checks, .alone = true}};
  // A benchmark may fail now and then wherever it runs, so one failure is not enough.
  constexpr int failures_needed = 3;
  job_result found;
  for (int failures = 0; failures < failures_needed; ++failures, ++probe.seed) {
    found = carry_out(probe);
    if (!went_wrong(found)) return std::nullopt;
    if (found.failure && found.failure->timed_out) break;
  }
  return found.failure ? *found.failure
                       : failure{.message = "it fails its check: " + found.gate->reason};
}

/// After `work` went wrong at a place, or was far too slow there: how the baseline fails there too,
/// if it does. The worker may have found out already.
template <class CarryOut>
std::optional<std::string> baseline_trouble(const job& work, const job_result& done,
                                            CarryOut carry_out) {
  if (done.baseline_works == true) return std::nullopt;
  const auto failed = done.baseline_works
                          ? done.failure
                          : baseline_failure(work, true, done.failure || done.cut_off_s, carry_out);
  if (!failed) return std::nullopt;
  const std::string_view last = split(trim(failed->log), '\n').back();
  return clip(failed->message + (last.empty() ? "" : ": " + std::string(last)), 300);
}

}  // namespace pleach::detail
