#include <functional>
#include <pleach/spec/detail/timed_outputs.hpp>
#include <string>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

struct held_runs {
  detail::timed_outputs outputs{numerical_gate::fp32(), true};
  std::function<std::string(std::uint64_t)> baseline;
  std::size_t baseline_runs = 0;

  void keep(std::uint64_t state, std::uint64_t seed, const std::string& fields) {
    const pleach::detail::sample_fields metric{.name = "ms"};
    outputs.keep(state, seed,
                 detail::output_reader(metric, {}).read(R"({"ms": 1, )" + fields + "}"));
  }

  void run_baseline(std::uint64_t seed) {
    ++baseline_runs;
    keep(0, seed, baseline(seed));
  }

  /// Of a pair at the seed 2, after a run at 1. Empty if there is none.
  std::string objection(const std::string& fields) {
    run_baseline(1);
    keep(7, 2, fields);
    run_baseline(2);
    const check_result found = outputs.check(7, 0, 2, [&](std::uint64_t seed) {
      run_baseline(seed);
      return std::optional<failure>();
    });
    return found.gate ? found.gate->reason : "";
  }

  void baseline_prints(const std::string& fields) {
    baseline = [fields](std::uint64_t /*seed*/) { return fields; };
  }
};

}  // namespace

TEST_CASE_FIXTURE(held_runs, "a pair whose outputs agree costs no further run") {
  baseline_prints(R"("sum": 1000.0, "parts": [1, "a", {"deep": true}])");
  CHECK(objection(R"("sum": 1000.01, "parts": [1, "a", {"deep": true}], "more": 1)").empty());
  CHECK(baseline_runs == 2);
  CHECK_HAS(objection(R"("sum": 1000.0, "parts": [1, "a", {"deep": false}])"), "'parts.2.deep'");
  CHECK_HAS(objection(R"("parts": [1, "a", {"deep": true}])"), "'sum' is missing");
  CHECK_HAS(objection(R"("sum": NaN, "parts": [1, "a", {"deep": true}])"), "'sum'");
}

TEST_CASE_FIXTURE(held_runs, "integers of a timed run are exact, however long") {
  baseline_prints(R"("a": 18446744073709551615, "b": 340282366920938463463374607431768211455)");
  CHECK_HAS(objection(R"("a": 18446744073709551614, "b": 340282366920938463463374607431768211455)"),
            "'a'");
  CHECK_HAS(objection(R"("a": 18446744073709551615, "b": 340282366920938463463374607431768211454)"),
            "'b'");
}

TEST_CASE_FIXTURE(held_runs, "a sum that cancels at one seed has the tolerance of its usual size") {
  baseline = [](std::uint64_t seed) { return seed == 1 ? R"("sum": -50.0)" : R"("sum": 0.001)"; };
  CHECK(objection(R"("sum": 0.0011)").empty());
  CHECK_HAS(objection(R"("sum": 0.5)"), "'sum' is 0.5 where the baseline has 0.001");
}

TEST_CASE_FIXTURE(held_runs, "a clock that ticks within a pair is not held") {
  baseline = [&](std::uint64_t /*seed*/) {
    return baseline_runs > 1 ? R"("at": 101)" : R"("at": 100)";
  };
  CHECK(objection(R"("at": 100)").empty());
}

TEST_CASE_FIXTURE(held_runs, "a coarse timer that the baseline often repeats is not held") {
  baseline = [&](std::uint64_t /*seed*/) {
    return baseline_runs == 5 ? R"("load": 4)" : R"("load": 3)";
  };
  CHECK(objection(R"("load": 4)").empty());
}
