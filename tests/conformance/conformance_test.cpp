#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <pleach/conformance/executor.hpp>
#include <pleach/conformance/specialist.hpp>
#include <pleach/conformance/target.hpp>
#include <pleach/exec/local_pool.hpp>
#include <pleach/space/tuner.hpp>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

std::string lines_of(const pleach::detail::violations& found) { return detail::join(found, "\n"); }

target_cases usual_cases() {
  return {.sound = {{{"switch", "fast"}, {"gemm"}}}, .wrong = {{"switch", "sloppy"}}};
}

test::simulation honest_target() {
  return {.wrong = [](const state& s) { return s.has("sloppy"); },
          .shares = [](const state& /*any*/) { return profile{{"gemm", 1}}; }};
}

/// It runs whatever was built last, whichever state it is asked about.
struct one_build_target {
  bool sloppy = false;
  std::optional<failure> build(const state& s) {
    sloppy = s.has("sloppy");
    return std::nullopt;
  }
  [[nodiscard]] bool check(const state& /*ignored*/) const { return !sloppy; }
  static double measure(const state& /*ignored*/) { return 1; }
};

struct queue_executor {
  enum class flaw : std::uint8_t { none, wrong_id, no_pairs, loses_jobs, keeps_abandoned };
  flaw has = flaw::none;
  test::simulation target{};
  std::deque<job> waiting{};

  static std::size_t capacity() { return 2; }
  void submit(job work) { waiting.push_back(std::move(work)); }
  std::optional<finished_job> collect() {
    ++target.now;
    if (waiting.empty() || has == flaw::loses_jobs) return std::nullopt;
    finished_job done{has == flaw::wrong_id ? 0 : waiting[0].id, perform(target, waiting[0])};
    if (has == flaw::no_pairs) done.result.pairs.clear();
    waiting.pop_front();
    return done;
  }
  void abandon() {
    if (has != flaw::keeps_abandoned) waiting.clear();
  }
};

}  // namespace

TEST_CASE("a target conforms unless its check, its conditions or its builds mislead") {
  test::simulation sim = honest_target();
  CHECK(lines_of(target_violations(sim, usual_cases())) == "");
  sim.wrong = {};
  CHECK(lines_of(target_violations(sim, usual_cases())) == "'sloppy' must fail the check");
  sim = honest_target();
  sim.shares = [](const state& /*any*/) { return profile{{"gemm_f16", 1}}; };
  CHECK_HAS(lines_of(target_violations(sim, usual_cases())), "none of the bottlenecks of 'fast'");
  CHECK_HAS(lines_of(target_violations(one_build_target{}, usual_cases())), "side by side");

  const auto shrinks = [](const state& s) { return sample{1, {}, s.has("fast") ? "n=1" : "n=9"}; };
  CHECK_HAS(lines_of(target_violations(shrinks, usual_cases())), "the same workload");
  CHECK_HAS(lines_of(target_violations([](const state& /*any*/) { return 0.0; }, {})),
            "the baseline must work");
}

TEST_CASE("a specialist conforms unless it remembers, or proposes nonsense") {
  test::simulation sim;
  const auto tiles = [] { return tuner{"tiles", space{{"m", {1, 2, 4, 8}}, {"n", {1, 2, 3}}}}; };
  CHECK(lines_of(specialist_violations(tiles, sim, sim.options())) == "");

  const auto counting = [] {
    return
        [n = 0](const brief& /*ignored*/) mutable { return test::switches({std::to_string(n++)}); };
  };
  CHECK_HAS(lines_of(specialist_violations(counting, sim)), "the brief alone");
  const auto kindless = [] { return proposals{{{"", "fuse"}}}; };
  CHECK_HAS(lines_of(specialist_violations(kindless, sim)), "needs a kind");
  CHECK_HAS(lines_of(specialist_violations([] { return proposals{}; }, sim)), "no trial was made");
}

TEST_CASE("an executor conforms unless it loses, mixes up or keeps jobs") {
  using enum queue_executor::flaw;
  const auto found_with = [](queue_executor::flaw has) {
    queue_executor workers{has};
    return lines_of(executor_violations(workers, {.host = workers.target.options().host}));
  };
  CHECK(found_with(none) == "");
  CHECK_HAS(found_with(wrong_id), "under its own id");
  CHECK_HAS(found_with(no_pairs), "a final job must");
  CHECK_HAS(found_with(loses_jobs), "every job must come back");
  CHECK_HAS(found_with(keeps_abandoned), "abandon must forget");

  local_pool pool(std::vector<test::simulation>(2), 3);
  CHECK(lines_of(executor_violations(pool)) == "");
}
