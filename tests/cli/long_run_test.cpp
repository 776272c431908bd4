// `pleach tune` when it is killed, interrupted, doubled, or given another spec.
#include <sys/wait.h>

#include <pleach/core/random.hpp>
#include <pleach/exec/processes/spawn.hpp>
#include <pleach/memory/storage/descriptor.hpp>
#include <set>

#include "tests/support/doctest.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/program.hpp"

namespace {

using pleach::detail::json;

struct long_run : test::folder {
  json spec = json::parse(R"({
    "parameters": {"x": {"min": 0, "max": 9}, "y": [0, 1, 2, 3]}, "measure": ["sh", "bench.sh", "{x}", "{y}"],
    "metric": {"name": "t", "origin": "modelled"}, "max_trials": 16, "seed": 2})");

  long_run() {
    write(
        "bench.sh",
        R"sh([ -e hang ] && [ $1$2 != 00 ] && { echo $$ > pid.new; mv pid.new pid; exec sleep 600; }
      [ $1 = 3 ] && exit 1
      echo "{\"t\": $((20 + ($1 - 6) * ($1 - 6) + ($2 - 2) * ($2 - 2)))}")sh");
  }

  [[nodiscard]] test::invocation tune(const std::string& dir = "run",
                                      const std::vector<std::string>& more = {}) const {
    write("spec.json", spec.dump());
    std::vector<std::string> arguments{"tune", "spec.json", "--json", "--dir", dir};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return test::run_pleach(*this, arguments);
  }

  [[nodiscard]] pleach::detail::child start(const std::string& dir) const {
    write("spec.json", spec.dump());
    return pleach::detail::spawn({PLEACH_PROGRAM, "tune", "spec.json", "--json", "--dir", dir}, {},
                                 path());
  }

  /// Signals a child of `start`, and collects what it printed.
  static test::invocation end(const pleach::detail::child& c, int signal) {
    ::kill(c.pid, signal);
    const auto drain = [](const pleach::detail::descriptor& pipe) {
      std::string text;
      std::array<char, 4096> block{};
      for (ssize_t n = 0; (n = ::read(pipe.get(), block.data(), block.size())) > 0;)
        text.append(block.data(), static_cast<std::size_t>(n));
      return text;
    };
    test::invocation ended{0, drain(c.out), drain(c.err)};
    ::waitpid(c.pid, &ended.status, 0);
    return ended;
  }

  /// Each finished trial, in order, with the number of its node.
  [[nodiscard]] std::vector<std::string> trials(const std::string& dir) const {
    std::vector<std::string> found;
    const std::string text = read(dir + "/journal.jsonl");
    for (const std::string_view line : pleach::detail::split(text, '\n')) {
      const json record = json::parse(line, nullptr, false);
      if (!record.is_object()) continue;
      if (record.value("record", "") == "chosen") found.push_back(record["action"].dump());
      const std::string outcome = record.value("/decision/outcome"_json_pointer, "");
      if (outcome == "kept" || outcome == "reverted" || outcome == "crashed")
        found.push_back(fmt::format("{:>3} {}", record["node"].get<int>(), outcome));
    }
    return found;
  }

  void kill_repeatedly(int kills) const {
    REQUIRE(tune("unbroken").status == 0);
    const std::vector<std::string> expected = trials("unbroken");
    pleach::random_source random(1);
    for (int round = 0; kills > 0; ++round) {
      const std::string dir = "run" + std::to_string(round);
      for (bool killed = true; killed && kills > 0; kills -= killed ? 1 : 0) {
        std::error_code missing;
        const auto size = [&] {
          return std::filesystem::file_size(*this / dir / "journal.jsonl", missing) + 1;
        };  // 0 if missing
        const auto until = size() + random.below(1500);
        const auto child = start(dir);
        REQUIRE(test::eventually(
            [&] { return size() > until || test::has_ended(std::to_string(child.pid)); }));
        std::this_thread::sleep_for(std::chrono::microseconds(random.below(2000)));
        const test::invocation ended = end(child, SIGKILL);
        killed = WIFSIGNALED(ended.status);
        const std::vector<std::string> stored = trials(dir);
        for (const std::string_view line : pleach::detail::split(ended.err, '\n')) {
          const auto is_stored = [&](const std::string& t) { return line.starts_with(t); };
          if (line.size() > 4 && pleach::detail::is_digit(line[2]))
            REQUIRE(std::any_of(stored.begin(), stored.end(), is_stored));
        }
      }
      REQUIRE(tune(dir).status == 0);
      REQUIRE(trials(dir) == expected);
    }
  }
};

}  // namespace

TEST_CASE_FIXTURE(long_run, "200 SIGKILLs lose no finished trial and repeat none" *
                                doctest::test_suite("statistics")) {
  kill_repeatedly(200);
}

TEST_CASE_FIXTURE(long_run, "a few SIGKILLs lose no finished trial and repeat none") {
  spec["max_trials"] = 4;
  kill_repeatedly(3);
}

