#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

/// Attention takes most of the time. A larger batch is faster and has more latency.
struct layered {
  test::folder dir;

  layered() {
    dir.write(
        "bench.sh",
        R"sh(echo "{\"t\": $((800 / $1 + 100 / $2 + 80 / $BATCH)), \"p99\": $((10 * $BATCH))}")sh");
    dir.write("spec.json", R"({
      "parameters": {"tile": [1, 2], "heads": [1, 4], "batch": [1, 2, 8], "a-b": ["it's \"$(x)\" \\"]},
      "groups": {"gemm": {"parameters": ["tile"], "bottlenecks": ["gemm"]},
                 "attention": {"parameters": ["heads"], "bottlenecks": ["attn"]},
                 "typo": {"parameters": ["batch"], "bottlenecks": ["shceduler"]}},
      "constraints": ["tile * heads < 8"], "env": {"BATCH": "{batch}", "NOTE": "{a-b}"},
      "profile": ["echo", "{\"Flash_Attn_fwd\": 8, \"gemm_64\": 1, \"rest\": 1}"],
      "measure": ["sh", "bench.sh", "{heads}", "{tile}", "{seed}"], "metric": {"name": "t", "origin": "modelled"},
      "limits": {"p99": {"max": 50}}, "measurement": {"warmup": 0, "final_pairs": 2}, "credit": false})");
  }
};

}  // namespace

TEST_CASE_FIXTURE(layered,
                  "groups follow the profile, keep constraints and limits, and export what won") {
  const test::invocation ran =
      test::run_pleach(dir, {"tune", "spec.json", "--dir", "run", "--json"});
  const std::string from_first_trial = ran.err.substr(ran.err.find("\n  1 ") + 1);
  CHECK_HAS(from_first_trial.substr(0, from_first_trial.find('\n')), "attention: heads=4");
  CHECK_HAS(ran.err, "matches the bottlenecks of 'typo'");
  const auto out = ran.json();
  CHECK(out["best"]["heads"] == 4);
  CHECK(out["best"]["tile"] == 1);
  CHECK(out["best"]["batch"] == 2);
  CHECK(out["front"][0]["parameters"]["batch"] == 8);
  CHECK(out["front"][0]["within_limits"] == false);

  CHECK(pleach::detail::json::parse(dir.read("run/best.json"))["run"].dump() ==
        R"(["sh","bench.sh","4","1","{seed}"])");
  const auto shell = pleach::run_process(
      {"sh", "-c", R"(. run/best.sh; pleach_run; printf %s "$NOTE")"}, {.dir = dir.path()});
  CHECK(shell.out == "{\"t\": 340, \"p99\": 20}\nit's \"$(x)\" \\");
  dir.write(
      "use.cpp",
      "#include \"run/best.hpp\"\nstatic_assert(tuned::k_heads == 4 && tuned::k_a_b[5] == '\"');");
  CHECK(pleach::run_process({"c++", "-std=c++17", "-fsyntax-only", "use.cpp"}, {.dir = dir.path()})
            .err == "");
}

TEST_CASE_FIXTURE(layered, "a dry run tries only the baseline, and leaves nothing") {
  const auto out =
      test::run_pleach(dir, {"tune", "spec.json", "--dry-run", "--dir", "run", "--json"}).json();
  CHECK(out["configurations"] == 9);
  CHECK(out["baseline_figure"] == 980);
  CHECK(out["shares"]["attention"] == 0.8);
  CHECK(out["modelled_s"]["least"] < out["modelled_s"]["most"]);
  CHECK(!exists(dir / "run"));
  dir.write("bench.sh", "echo no such device >&2; exit 3");
  const test::invocation broken = test::run_pleach(dir, {"tune", "spec.json", "--dry-run"});
  CHECK(broken.status == 1);
  CHECK_HAS(broken.err, "no such device");
}

TEST_CASE("a spec takes its space from a T1 file, and a warm start from a cache") {
  const test::folder dir;
  dir.write(
      "t1.json",
      R"js({"ConfigurationSpace": {"TuningParameters": [{"Name": "x", "Values": "list(range(1, 60))", "Default": 2}], "Conditions": [{"Expression": "x != 40"}]}})js");
  dir.write(
      "cache.json",
      R"({"tune_params_keys": ["x"], "cache": {"2": {"x": 2, "time": 9}, "40": {"x": 40, "time": 1}, "37": {"x": 37, "time": 1},)");
  dir.write(
      "spec.json",
      R"({"parameters": "t1.json", "warm": ["cache.json"], "measure": ["echo", "{\"t\": {x}}"], "metric": {"name": "t", "goal": "max"}, "max_trials": 1, "credit": false})");
  const auto out = test::run_pleach(dir, {"tune", "spec.json", "--dir", "run", "--json"}).json();
  CHECK(out["baseline_figure"] == 2);
  CHECK(out["best"]["x"] == 37);
}
