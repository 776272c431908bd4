#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <pleach/exec/processes/server.hpp>
#include <pleach/spec/detail/command_target.hpp>
#include <pleach/spec/read_spec.hpp>
#include <string>

#include "tests/support/doctest.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/program.hpp"

using namespace pleach;

namespace {

/// A spec whose one parameter is the stand-in server's mode.
struct served {
  test::folder dir;

  static std::string text(const std::string& patch) {
    auto document = detail::json::parse(
        R"({
      "parameters": {"mode": ["lists", "content", "wrong", "dies", "deaf"]},
      "serve": {"command": ["python3", ")" PLEACH_SOURCE_DIR
        R"(/tests/support/stand_in.py", "{port}", "{mode}"], "ready": "/health"},
      "tokens": {"prompts": ["p"]}, "measure": ["echo", "{\"t\": 1}"], "metric": {"name": "t"}})");
    document.merge_patch(detail::json::parse(patch));
    return document.dump();
  }

  [[nodiscard]] pleach::detail::command_target target(const std::string& patch = "{}") const {
    return pleach::detail::command_target::open(
               pleach::detail::parse_spec(text(patch), dir.path()).value(), dir / "run")
        .value();
  }

  static state at(const char* mode) {
    return state({{"", spec::key, {{"mode", "lists"}}}}).with({"", spec::key, {{"mode", mode}}});
  }

  /// The number of starts, once every server has ended.
  [[nodiscard]] std::size_t stopped_servers() const {
    const std::string ids = dir.read("starts");
    const auto each = detail::split(detail::trim(ids), '\n');
    CHECK(test::eventually([&] { return std::all_of(each.begin(), each.end(), test::has_ended); }));
    return each.size();
  }
};

}  // namespace

TEST_CASE_FIXTURE(served,
                  "one start of a server gives its check and a sample, in either shape of answer") {
  const pleach::detail::command_target t = target();
  const check_result same = t.check(at("content"));
  CHECK(same.gate.value().pass);
  CHECK(same.sample.value().figure == 1);
  CHECK(t.check(at("wrong")).gate.value().reason == "prompt 0: token 1 is 'x', and should be 'b'");
  CHECK(stopped_servers() == 3);  // the baseline ran once, for its tokens
}

TEST_CASE_FIXTURE(served, "a server is stopped whatever fails, and one that dies says why") {
  CHECK_HAS(target().measure(at("dies"), 0).failure.value().log, "hipErrorOutOfMemory");
  CHECK(target(R"({"measure": ["false"]})").measure(at("lists"), 0).failure.value().message ==
        "measure: exit status 1");
  CHECK(
      target(R"({"serve": {"timeout_s": 0.1}})").measure(at("deaf"), 0).failure.value().timed_out);
  CHECK(stopped_servers() >= 2);
}

TEST_CASE_FIXTURE(served, "a port that is taken is the machine's fault, and is not measured") {
  const std::uint16_t port = detail::free_port().value();
  const detail::server other(
      {"python3", PLEACH_SOURCE_DIR "/tests/support/stand_in.py", std::to_string(port), "lists"},
      {.dir = dir.path()});
  REQUIRE(test::eventually([&] { return detail::accepts_connections(port); }));
  CHECK(target(fmt::format(R"({{"slots": [{{"port": {}}}]}})", port))
            .measure(at("lists"), 0)
            .failure.value()
            .machine_fault);
}

TEST_CASE_FIXTURE(served, "a server does not outlive a driver that is killed") {
  dir.write("spec.json", text(R"({"measure": ["sh", "-c", "kill -9 $PPID"]})"));
  CHECK(test::run_pleach(dir, {"tune", "spec.json", "--dir", "run"}).status == -SIGKILL);
  CHECK(stopped_servers() == 1);
}

TEST_CASE_FIXTURE(served, "an accuracy score may fall by its tolerance, and no further") {
  dir.write(
      "score.sh",
      R"(case $1 in lists) s=0.8;; content) s=0.79;; *) s=0.7;; esac; echo "{\"task\": {\"acc\": $s}}")");
  const pleach::detail::command_target t = target(
      R"({"serve": null, "tokens": null, "accuracy": {"command": ["sh", "score.sh", "{mode}"], "name": "task.acc", "tolerance": 0.01}})");
  CHECK(t.check(at("content")).gate.value().pass);
  CHECK(t.check(at("wrong")).gate.value().reason == "task.acc is 0.7, and the baseline's 0.8");
}

TEST_CASE("the specs that are shipped are valid") {
  for (const char* name : {"llama-server", "vllm-rocm", "sglang-rocm"}) {
    const auto read =
        read_spec(fmt::format("{}/examples/serving/{}.json", PLEACH_SOURCE_DIR, name));
    CHECK(test::problem(read) == "<no error>");
    CHECK(read->warnings.empty());
  }
}
