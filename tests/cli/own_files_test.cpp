// pleach replaces and removes only what it wrote.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <pleach/memory/storage/durable.hpp>
#include <string>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

struct tuned_project : test::folder {
  [[nodiscard]] test::invocation tune(const std::string& more = "") const {
    write("spec.json", R"({"parameters": {"x": [1, 2]}, "metric": {"name": "t"}, )" + more +
                           R"("measure": ["sh", "-c", "echo \"{\\\"t\\\": $((10 / {x}))}\""]})");
    return test::run_program("sh", *this,
                             {"-c", "umask 077; exec $0 tune spec.json --dir run", PLEACH_PROGRAM});
  }
};

}  // namespace

TEST_CASE_FIXTURE(tuned_project,
                  "a run does not begin where its exports would meet the user's files") {
  write("run/best.sh", "mine");
  CHECK_HAS(tune().err, "best.sh: the run would write this file");
  write("run/dispatch.csv", "mine");
  CHECK_HAS(tune(R"("shapes": [{"m": 1}], )").err, "dispatch.csv: the run would write this file");
  CHECK(read("run/best.sh") + read("run/dispatch.csv") == "minemine");
}

TEST_CASE_FIXTURE(tuned_project, "a file of the user's, or one that was edited, is moved aside") {
  write("run/credit.json", "my credit");
  REQUIRE(tune().status == 0);
  REQUIRE(tune().status == 0);
  CHECK(!exists(*this / "run/best.sh.before"));
  CHECK(read("run/credit.json.before") == "my credit");
  for (const char* edit : {"first edit", "second edit"}) {
    write("run/best.sh", edit);
    CHECK_HAS(tune().err, "yours is now");
  }
  CHECK(read("run/best.sh.before") + read("run/best.sh.before-2") == "first editsecond edit");

  write("trials.csv", "my table");
  for (int call = 0; call < 2; ++call)
    REQUIRE(test::run_pleach(*this, {"report", "run", "--csv", "trials.csv"}).status == 0);
  CHECK(read("trials.csv.before") == "my table");
  CHECK(!exists(*this / "trials.csv.before-2"));

  write("game.csv", "coalition,value\n0,1\n1,2\n");
  write("plots/attribution.csv", "mine");
  REQUIRE(test::run_pleach(*this, {"attribute", "game.csv", "--out", "plots"}).status == 0);
  CHECK(read("plots/attribution.csv.before") == "mine");
}

TEST_CASE_FIXTURE(tuned_project, "every file of a run heeds the umask") {
  REQUIRE(tune().status == 0);
  CHECK(exists(*this / "run/best.sh"));
  CHECK(test::run_program("find", *this, {"run", "-perm", "/077"}).out == "");
}

TEST_CASE("a port whose first copy failed copies again") {
  const test::folder dir;
  dir.write("work/kernel", std::string(20'000, 'x'));
  dir.write("port.json", R"({"workspace": "work", "device": {"run": ["true"]},
                             "stages": [{"name": "k", "reference": ["true"]}]})");
  const auto port = [&](const std::string& before) {
    return test::run_program("sh", dir,
                             {"-c", before + "exec $0 port port.json --dir run", PLEACH_PROGRAM});
  };
  CHECK(port("trap '' XFSZ; ulimit -f 8; ").status == 2);
  static_cast<void>(port(""));
  CHECK(dir.read("run/work/kernel").size() == 20'000);
}

TEST_CASE("a forked process does not keep a journal's lock") {
  const test::folder dir;
  std::array<int, 2> alive{}, started{};
  REQUIRE(::pipe(alive.data()) + ::pipe(started.data()) == 0);
  pid_t child = 0;
  {
    const auto held = pleach::detail::append_file::open(dir / "journal");
    char byte = 0;
    child = ::fork();
    ::close(child == 0 ? alive[1] : alive[0]);
    ::close(started[1]);
    if (child == 0) ::_exit(static_cast<int>(::read(alive[0], &byte, 1)));
    CHECK(::read(started[0], &byte, 1) == 0);
    CHECK(!pleach::detail::append_file::open(dir / "journal"));
  }
  CHECK(pleach::detail::append_file::open(dir / "journal"));
  ::close(alive[1]);
  ::close(started[0]);
  ::waitpid(child, nullptr, 0);
}
