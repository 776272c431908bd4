#pragma once

#include <pleach/critic/root_cause.hpp>
#include <pleach/memory/detail/event_codec.hpp>
#include <pleach/memory/detail/record_cache.hpp>

namespace pleach::detail {

/// Whether a result says something about the job's subject, and not about the machine or the
/// reference.
inline bool is_verdict(const job_result& done) {
  return !done.failure ||
         !(done.reference_failed || blames_machine(root_cause{}.classify(*done.failure).cause));
}

/// For jobs outside a campaign. Only verdicts are stored, so that the rest can be retried.
template <class Perform>
result<job_result> recall_job(const record_cache& cache, const job& work, Perform perform) {
  const json terms{name(work.kind), work.subject.hash(), work.reference.hash(),
                   work.seed,       work.plan.warmup,    work.plan.max_pairs};
  const json notes{{"kind", name(work.kind)}, {"actions", encode(work.subject)["actions"]}};
  return cache.recall_or<job_result>(terms, notes, perform, is_verdict);
}

}  // namespace pleach::detail
