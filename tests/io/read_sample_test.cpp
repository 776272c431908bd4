#include <filesystem>
#include <pleach/io/read_sample.hpp>
#include <pleach/io/text/file.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

result<sample> public_sample(const std::string& file, const pleach::detail::sample_fields& wanted) {
  return read_sample(
      detail::read_text(std::filesystem::path(test::data_folder()) / "formats" / file, 64).value(),
      wanted);
}

}  // namespace

TEST_CASE(
    "Google Benchmark's rows are medians in nanoseconds, and a pattern takes their geometric "
    "mean") {
  const std::string text = R"(a banner
{
  "context": {}, "benchmarks": [
  {"name": "a", "real_time": 1, "time_unit": "us", "spread": NaN}, {"name": "a", "real_time": "2", "time_unit": "us"},
  {"name": "a", "real_time": 90, "time_unit": "us"}, {"name": "a_mean", "real_time": 31, "time_unit": "us"},
  {"name": "b_median", "run_type": "aggregate", "aggregate_name": "median", "real_time": 8000},
  {"name": "a_BigO", "big_o": "N"}]
})";
  CHECK(read_sample(text, {"real_time", "a"})->figure == 2000);
  CHECK(read_sample(text, {"real_time", "*"})->figure == doctest::Approx(4000));
  CHECK(read_sample(text, {"real_time", "*"})->workload == "a b");
  CHECK(test::problem(read_sample(text, {"real_time"})) == "'row' must name one of 'a', 'b'");
}

TEST_CASE("a serving benchmark that lost requests is a failure, and dots lead into objects") {
  CHECK(test::problem(read_sample(R"({"completed": 7, "num_prompts": 8, "t": 1})", {"t"})) ==
        "it completed 7 of 8 requests");
  CHECK(test::problem(read_sample(R"({"completed": 7, "failed": 3, "t": 1})", {"t"})) ==
        "it completed 7 of 10 requests");
  const auto s = read_sample(R"({"results": {"v1.2": {"acc,none": 0.5}}, "p99": 3})",
                             {.name = "results.v1.2.acc,none", .metrics = {"p99", "absent"}});
  CHECK(s->figure == 0.5);
  CHECK(s->metrics == metrics{{"p99", 3}});
}

TEST_CASE("real benchmarks' files give the figures that they state" *
          doctest::skip(test::data_folder() == nullptr)) {
  using doctest::Approx;
  const std::string repeated = "google_benchmark/local_repetitions_nan_error.json";
  CHECK(public_sample(repeated, {"real_time", "BM_sum/262144"})->figure == Approx(247236.088));
  CHECK(test::problem(public_sample(repeated, {"real_time", "BM_err"})) ==
        "BM_err: it did not run: device missing");
  CHECK(public_sample("google_benchmark/fib_output.json", {"cpu_time", "fib_20"})->figure ==
        Approx(27364.9));
  CHECK(public_sample("google_benchmark/upstream_fixture_bigo.json", {"real_time", "BM_100xFaster"})
            ->figure == 10000);
  CHECK(public_sample("llama_bench/gpt_oss_20b_hip.jsonl", {"avg_ts", "pp512"})->figure ==
        1472.012844);
  CHECK(public_sample("llama_bench/gpt_oss_20b_rocwmma.jsonl", {"avg_ts", "tg128 @ d*"})->figure >
        1);
  CHECK(public_sample("vllm_serving/a100_llama8b.json",
                      {.name = "output_throughput", .metrics = {"p99_ttft_ms"}})
            ->metrics.at("p99_ttft_ms") == Approx(1628.26388));
  CHECK(public_sample("vllm_serving/h100_llama8b.json", {"output_throughput"})->figure > 1);
  CHECK(public_sample("sglang_serving/deepseek_one_run.jsonl", {"output_throughput"})->figure ==
        Approx(12412.3947));
  CHECK(public_sample("sglang_serving/llama70b_offline.jsonl", {"output_throughput"})->figure > 1);
}

