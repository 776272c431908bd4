#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

/// The figure is the number in k.txt. Each build leaves a line in a log, if make finds work.
struct source_project {
  test::folder dir;
  std::string workload =
      R"("source": {"folder": "src", "editable": ["*.txt"]}, "build": ["make", "LOG={spec_dir}/log"], "check": ["grep", "-q", "^[0-9]", "k.out"],
      "measure": ["sed", "s/.*/{\"t\": &}/", "k.out"], "metric": {"name": "t", "origin": "modelled"}, "measurement": {"warmup": 0, "final_pairs": 2}, "credit": false, "sandbox": false)";

  source_project() {
    dir.write("src/k.txt", "100\n");
    dir.write("src/ignored.txt", "slow\n");
    dir.write("src/Makefile",
              "k.out: k.txt big.out\n\t! grep broken k.txt\n\tcp k.txt $@\nbig.out:\n\techo "
              ">>$(LOG); touch $@\n");
  }

  static std::string recorded(const std::string& when, const std::string& path,
                              const std::string& text) {
    return pleach::detail::json{{"when", when},
                                {"text", "A change.\n" + path + "\n```\n" + text + "\n```"}}
               .dump() +
           "\n";
  }
};

}  // namespace

TEST_CASE_FIXTURE(source_project,
                  "a spec with a model ends with a patch, and its journal is a trajectory") {
  dir.write("replies.jsonl", recorded("```\n40\n", "ignored.txt", "1.3x faster") +
                                 recorded("Why it failed", "k.txt", "40") +
                                 recorded("", "k.txt", "broken"));
  dir.write(
      "spec.json",
      "{" + workload +
          R"(, "model": {"replies": "replies.jsonl"}, "agents": {"at_once": 1, "rounds": 1, "tools": {"profiler": {}}}})");
  const auto out = test::run_pleach(dir, {"tune", "spec.json", "--dir", "run", "--json"}).json();
  CHECK(out["speedup"]["value"].get<double>() == doctest::Approx(2.5));
  CHECK(out["reverted"] == 1);  // a claim about a file that the build ignores counts for nothing
  CHECK(
      dir.read("run/best.patch")
          .ends_with("# confirmed: true\n--- a/k.txt\n+++ b/k.txt\n@@ -1,1 +1,1 @@\n-100\n+40\n"));
  CHECK(dir.read("src/k.txt") == "100\n");
  CHECK_HAS(dir.read("run/replies.jsonl"), "figure is 100");
  CHECK(dir.read("log").size() == 6);  // the repair was built over the broken patch, then clean
  const auto read = test::run_pleach(dir, {"trajectory", "run", "--json"}).json();
  CHECK(read["generations"].size() == 3);
  CHECK(read["generations"][2]["with_code"] == 1);
}

TEST_CASE_FIXTURE(source_project,
                  "specialists work beside several workers, and a resumed run asks nothing twice") {
  dir.write(
      "agent.sh",
      R"sh(cat >/dev/null; echo >>"$1/calls"; echo $((100 + $(wc -l <"$1/calls"))) >k.txt)sh");
  const auto tune = [&](int trials) {
    dir.write("spec.json",
              fmt::format(
                  R"({{{}, "workers": 2, "max_trials": {}, "agents": {{"at_once": 1, "rounds": 4}},
        "model": {{"command": ["sh", "{{spec_dir}}/agent.sh", "{{spec_dir}}"]}}}})",
                  workload, trials));
    return test::run_pleach(dir, {"tune", "spec.json", "--dir", "run", "--json"}).json();
  };
  CHECK(tune(2)["reverted"] == 2);
  std::filesystem::remove(dir.path() / "run/replies.jsonl");  // the journal must do alone
  CHECK(tune(10)["reverted"] == 4);
  CHECK(dir.read("calls").size() == 4);
}

TEST_CASE_FIXTURE(source_project,
                  "a study says its calls first, survives an outage, and pays for nothing twice") {
  dir.write(
      "agent.sh",
      R"sh(p=$(cat); [ $(wc -l <"$1/calls") = 5 ] && [ ! -e "$1/back" ] && exit 1; echo >>"$1/calls"
    case $p in "You plan"*hint*) echo halve;; "You plan"*) echo guess;; *halve*) echo 50 >k.txt;; *) echo broken >k.txt;; esac)sh");
  dir.write("calls", "");
  dir.write(
      "oe/checkpoint_1/programs/a.json",
      R"({"id": "a", "code": "90\n", "metrics": {"combined_score": -Infinity}, "new_key": 1})");
  dir.write("oe/checkpoint_1/programs/b.json",
            R"({"id": "b", "code": "90\n", "metrics": {"x": -5, "y": -1, "ok": true}})");
  dir.write("study.json",
            R"({"trajectories": {"t": {"from": "oe", "file": "k.txt", "workload": {)" + workload +
                R"(}}}, "samples": 1, "workers": 1,
      "tools": {"useful": {"command": ["echo", "hint"]}, "debugger": {}}, "models": {"m": {"command": ["sh", "{spec_dir}/agent.sh", "{spec_dir}"], "patience_s": 0}}})");
  CHECK(test::run_pleach(dir, {"trajectory", "oe", "--json"}).json()["best"].dump() ==
        R"({"id":"b","score":-3.0})");
  const std::vector<std::string> command{"study", "study.json", "--dir", "run", "--json"};
  CHECK_HAS(test::run_pleach(dir, {"study", "study.json", "--dir", "."}).err, "would replace");
  const test::invocation stopped = test::run_pleach(dir, command);
  CHECK(stopped.status == 2);
  CHECK_HAS(stopped.err, "at most 16 model calls");
  dir.write("back", "");
  const auto out = test::run_pleach(dir, command).json();
  CHECK(test::run_pleach(dir, command).json() == out);
  CHECK(dir.read("calls").size() == 12);  // equal plans give equal prompts
  CHECK(out["games"].back()["metric"] == "fast");
  CHECK(out["games"].back()["banzhaf"][0]["value"] == 1);
  CHECK(out["games"].back()["banzhaf"][1]["value"] == 0);
}

TEST_CASE("real trajectories give their programs once each" *
          doctest::skip(test::data_folder() == nullptr)) {
  const test::folder dir;
  const std::map<std::string, int> counts{{"llm4ad_eoh_cuda_all_null", 54},
                                          {"llm4ad_eoh_cuda_matmul", 45},
                                          {"llm4ad_funsearch_cuda_matmul", 49},
                                          {"llm4ad_pop_neg_infinity", 5},
                                          {"llm4ad_randsample_binpack", 6},
                                          {"oe_arc", 2},
                                          {"oe_function_min", 18},
                                          {"oe_multi_checkpoint_with_trace", 4}};
  for (const auto& each : counts) {
    const auto out =
        test::run_pleach(
            dir, {"trajectory", fmt::format("{}/trajectories/{}", test::data_folder(), each.first),
                  "--json"})
            .json();
    CHECK(out["programs"] == each.second);
    CHECK(out["best"].is_null() == each.first.ends_with("all_null"));
  }
}
