#pragma once

#include <algorithm>
#include <pleach/detail/linkage.hpp>
#include <pleach/search/bench/baseline_probe.hpp>
#include <pleach/search/bench/worker.hpp>
#include <pleach/search/perform.hpp>

namespace pleach::detail {

/// A job, with what it takes to say whose fault its failure is.
struct attempt_at_job {
  /// One may be a fault of the machine.
  static constexpr std::size_t strikes_to_blame = 2;

  const any_target& target;
  const job& work;
  const host& around;
  const any_rule& rule;
  std::shared_ptr<run_store> store = work.store.lock();
  stored_target stored{target, around, store.get(), work.key};
  job_result out{};
  double start = stored.now();

  void run() {
    const bool may_be_blamed = store && work.subject.hash() != 0;
    const std::size_t deaths = may_be_blamed ? store->so_far(work.key).deaths : 0;
    const std::size_t strikes = may_be_blamed ? store->strikes(work.subject) : 0;
    if (strikes >= strikes_to_blame || (deaths > 0 && deaths >= store->deaths_to_blame)) {
      out.failure = {.message =
                         "it kept ending the process, or leaving it unable to run the baseline"};
      strike(strikes_to_blame);
      return;
    }
    // What follows counts against the subject only if the baseline works now.
    if (deaths + strikes > 0 && !baseline_works(strikes > 0, true)) return;

    start = stored.now();
    note({mark::begun, work.key});
    job_worker worker{target, work, around, rule, out, stored};
    const auto thrown = caught_as<check_result>([&] {
      worker.run();
      return check_result{};
    });
    if (thrown.failure) out.failure = thrown.failure;
    note({mark::ended, work.key});

    if (is_in_doubt() && !worker.build_failed && !work.runs.is_traced &&
        !baseline_works(out.failed_runs + out.failed_reference_runs == 0,
                        out.failure.has_value())) {
      if (!around.cancelled()) strike(strikes + 1);
    } else if (strikes > 0 && has_samples(out)) {
      strike(0);
    }
  }

  /// A score that misses its tolerance is no sign of a broken machine.
  [[nodiscard]] bool is_in_doubt() const {
    if (!went_wrong(out) || (out.reference_failed ? work.reference : work.subject).hash() == 0)
      return false;
    return out.failure ? !out.failure->machine_fault : !out.gate->used;
  }

  bool baseline_works(bool checks, bool runs) {
    const auto failed = baseline_failure(work, checks, runs, [&](const job& probe) {
      return perform_job(target, probe, around, {});
    });
    if (failed) out = {.failure = failed, .reference_failed = true};
    out.baseline_works = !failed;
    if (!failed && !went_wrong(out))
      out.baseline_works.reset();  // it says nothing of a later failure
    return !failed;
  }

  void strike(std::size_t count) const {
    note({.mark = mark::struck, .of = work.subject.hash(), .strikes = count});
  }

  void note(const store_record& r) const {
    if (store) static_cast<void>(store->add(r));  // storing the result will report a full disk
  }
};

PLEACH_DETAIL_INLINE job_result perform_job(const any_target& target, const job& work,
                                            const host& around, const any_rule& rule) {
  attempt_at_job doing{target, work, around, rule};
  doing.run();
  doing.out.place = around.place;
  doing.out.cost_s = std::max(0.0, doing.stored.now() - doing.start);
  return std::move(doing.out);
}

}  // namespace pleach::detail
