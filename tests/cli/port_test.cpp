// A port from a JSON file, on a device of shell scripts whose times are made up.
#include <cstddef>
#include <string>
#include <vector>

#include "kernels/xdna2/npy_file.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

using pleach::detail::json;

/// The right output is the input. A tile takes 1000 / tile microseconds.
struct scripted_port {
  test::folder dir;
  json description = json::parse(R"({
    "workspace": "work",
    "settings": {"tile": 1},
    "device": {"build": ["sh", "build.sh", "{tile}"], "run": ["sh", "built.sh", "{tile}", "{spec_dir}"]},
    "stages": [
      {"name": "kernel", "reference": ["sh", "{spec_dir}/oracle.sh", "{spec_dir}", "{seed}"]},
      {"name": "prefill", "reference": ["sh", "{spec_dir}/oracle.sh", "{spec_dir}", "{seed}"],
       "try": [{"tile": 2}, {"tile": 4}, {"tile": 8}]}]})");

  scripted_port() {
    dir.write("usual.npy", xdna2::npy_file({3}, std::vector<float>{1, 2, 3}));
    dir.write("unseen.npy", xdna2::npy_file({3}, std::vector<float>{5, -1, 2}));
    dir.write("oracle.sh",
              "[ $2 = 0 ] && x=usual || x=unseen; cp $1/$x.npy in.npy; cp in.npy reference.npy");
    dir.write("work/build.sh", "cp kernel.sh built.sh");
    kernel("");
  }

  void kernel(const std::string& fault, const std::string& folder = "work") const {
    dir.write(folder + "/kernel.sh", "cp in.npy output.npy; us=$((1000 / $1))\n" + fault +
                                         "\necho starting; echo \"{\\\"times_us\\\": [$us]}\"\n");
  }

  [[nodiscard]] test::invocation start() const {
    dir.write("port.json", description.dump());
    return test::run_pleach(dir, {"port", "port.json", "--dir", "run", "--json"});
  }

  [[nodiscard]] json evidence(std::size_t stage) const {
    return start().json()["stages"][stage]["evidence"];
  }
};

}  // namespace

TEST_CASE_FIXTURE(scripted_port,
                  "a port keeps the fastest settings, and its audit measures them again") {
  const json out = start().json();
  CHECK(out["pass"] == true);
  const json& tuned = out["stages"][1]["evidence"];
  CHECK(tuned["settings"] == json{{"tile", 8}});
  CHECK(tuned["speedup"]["value"].get<double>() == doctest::Approx(8));
  CHECK(tuned["origin"] == "measured");
  CHECK(out["stages"][2]["evidence"]["figures"]["prefill_us"] == 125);
  CHECK(start().err == "stage 2: independent audit\n");
  dir.write("oracle.sh", dir.read("oracle.sh") + "\n");
  CHECK_HAS(start().err, "stage 0");
}

TEST_CASE_FIXTURE(scripted_port, "a candidate that fails to build, or is wrong, only drops out") {
  description["device"]["build"] = {"./build.sh", "{tile}"};
  dir.write("work/build.sh", "#!/bin/sh\n[ $1 != 4 ] && cp kernel.sh built.sh");
  kernel("[ $1 != 8 ] || cp $2/unseen.npy output.npy");
  const json tuned = evidence(1);
  CHECK(tuned["settings"] == json{{"tile", 2}});
  CHECK_HAS(tuned["notes"][1], "prefill: build: ");
  CHECK_HAS(tuned["notes"][2], R"({"tile":8}: prefill: )");
}

TEST_CASE_FIXTURE(scripted_port, "a candidate that was fast only once is not kept") {
  kernel("[ -e ran ] && us=1000; touch ran");
  const json tuned = evidence(1);
  CHECK(!tuned.contains("settings"));
  CHECK(tuned["warnings"][0] == "nothing that was tried is faster");
}

