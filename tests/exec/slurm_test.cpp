// The executor against scripts that stand in for Slurm's commands. tests/slurm has the real thing.
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <pleach/exec/slurm.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"

using namespace pleach;

namespace {

struct scripted_slurm {
  test::folder dir;
  double now = 0;
  job work{.id = 7,
           .kind = job_kind::survey,
           .subject = state({{"k", "key", {{"x", 1}}}}).with({"k", "key", {{"x", 5}}})};

  scripted_slurm() {
    script(
        "sbatch",
        R"(for a; do case $a in --job-name=*) echo "${a#*=}" >name;; esac; done; printf %s "$a" >job; echo "$@" >>submitted; cat id || echo 41)");
    script(
        "squeue",
        R"sh([ -z "$SQUEUE_STATES" ] || exit 0; [ ! -e state ] || echo "41 $(cat state) $(cat name)"; echo 9 RUNNING 0 someone-elses)sh");
    script("scancel", R"(echo "$@" >cancelled)");
  }

  void script(const std::string& name, const std::string& body) const {
    permissions(dir.write(name, "#!/bin/sh\ncd " + dir.path().string() + "\n" + body),
                std::filesystem::perms::owner_all);
  }

  slurm open(const std::vector<std::string>& sbatch = {}) {
    return slurm::open(dir / "jobs",
                       {.worker = {"worker"},
                        .sbatch = sbatch,
                        .env = {{"PATH", dir.path().string() + ":/bin"}, {"SQUEUE_STATES", "PD"}},
                        .host = {[this] { return now; }, [this](double /*nap*/) { now += 10; }}})
        .value();
  }

  static finished_job wait(slurm& cluster) {
    std::optional<finished_job> done;
    for (int i = 0; !done && i < 20; ++i) done = cluster.collect();
    return done.value();
  }

  failure ending_as(const std::string& state) {
    slurm cluster = open();
    cluster.submit(work);
    dir.write("state", state);
    return wait(cluster).result.failure.value();
  }
};

}  // namespace

TEST_CASE_FIXTURE(scripted_slurm, "a second driver takes up a running job, and then its result") {
  open().submit(work);
  dir.write("state", "RUNNING 0");
  slurm resumed = open();
  resumed.submit(work);
  CHECK(!resumed.collect());
  work_on([](const state& s) { return s["x"].as<double>(); }, dir.read("job")).value();
  const finished_job done = wait(resumed);
  CHECK(done.id == 7);
  CHECK(done.result.figure == 5);
  CHECK(detail::lines_of(dir.read("submitted")).size() == 1);
}

TEST_CASE_FIXTURE(scripted_slurm,
                  "only a crash or running out of memory is held against the candidate") {
  for (const char* state :
       {"NODE_FAIL 0", "PREEMPTED 15", "CANCELLED 9", "TIMEOUT 15", "COMPLETED 0", "FAILED 512"})
    CHECK(ending_as(state).machine_fault);
  CHECK(ending_as("FAILED 11").signal == SIGSEGV);
  CHECK(!ending_as("OUT_OF_MEMORY 0:125").machine_fault);
  script("sbatch", "echo invalid partition >&2; exit 1");
  CHECK(ending_as("FAILED 0").message == "invalid partition");
}

TEST_CASE_FIXTURE(scripted_slurm,
                  "abandoning cancels the run's own jobs, even those of an earlier driver") {
  open().submit(work);
  dir.write("state", "PENDING 0");
  open().abandon();
  CHECK(dir.read("cancelled") == "--quiet 41\n");
}

TEST_CASE_FIXTURE(scripted_slurm, "a job that goes to another cluster is followed there") {
  dir.write("id", "41;east\n");
  script("squeue", R"sh(case "$*" in *--clusters=east*) echo "41 PENDING 0 $(cat name)";; esac)sh");
  slurm cluster = open();
  cluster.submit(work);
  for (int i = 0; i < 20; ++i) REQUIRE(!cluster.collect());
  cluster.abandon();
  CHECK(dir.read("cancelled") == "--quiet --clusters=east 41\n");
}

TEST_CASE_FIXTURE(scripted_slurm,
                  "a job gets all of its node's memory, unless the user names some") {
  open({"--mem-per-cpu=2G"}).submit(work);
  CHECK(dir.read("submitted").find("--mem=0") == std::string::npos);
  open().submit(work);
  CHECK_HAS(dir.read("submitted"), "--exclusive --mem=0");
}

TEST_CASE_FIXTURE(scripted_slurm, "a node on which the baseline fails is excluded and named") {
  slurm cluster = open();
  cluster.submit(work);
  const auto work_at = [&](const char* node, bool sound) {
    ::setenv("SLURMD_NODENAME", node, 1);
    const auto time = [&](const state& /*s*/) {
      return sound ? sample{.figure = 5} : sample{.failure = failure{.message = "no device"}};
    };
    work_on(time, dir.read("job")).value();
    ::unsetenv("SLURMD_NODENAME");
  };
  work_at("bad", false);
  CHECK(!cluster.collect());
  CHECK_HAS(dir.read("submitted"), "--exclude=bad");
  work_at("good", true);
  const job_result done = wait(cluster).result;
  CHECK(done.figure == 5);
  CHECK(done.set_aside.at("bad") == "no device");
}
