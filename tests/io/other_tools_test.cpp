// Files as other tools and spreadsheets write them.
#include <pleach/agent/edits/patch.hpp>
#include <pleach/io/profiles/read_profile.hpp>
#include <pleach/io/read_sample.hpp>
#include <pleach/io/tables/game_table.hpp>
#include <pleach/io/tables/read_shapes.hpp>
#include <pleach/spec/read_spec.hpp>
#include <pleach/study/read_trajectory.hpp>
#include <sstream>
#include <string>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"

using namespace pleach;

TEST_CASE("requests that a serving benchmark has lost are a failure") {
  const auto read = [](const std::string& more) {
    return read_sample(R"({"t": 5, )" + more + "}", {.name = "t"});
  };
  CHECK(!read(R"("error_request_count": {"unit": "requests", "avg": 80})"));
  CHECK(read(R"("error_request_count": {"unit": "requests", "avg": 0})"));
  CHECK(!read(R"("results_number_errors": 3)"));
  CHECK(read(R"("results_number_errors": 0)"));
}

TEST_CASE("cargo-criterion's benchmarks are rows, whatever follows them") {
  const std::string one =
      R"({"reason": "benchmark-complete", "id": "fib/20", "typical": {"estimate": 26.5}}
    {"reason": "group-complete", "group_name": "fib", "benchmarks": ["fib/20"]}
)";
  CHECK(read_sample(one, {.name = "typical.estimate"})->figure == 26.5);
  const std::string two =
      R"({"reason": "benchmark-complete", "id": "fib/5", "typical": {"estimate": 2}}
)" + one;
  CHECK_HAS(test::problem(read_sample(two, {.name = "typical.estimate"})), "'row' must name one");
  CHECK(read_sample(two, {.name = "typical.estimate", .row = "fib/5"})->figure == 2);
}

TEST_CASE("ONNX Runtime's profile gives each node's time") {
  std::istringstream in(R"([{"cat": "Session", "ph": "X", "name": "model_run", "ts": 0, "dur": 99},
    {"cat": "Node", "ph": "X", "name": "/a/MatMul_fence_before", "ts": 1, "dur": 7},
    {"cat": "Node", "ph": "X", "name": "/a/MatMul_kernel_time", "ts": 9, "dur": 30, "args": {"op_name": "MatMul"}},
    {"cat": "Node", "ph": "X", "name": "/loop_kernel_time", "ts": 40, "dur": 12, "args": {"op_name": "Loop"}},
    {"cat": "Node", "ph": "X", "name": "/loop/Add_kernel_time", "ts": 41, "dur": 10, "args": {"op_name": "Add"}}])");
  const kernel_times times = pleach::detail::read_profile(in).value();
  REQUIRE(times.kernels.size() == 2);
  CHECK(times.kernels[0].name == "/a/MatMul");
  CHECK(times.kernels[0].share == 0.75);
}

TEST_CASE("a parameter may be named as ONNX names its nodes") {
  const test::folder dir;
  const auto read = pleach::detail::parse_spec(R"({"parameters": {"/layer.0/MatMul": [4, 8]},
    "measure": ["awk", "{/pattern/}", "--bits={/layer.0/MatMul}"]})",
                                               dir.path());
  REQUIRE(read);
  CHECK(read->warnings.empty());
}

TEST_CASE("a ShinkaEvolve generation is one program, with its score if it is correct") {
  const test::folder dir;
  for (const std::string g : {"0", "1", "2"}) {
    dir.write("gen_" + g + "/main.py", "x = " + g);
    dir.write("gen_" + g + "/edit.diff", "--- a");
    dir.write("gen_" + g + "/results/metrics.json", R"({"combined_score": 1)" + g + "}");
    dir.write("gen_" + g + "/results/correct.json",
              g == "2" ? R"({"correct": false})" : R"({"correct": true})");
  }
  const trajectory read = read_trajectory(dir.path()).value();
  CHECK(read.programs.size() == 3);
  CHECK(read.best()->id == "gen_1");
}

TEST_CASE("OpenEvolve's feature dimensions are no part of the score") {
  const test::folder dir;
  dir.write("programs/a.json", R"({"id": "a", "code": "a", "metrics": {"speed": 3, "lines": 5}})");
  dir.write("programs/b.json", R"({"id": "b", "code": "b", "metrics": {"speed": 2, "lines": 70}})");
  dir.write("metadata.json", R"({"feature_stats": {"lines": {"min": 5, "max": 70}}})");
  CHECK(read_trajectory(dir.path())->best()->score == 3);
}

TEST_CASE("what git format-patch writes is a patch") {
  const auto patched = pleach::detail::apply_patch(
      {{"k.c", "one\ntwo\n"}},
      "From 1a2b Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Faster\n\n---\n k.c | 2 +-\n\n"
      "diff --git a/k.c b/k.c\n--- a/k.c\n+++ b/k.c\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n-- "
      "\n2.47.0\n\n");
  CHECK(patched.value().at("k.c") == "one\n2\n");
}

TEST_CASE("a table of shapes that could be read in two ways is refused") {
  const auto read = [](const std::string& text, const std::vector<std::string>& sizes = {}) {
    std::istringstream in(text);
    return pleach::detail::read_shapes(in, sizes);
  };
  const std::string typed = "M,N,K,dtype\n1,8,8,bf16\n1,8,8,fp8\n";
  CHECK_HAS(test::problem(read(typed)), "differ in 'dtype'");
  CHECK(read(typed, {"m", "n", "k", "dtype"})->size() == 2);
  CHECK(read(typed, {"m", "n", "k"})->size() == 1);
  CHECK(read("layer,M,N,K,count\nq,1,8,8,2\nk,1,8,8,3\n")->at(0).weight == 5);
  CHECK_HAS(test::problem(read("M;N;K\n1;2.048;8\n")), "'2.048' could be");
  CHECK_HAS(test::problem(read("M\tN\tK\n1\t2.048\t8\n")), "'2.048' could be");
  CHECK(read("M;N;K;weight\n1;2.048;8;0,5\n")->at(0).sizes["n"] == 2048);
}

TEST_CASE("a row of totals or means is no observation") {
  const test::folder dir;
  const auto read = [&](const std::string& last) {
    return pleach::detail::read_game_table(
        dir.write("game.csv", "unit,coalition,value\nu,,1\nu,a,2\nu,b,4\nu,a+b,9\n" + last));
  };
  CHECK(read(""));
  for (const char* last : {"Total,,16\n", "Summe,,16\n", "u,Average,4\n", "u,,16\n"})
    CHECK_HAS(test::problem(read(last)), "line 6");
  CHECK(read("u,mean,3\nu,a+mean,5\n"));
}