TEST_CASE_FIXTURE(scripted_port,
                  "a run that hangs stops the port, which goes on once it is mended") {
  description["device"]["timeout_s"] = 0.05;
  kernel("exec sleep 600");
  const test::invocation stopped = start();
  CHECK(stopped.status == 1);
  CHECK(stopped.json()["issues"][0]["symptom"].get<std::string>().starts_with("kernel: run: "));
  description["device"].erase("timeout_s");
  kernel("", "run/work");
  const json out = start().json();
  CHECK(out["pass"] == true);
  CHECK(out["issues"][0]["fixed_by"] == "a person");
}

TEST_CASE_FIXTURE(scripted_port, "a port's audit catches what holds only for the usual inputs") {
  SUBCASE("the output") {
    kernel("cp $2/usual.npy output.npy");
    CHECK_HAS(evidence(2)["symptom"], "kernel: ");
  }
  SUBCASE("the time") {
    kernel("cmp -s in.npy $2/usual.npy || us=1000");
    CHECK_HAS(evidence(2)["symptom"], "prefill_us was claimed as 125, and is 1000");
  }
}

TEST_CASE_FIXTURE(scripted_port,
                  "a device's run must give an array and times, and never sees the reference") {
  dir.write("column.npy", xdna2::npy_file({3, 1}, std::vector<float>{1, 2, 3}));
  for (const auto& [fault, symptom] :
       {std::pair{"rm output.npy", "wrote no output.npy"},
        {"cp $2/column.npy output.npy", "the shape is (3, 1), and the reference's (3)"},
        {"exit 0", "printed no line such as"},
        {"us=0", "times above 0"},
        {"cp reference.npy output.npy || exit 1", "reference.npy"}}) {
    kernel(fault, "run/work");
    dir.write("run/work/build.sh", "cp kernel.sh built.sh");
    CHECK_HAS(evidence(0)["symptom"], symptom);
  }
}

TEST_CASE_FIXTURE(scripted_port, "a port's file is refused by the place and the cause") {
  const json right = description;
  for (const auto& [patch, cause] :
       {std::pair{R"({"workspace": "gone"})", "'gone' is no folder"},
        {R"({"device": {"run": null}})", "'run' is missing"},
        {R"({"device": {"run": "make run"}})", "no shell reads a command"},
        {R"({"device": {"build": ["make", "{tiles}"]}})", "{tiles} stands for nothing"},
        {R"({"settings": {"seed": 1}})", "pleach's own"},
        {R"({"stages": []})", "at least one stage"},
        {R"({"stages": [{"name": "a", "reference": ["x", "{tile}"]}]})",
         "{tile} stands for nothing"},
        {R"({"stages": [{"name": "a", "reference": ["x"], "try": [{"tle": 2}]}]})",
         "no first value"},
        {R"({"stages": [{"name": "a", "reference": ["x"]}, {"name": "a", "reference": ["x"]}]})",
         "a name of its own"}}) {
    description = right;
    description.merge_patch(json::parse(patch));
    const test::invocation refused = start();
    CHECK(refused.status == 2);
    CHECK_HAS(refused.err, cause);
  }
  CHECK(!exists(dir / "run"));
}

TEST_CASE_FIXTURE(scripted_port,
                  "a reference's files may lie in folders, but never in the workspace's place") {
  const std::string oracle = dir.read("oracle.sh");
  dir.write("oracle.sh", oracle + "; mkdir data; cp in.npy data");
  kernel("cp data/in.npy output.npy || exit 1");
  CHECK(evidence(0)["pass"] == true);
  dir.write("oracle.sh", oracle + "; touch kernel.sh");
  CHECK_HAS(evidence(0)["symptom"], "the reference writes kernel.sh, which the workspace has too");
}

TEST_CASE_FIXTURE(scripted_port,
                  "a port keeps others' files, labels its figures, and says which copy it runs") {
  description["device"]["origin"] = "modelled";
  dir.write("run/plan.md", "mine");
  CHECK_HAS(start().err, "plan.md.before");
  CHECK(dir.read("run/plan.md.before") == "mine");
  CHECK_HAS(dir.read("run/performance.md"), "Figures, modelled:\n    kernel_us = 1000");
  kernel("exit 1");
  CHECK_HAS(start().err, "run/work, which differs from the port's workspace");
}