TEST_CASE("a result that tells of a failure gives no figure, whatever its form") {
  const auto problem = [](const std::string& members) {
    return test::problem(read_sample("{\"t\": 4, " + members + "}", {"t"}));
  };
  CHECK(problem(R"("completed": 2, "errors": ["", "Broken pipe", ""])") ==
        "it completed 2 of 3 requests: \"Broken pipe\"");
  for (const char* failed :
       {R"("error": "device lost")", R"("error": {"message": "x"})", R"("success": false)",
        R"("status": "FAILED")", R"("exit_codes": [0, null])", R"("num_failed": 1)",
        R"("timed_out": true)", R"("status": "runtime_error")", R"("status": "INCORRECT_SHAPE")",
        R"("correctness": false)", R"("success": 0)", R"("errors": 3)", R"("error_msg": "oom")"})
    CHECK_HAS(problem(failed), "it reports a failure");
  for (const char* sound :
       {R"("completed": 2, "errors": ["", ""])", R"("error": 1e-7)", R"("error": null)",
        R"("error": "none")", R"("failed": 0)", R"("status": "no error")", R"("errors": 0)"})
    CHECK(problem(sound) == "<no error>");
  CHECK_HAS(test::problem(read_sample(R"({"results": [{"median": 1, "exit_codes": [0, 2]}]})",
                                      {"results.0.median"})),
            "exit_codes is [0,2]");
}

TEST_CASE("rows of one name are told apart, and two that could be meant are a refusal") {
  const std::string two_models = R"([
    {"model_filename": "small.gguf", "n_prompt": 64, "n_gen": 0, "avg_ts": 900},
    {"model_filename": "large.gguf", "n_prompt": 64, "n_gen": 0, "avg_ts": 100}])";
  CHECK(test::problem(read_sample(two_models, {"avg_ts", "pp64"})) ==
        "no row is 'pp64'; there are 'pp64 model_filename=large.gguf', "
        "'pp64 model_filename=small.gguf'");
  CHECK(read_sample(two_models, {"avg_ts", "*large*"})->figure == 100);
  CHECK(read_sample(two_models, {"avg_ts", "pp64 *"})->figure == doctest::Approx(300));

  const std::string list = R"([{"t": 1}, {"t": 2}])";
  CHECK_HAS(test::problem(read_sample(list, {"t"})), "name one, as in '1.t'");
  CHECK(read_sample(list, {"0.t"})->figure == 1);
}

TEST_CASE("a result is found among whatever else a program prints") {
  CHECK(read_sample(R"({"results": [{"median": 0.5}, {"median": 3}]})", {"results.1.median"})
            ->figure == 3);
  const std::string benchmark =
      "{\n  \"context\": {},\n  \"benchmarks\": [\n"
      "    {\"name\": \"a\", \"real_time\": 7}\n  ]\n}\n";
  CHECK(read_sample(benchmark + "closed 2 files\n", {"real_time"})->figure == 7);
  std::string interrupted = benchmark;
  interrupted.insert(interrupted.find("    {"), "allocating pools\n");
  CHECK(read_sample(interrupted, {"real_time"})->figure == 7);
  for (const char* before : {"step 1/2\rstep 2/2\r", "90%\r\x1b[K", "[1/2] {cold}\n", "{oops\n"})
    CHECK(read_sample(before + std::string(R"({"t": 7})"), {"t"})->figure == 7);

  std::istringstream printed(benchmark + "closed 2 files\n");
  CHECK(pleach::detail::list_figures(printed)->warnings ==
        std::vector<std::string>{"skipped 1 line with no JSON"});
}

TEST_CASE("a result is found behind a launcher's prefix, in colour, and before a logger's line") {
  for (const char* printed :
       {R"(0: {"t": 7})", R"([1,0]<stdout>:{"t": 7})", "\x1b[32m{\"t\": 7}\x1b[0m",
        "{\"t\": 7}\n{\"level\": \"INFO\", \"msg\": \"done\"}", "{\"t\": 7}\nsaved {\"t\": 7} to x",
        "settings {\"t\": 1}\n{\"t\": 7}"})
    CHECK(read_sample(printed, {"t"})->figure == 7);
  CHECK(!read_sample("{\"t\": 7}\n{\"level\": \"error\", \"msg\": \"lost\"}", {"t"}));
  CHECK_HAS(test::problem(read_sample("{\"t\": 1}\nRESULT {\"t\": 7}", {"t"})), "print only one");
}

TEST_CASE("an earlier result does not stand in for one that is cut short") {
  for (const std::string prefix : {"", "[rank0] "})
    CHECK_HAS(test::problem(read_sample("{\"t\": 1}\n" + prefix + "{\"t\": 2, \"u\":", {"t"})),
              "its last result is damaged or cut short");
}