TEST_CASE_FIXTURE(
    long_run, "Ctrl-C ends cleanly, a second process is refused meanwhile, and the run resumes") {
  write("hang", "");
  const auto child = start("run");
  REQUIRE(test::eventually([&] { return std::filesystem::exists(*this / "pid"); }));
  const test::invocation second = tune();
  CHECK(second.status == 2);
  CHECK_HAS(second.err, "another process is writing to it");
  CHECK(!test::has_ended(read("pid")));

  const test::invocation ended = end(child, SIGINT);
  CHECK(ended.status == 0);
  CHECK(ended.json()["stop"] == "cancelled");
  CHECK(test::has_ended(read("pid")));
  std::filesystem::remove(*this / "hang");
  CHECK(tune().json() == tune("unbroken").json());
}

TEST_CASE_FIXTURE(long_run, "a resume ends the benchmark that a killed run left behind") {
  write("hang", "");
  const auto child = start("run");
  REQUIRE(test::eventually([&] { return std::filesystem::exists(*this / "pid"); }));
  end(child, SIGKILL);
  CHECK(!test::has_ended(read("pid")));
  std::filesystem::remove(*this / "hang");
  CHECK(tune().status == 0);
  CHECK(test::eventually([&] { return test::has_ended(read("pid")); }));
}

TEST_CASE_FIXTURE(long_run,
                  "a spec may grow, and is refused with the difference if it changes meaning") {
  spec["max_trials"] = 3;
  spec["protected"] = {"bench.sh"};
  REQUIRE(tune().status == 0);
  spec["max_trials"] = 5;
  spec["parameters"]["y"].push_back(4);
  spec["parameters"]["x"]["max"] = 12;
  const json grown = tune().json();
  CHECK(grown["kept"].get<int>() + grown["reverted"].get<int>() + grown["crashed"].get<int>() == 5);

  const std::string before = read("run/journal.jsonl");
  std::string difference;
  SUBCASE("a value goes") {
    spec["parameters"]["y"].erase(4);
    difference = "parameters.y was [0,1,2,3,4] and is [0,1,2,3]";
  }
  SUBCASE("the baseline moves") {
    spec["parameters"]["x"]["min"] = -1;
    difference = R"(baseline was {"x":0,"y":0} and is {"x":-1,"y":0})";
  }
  SUBCASE("a constraint comes") {
    spec["constraints"] = {"x < 5"};
    difference = "constraints was absent";
  }
  SUBCASE("the command changes") {
    spec["measure"][0] = "bash";
    difference = "measure was";
  }
  SUBCASE("a protected file changes") {
    write("bench.sh", "true");
    difference = "'bench.sh' has changed";
  }
  const test::invocation refused = tune();
  CHECK(refused.status == 2);
  CHECK_HAS(refused.err, difference);
  CHECK(read("run/journal.jsonl") == before);
}

TEST_CASE_FIXTURE(long_run, "a spec whose baseline failed can be mended in place") {
  spec["max_trials"] = 2;
  spec["baseline"] = {{"x", 3}};
  CHECK(tune().status == 1);
  spec["baseline"] = {{"x", 2}};
  CHECK(tune().status == 0);
}

TEST_CASE_FIXTURE(long_run, "a build that halves the problem in the benchmark script is vetoed") {
  write("size.sh", R"(echo '{"t": 100}')");
  write("build.sh", "[ $1 = 0 ] || sed -i s/100/50/ size.sh");
  spec.merge_patch(
      json::parse(R"({"parameters": {"x": [0, 1], "y": null}, "build": ["sh", "build.sh", "{x}"],
                                   "measure": ["sh", "size.sh"], "protected": ["size.sh"]})"));
  const test::invocation ran = tune();
  CHECK(ran.json()["kept"] == 0);
  CHECK_HAS(ran.err, "vetoed: it changed protected files");
}

TEST_CASE_FIXTURE(long_run, "each slot has its own environment and port, behind the launcher") {
  write("launch.sh", R"(echo "$GPU $1" >> seen; shift; exec "$@")");
  spec.merge_patch(json::parse(R"({"launcher": ["sh", "launch.sh", "{port}"], "max_trials": 40,
    "slots": [{"env": {"GPU": "a"}, "port": 8001}, {"env": {"GPU": "b"}, "port": 8002}]})"));
  CHECK(tune().json()["best"].dump() == R"({"x":6,"y":2})");
  const std::string seen = read("seen");
  const auto lines = pleach::detail::split(pleach::detail::trim(seen), '\n');
  CHECK(std::set(lines.begin(), lines.end()) == std::set<std::string_view>{"a 8001", "b 8002"});
}

TEST_CASE_FIXTURE(long_run, "with a knowledge base, a second run begins at the first one's best") {
  const json first = tune("first", {"--knowledge", "kb"}).json();
  spec["max_trials"] = 1;
  CHECK(tune("second", {"--knowledge", "kb"}).json()["best"] == first["best"]);
  CHECK(std::distance(std::filesystem::directory_iterator(*this / "kb"), {}) == 2);
}
