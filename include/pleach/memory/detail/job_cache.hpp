#pragma once

#include <pleach/memory/detail/event_codec.hpp>
#include <pleach/memory/detail/record_cache.hpp>
#include <pleach/search/campaign.hpp>

namespace pleach::detail {

/// Whether a result says something about the job's subject, and not about the machine or the
/// reference. `diagnose` takes a `failure` and gives its `diagnosis`.
template <class Diagnose>
bool is_verdict(const job_result& done, const Diagnose& diagnose) {
  return !done.failure || !(done.reference_failed || blames_machine(diagnose(*done.failure).cause));
}

/// For jobs outside a campaign. Only verdicts are stored, so that the rest can be retried.
template <class Perform>
result<job_result> recall_job(const record_cache& cache, const campaign_base& search,
                              const job& work, Perform perform) {
  const json terms{name(work.kind), work.subject.hash(), work.reference.hash(),
                   work.seed,       work.plan.warmup,    work.plan.max_pairs};
  const json notes{{"kind", name(work.kind)}, {"actions", encode(work.subject)["actions"]}};
  const auto diagnose = [&](const failure& f) { return search.diagnose(f); };
  return cache.recall_or<job_result>(
      terms, notes, perform, [&](const job_result& done) { return is_verdict(done, diagnose); });
}

}  // namespace pleach::detail
