// What a campaign assumes of an executor.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <pleach/conformance/detail/violations.hpp>
#include <pleach/search/executor.hpp>
#include <pleach/search/history/judge.hpp>
#include <pleach/search/host.hpp>
#include <string>

namespace pleach {
namespace detail {

/// What `executor_violations` has an executor run.
struct executor_cases {
  state baseline{};         ///< A state that works on the executor's target.
  double patience_s = 600;  ///< For one round of jobs to come back.
  pleach::host host{};
};

/// Fills the executor with jobs of three kinds in turn, and takes them all back.
template <class Executor>
void run_round(Executor& workers, const executor_cases& cases, job_id& next, violations& found) {
  constexpr std::size_t pairs = 4;
  std::map<job_id, job_kind> out;
  for (std::size_t i = 0; i < workers.capacity(); ++i, ++next) {
    out[next] = std::array{job_kind::survey, job_kind::screen, job_kind::final}[next % 3];
    workers.submit(job{.id = next,
                       .kind = out[next],
                       .subject = cases.baseline,
                       .reference = cases.baseline,
                       .plan = {.min_pairs = pairs, .max_pairs = pairs, .fixed = true},
                       .seed = next});
  }
  const double deadline = cases.host.now() + cases.patience_s;
  while (!out.empty() && cases.host.now() < deadline) {
    const auto done = workers.collect();
    if (!done) continue;
    const auto asked = out.find(done->id);
    expect(found, asked != out.end(),
           "a job must come back once, under its own id, and never after abandon");
    if (asked == out.end()) return;
    const std::string subject = "a " + std::string(name(asked->second)) + " job";
    const job_result& r = done->result;
    const result<> valid = r.failure ? error{r.failure->message} : validate(r, asked->second);
    expect(found, static_cast<bool>(valid),
           subject + " must succeed, but: " + valid.error().message);
    expect(found, !valid || !takes_pairs(asked->second) || r.pairs.size() == pairs,
           subject + " must take the pairs that its plan asks for");
    out.erase(asked);
  }
  expect(found, out.empty(), "every job must come back, and one did not in patience_s");
}

}  // namespace detail

/// Sends a few rounds of jobs about the baseline, and abandons one round.
template <executor Executor>
detail::violations executor_violations(Executor& workers,
                                       const detail::executor_cases& cases = {}) {
  if (workers.capacity() == 0) return {"its capacity must be at least 1"};
  detail::violations found;
  job_id next = 0;
  for (int round = 0; round < 3 && found.empty(); ++round)
    detail::run_round(workers, cases, next, found);
  if (found.empty()) {
    detail::expect(found, !workers.collect(), "with no job out, collect must give none");
    workers.submit(job{.id = next++, .subject = cases.baseline});
    workers.abandon();
    detail::expect(found, !workers.collect(), "abandon must forget the jobs that were out");
  }
  if (found.empty()) detail::run_round(workers, cases, next, found);
  workers.abandon();
  return found;
}

}  // namespace pleach
