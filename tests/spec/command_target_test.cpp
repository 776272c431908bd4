#include <pleach/critic/root_cause.hpp>
#include <pleach/spec/detail/command_target.hpp>
#include <pleach/spec/read_spec.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"

using namespace pleach;

namespace {

/// A spec over x in 1, 2, 3 whose figure is "t", with `patch` merged into it.
struct commands {
  test::folder dir;
  std::string said;

  [[nodiscard]] pleach::detail::command_target target(const std::string& patch) {
    auto document = detail::json::parse(
        R"({"parameters": {"x": [1, 2, 3]}, "measure": ["sh", "bench.sh", "{x}"], "metric": {"name": "t"}})");
    document.merge_patch(detail::json::parse(patch));
    spec source = pleach::detail::parse_spec(document.dump(), dir.path()).value();
    source.say = [this](const std::string& line) { said += line + "\n"; };
    return pleach::detail::command_target::open(source, dir / "run").value();
  }

  static state at(const value& x) {
    return state({{"", spec::key, {{"x", 1}}}}).with({"", spec::key, {{"x", x}}});
  }
};

}  // namespace

TEST_CASE_FIXTURE(commands, "a warning on stderr with exit status 0 is a success") {
  dir.write("bench.sh", R"(echo "error: just a warning" >&2; echo "{\"t\": $1}")");
  const sample s = target("{}").measure(at(2), 0);
  CHECK(!s.failure);
  CHECK(s.figure == 2);
}

TEST_CASE_FIXTURE(commands, "an old result file is a failure, and is left where it is") {
  dir.write("bench.sh", R"([ $1 = 2 ] || echo '{"t": 5}' > result.json; true)");
  const pleach::detail::command_target t = target(R"({"metric": {"file": "result.json"}})");
  CHECK(t.measure(at(1), 0).figure == 5);
  CHECK(t.measure(at(2), 0).failure.value().message ==
        "measure: it wrote no result to 'result.json'");
  CHECK(dir.read("result.json") == "{\"t\": 5}\n");
  CHECK(t.measure(at(1), 0).figure == 5);
}

TEST_CASE_FIXTURE(commands, "each state builds once, in a copy of the folder without the run") {
  dir.write("bench.sh", "cat built");
  dir.write("build.sh", R"([ ! -e run ] && echo "{\"t\": $1}" >> built)");
  const pleach::detail::command_target t = target(R"({"build": ["sh", "build.sh", "{x}"]})");
  for (const int x : {1, 2, 1}) REQUIRE(!t.build(at(x)));
  CHECK(t.measure(at(1), 0).figure == 1);
  CHECK(t.measure(at(2), 0).figure == 2);
  CHECK(!std::filesystem::exists(dir / "built"));
  CHECK(dir.read("run/builds/0000000000000000/built") == "{\"t\": 1}\n");
}

TEST_CASE_FIXTURE(
    commands, "with {dir}, commands run in the spec's folder, and old builds are cleared away") {
  dir.write("build.sh", R"(echo "{\"t\": $1}" > "$2/built")");
  const pleach::detail::command_target t = target(
      R"({"parameters": {"x": {"min": 1, "max": 99}}, "build": ["sh", "build.sh", "{x}", "{dir}"],
                                      "measure": ["cat", "{dir}/built"]})");
  for (int x = 1; x < 30; ++x) REQUIRE(!t.build(at(x)));
  CHECK(t.measure(at(1), 0).figure == 1);
  CHECK(std::distance(std::filesystem::directory_iterator(dir / "run/builds"), {}) < 12);
  REQUIRE(!t.build(at(2)));
  CHECK(t.measure(at(2), 0).figure == 2);
}

TEST_CASE_FIXTURE(commands, "a folder named builds that pleach did not make is left alone") {
  dir.write("run/builds/precious", "mine");
  CHECK_THROWS(static_cast<void>(target("{}")));
  CHECK(dir.read("run/builds/precious") == "mine");
}

TEST_CASE_FIXTURE(commands, "a value sets a variable or leaves it unset, and stays text") {
  dir.write("bench.sh", R"(printf %s "${HOME-unset}" > seen; echo '{"t": 1}')");
  const pleach::detail::command_target t = target(
      R"({"parameters": {"x": [1, null, "$(touch pwned) `a`; b"]}, "env": {"HOME": "{x}"}})");
  for (const value& x : {value(1), value(), value("$(touch pwned) `a`; b")}) {
    REQUIRE(!t.measure(at(x), 0).failure);
    CHECK(dir.read("seen") == (x.is_none() ? "unset" : x.text()));
  }
  CHECK(!std::filesystem::exists(dir / "pwned"));
}

TEST_CASE_FIXTURE(commands, "a check passes by exit status 0, fails by another, and can crash") {
  dir.write("check.sh", "case $1 in 2) echo mismatch at 4; exit 1;; 3) kill -SEGV $$;; esac");
  const pleach::detail::command_target t = target(R"({"check": ["sh", "check.sh", "{x}"]})");
  CHECK(t.check(at(1)).gate.value().pass);
  CHECK(t.check(at(2)).gate.value().reason == "check: exit status 1: mismatch at 4");
  CHECK(t.check(at(3)).failure.value().signal == SIGSEGV);
  CHECK(!target("{}").check(at(1)).gate);
}

TEST_CASE_FIXTURE(commands,
                  "printed outputs are gated against the baseline's, and NaN or nothing fails") {
  dir.write("out.sh",
            "case $1 in 1) echo '[1e-9, 3e-9]';; 2) echo 1.00001e-9 3e-9;; 3) echo 0 0;; 4) echo "
            "nan 3e-9;; esac");
  const pleach::detail::command_target t =
      target(R"({"parameters": {"x": [1, 2, 3, 4, 5]}, "outputs": ["sh", "out.sh", "{x}"]})");
  CHECK(t.check(at(2)).gate.value().pass);
  CHECK_HAS(t.check(at(3)).gate.value().reason, "mean relative L1");
  CHECK_HAS(t.check(at(4)).gate.value().reason, "NaN");
  CHECK_HAS(t.check(at(5)).gate.value().reason, "nothing more");
}

TEST_CASE_FIXTURE(commands,
                  "a build that finds the user's earlier one and does nothing is a failure") {
  dir.write("Makefile", "bench:\n\t@echo $(X) > bench\n");
  const std::string patch = R"({"build": ["make", "--silent", "X={x}"]})";
  CHECK(!target(patch).build(at(1)));
  dir.write("bench", "old");
  CHECK_HAS(target(patch).build(at(1)).value().message, "use make -B");
}

TEST_CASE_FIXTURE(commands, "a build may leave its folder as it was") {
  dir.write("build.sh", R"([ $1 = 1 ] || { echo installing; echo $1 > "$2/installed"; })");
  const pleach::detail::command_target t =
      target(R"({"build": ["sh", "build.sh", "{x}", "{spec_dir}"]})");
  CHECK(!t.build(at(1)));
  CHECK(!t.build(at(2)));
  CHECK(dir.read("installed") == "2\n");
}

TEST_CASE_FIXTURE(commands, "a command that outlasts its deadline is cut off, and has not failed") {
  dir.write("bench.sh", R"([ $1 = 2 ] && sleep 100; echo '{"t": 1}')");
  const pleach::detail::command_target t = target(R"({"check": ["sh", "bench.sh", "{x}"]})");
  const sample slow = t.measure(at(2), 0, {0.05});
  CHECK(slow.cut_off);
  CHECK(!slow.failure);
  CHECK(t.check(at(2), {0.05}).cut_off);
  CHECK(!t.measure(at(1), 0, {50}).cut_off);
  CHECK(target(R"({"timeout_s": 0.05})").measure(at(2), 0, {50}).failure.value().timed_out);
}

TEST_CASE_FIXTURE(commands, "runs with neighbouring seeds get different ones, which fit an int") {
  dir.write("bench.sh", R"(echo "{\"t\": $1}")");
  const pleach::detail::command_target t = target(R"({"measure": ["sh", "bench.sh", "{seed}"]})");
  constexpr std::uint64_t seed = 0xfedc'ba98'7654'3210;
  CHECK(t.measure(at(1), seed).figure != t.measure(at(1), seed + 1).figure);
  CHECK(t.measure(at(1), seed).figure < 0x1p31);
}

TEST_CASE_FIXTURE(commands, "what the healthy baseline prints explains no failure") {
  dir.write("bench.sh", R"(echo "error: fp8 is not supported on unit $1, using fp16" >&2
    [ $1 = 2 ] && kill -SEGV $$; echo '{"t": 1}')");
  const auto cause_of = [](const sample& s) {
    return root_cause{}.classify(s.failure.value()).cause;
  };
  REQUIRE(!target("{}").measure(at(1), 0).failure);
  CHECK(cause_of(target("{}").measure(at(2), 0)) == cause::implementation);  // as after a resume
}

TEST_CASE_FIXTURE(commands, "of a file that is added to, only this run's part counts") {
  dir.write("bench.sh", R"(if [ $1 = 1 ]; then echo '{"t": 5}'; else echo gave up; fi >> all)");
  const pleach::detail::command_target t = target(R"({"metric": {"file": "all"}})");
  CHECK(t.measure(at(1), 0).figure == 5);
  CHECK_HAS(t.measure(at(2), 0).failure.value().message, "it gave no JSON object");
}

TEST_CASE_FIXTURE(commands, "a result after megabytes of log is read whole") {
  dir.write("bench.sh", R"(yes log | head -c 3000000; echo '{"t": 5}'; yes log | head -c 3000000)");
  CHECK(target("{}").measure(at(1), 0).figure == 5);
}

TEST_CASE_FIXTURE(commands,
                  "outputs that are all integers must be equal, unless a tolerance is given") {
  dir.write("out.sh", "echo checksum 90000000$1");
  const std::string outputs = R"("outputs": ["sh", "out.sh", "{x}"])";
  CHECK_HAS(target("{" + outputs + "}").check(at(2)).gate.value().reason,
            "'900000002' where the baseline prints '900000001'");
  CHECK(
      target("{" + outputs + R"(, "tolerance": {"absolute": 1}})").check(at(2)).gate.value().pass);
}

TEST_CASE_FIXTURE(commands, "a wrong word, or a small wrong number beside a large one, fails") {
  dir.write("out.sh",
            R"(case $1 in 1) echo n 4000000 sum 0.25 PASS;; 2) echo n 4000000 sum 0.25 FAIL;;
                                    3) echo n 4000000 sum 0.75 PASS;; esac)");
  const pleach::detail::command_target t = target(R"({"outputs": ["sh", "out.sh", "{x}"]})");
  CHECK_HAS(t.check(at(2)).gate.value().reason, "'FAIL' where the baseline prints 'PASS'");
  CHECK_HAS(t.check(at(3)).gate.value().reason, "is 0.75, and should be 0.25");
}
