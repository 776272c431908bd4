// These need the cluster that `./dev slurm` starts.
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <pleach/exec/processes/server.hpp>
#include <string>

#include "tests/support/doctest.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/program.hpp"

using namespace pleach;

namespace {

/// The best is x = 3, y = 2. Node n2 is twice as slow, which only a pair split across nodes would
/// see.
struct cluster_campaign {
  test::folder dir;

  cluster_campaign() {
    dir.write("bench.sh", R"sh(
      echo "$SLURM_JOB_ID $SLURMD_NODENAME" >>log
      while [ -e hold ]; do echo "$SLURM_JOB_ID" >"held-$SLURMD_NODENAME"; sleep 0.1; done
      [ "$SLURMD_NODENAME" = n2 ] && slow=2 || slow=1
      echo "{\"t\": $((slow * (100 + 30 * ($1 - 3) * ($1 - 3) + 40 * ($2 - 2) * ($2 - 2))))}")sh");
    // Runs are held for as long as the test needs, so none may be cut off.
    const std::string common =
        R"({"parameters": {"x": [1, 2, 3, 4], "y": [1, 2]}, "measure": ["sh", "bench.sh", "{x}", "{y}"], "metric": {"name": "t", "origin": "modelled"}, "credit": {"pairs": 2}, "measurement": {"cutoff": 0})";
    dir.write("local.json", common + "}");
    dir.write("spec.json", common + R"(, "slurm": {"jobs": 3, "poll_s": 0.5}})");
  }

  static std::string queue() {
    return run_process({"squeue", "--me", "--noheader", "--states=running,pending", "--format=%i"})
        .out;
  }

  /// Runs the driver until both nodes are in the middle of a job, and then sends it a signal.
  void interrupt(const char* signal) const {
    const auto driver = run_process({"sh", "-c", R"(
      "$0" tune spec.json --dir run & driver=$!
      until grep -qs '"chosen"' run/journal.jsonl; do sleep 0.05; done
      touch hold
      until [ -s held-n1 ] && [ -s held-n2 ]; do sleep 0.05; done
      kill -s "$1" $driver; wait $driver || true)",
                                     PLEACH_PROGRAM, signal},
                                    {.dir = dir.path(), .timeout_s = 120});
    REQUIRE_MESSAGE(!driver.failure, driver.err);
  }
};

}  // namespace

TEST_SUITE("slurm" * doctest::skip(std::getenv("PLEACH_SLURM") == nullptr)) {
  TEST_CASE_FIXTURE(cluster_campaign, "a cancelled campaign leaves no job in Slurm") {
    interrupt("TERM");
    CHECK(queue() == "");
  }

  TEST_CASE_FIXTURE(cluster_campaign,
                    "a campaign survives its driver being killed and a node being stopped") {
    interrupt("KILL");
    const std::string survivor(detail::trim(dir.read("held-n1")));
    CHECK_HAS(queue(), survivor);
    auto resumed = std::async(std::launch::async, [&] {
      return test::run_pleach(dir, {"tune", "spec.json", "--dir", "run", "--json"});
    });

    const auto pid_file =
        std::filesystem::path(std::getenv("SLURM_CONF")).replace_filename("n2.pid");
    CHECK(resumed.wait_for(std::chrono::seconds(2)) == std::future_status::timeout);
    CHECK(!run_process({"scontrol", "update", "nodename=n2", "state=down", "reason=test"}).failure);
    CHECK(resumed.wait_for(std::chrono::seconds(2)) == std::future_status::timeout);
    CHECK(::kill(std::stoi(detail::read_text(pid_file, 1).value()), SIGTERM) == 0);
    CHECK(detail::trim(dir.read("held-n1")) == survivor);
    std::filesystem::remove(dir / "hold");

    const test::invocation ran = resumed.get();
    CHECK_HAS(ran.err, "NODE_FAIL");
    CHECK(dir.read("run/journal.jsonl").find("and is CANCELLED") == std::string::npos);
    const auto local =
        test::run_pleach(dir, {"tune", "local.json", "--dir", "local", "--json"}).json();
    CHECK(local["best"].dump() == R"({"x":3,"y":2})");
    CHECK(ran.json()["best"] == local["best"]);
    CHECK(ran.json()["speedup"] == local["speedup"]);
    CHECK(ran.json()["crashed"] == 0);
    CHECK(ran.json()["credit"]["subsets"] == 4);
    CHECK(queue() == "");
  }
}
