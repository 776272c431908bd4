#include <algorithm>
#include <csignal>
#include <pleach/spec/detail/command_target.hpp>
#include <pleach/spec/read_spec.hpp>
#include <string>

#include "tests/support/doctest.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/program.hpp"

using namespace pleach;

namespace {

struct with_worker {
  test::folder dir;

  static std::string text(const std::string& patch) {
    auto document = detail::json::parse(
        R"({"parameters": {"tile": [1, 2, 4, 8], "mode": ["works", "dies", "hangs", "quits", "refuses"]},
            "worker": {"command": ["python3", "-S", ")" PLEACH_SOURCE_DIR
        R"(/tests/support/worker.py"]}, "metric": {"name": "ms", "origin": "modelled"}})");
    document.merge_patch(detail::json::parse(patch));
    return document.dump();
  }

  [[nodiscard]] pleach::detail::command_target target(const std::string& patch = "{}") const {
    return pleach::detail::command_target::open(
               pleach::detail::parse_spec(text(patch), dir.path()).value(), dir / "run")
        .value();
  }

  static state at(int tile, const char* mode = "works") {
    return state({{"", spec::key, {{"tile", 1}, {"mode", "works"}}}})
        .with({"", spec::key, {{"tile", tile}, {"mode", mode}}});
  }

  [[nodiscard]] std::size_t starts() const {
    return static_cast<std::size_t>(std::ranges::count(dir.read("starts"), '\n'));
  }

  [[nodiscard]] bool all_have_ended() const {
    const std::string ids = dir.read("starts");
    const auto each = detail::split(detail::trim(ids), '\n');
    return test::eventually([&] { return std::all_of(each.begin(), each.end(), test::has_ended); });
  }
};

}  // namespace

TEST_CASE_FIXTURE(with_worker,
                  "one worker answers for every configuration, and ends with its target") {
  {
    const pleach::detail::command_target t = target();
    CHECK(t.measure(at(1), 0).figure == 8);
    CHECK(t.measure(at(4), 0).figure == 2);
    CHECK(t.measure(at(2), 0).start_s == 0);
    CHECK(starts() == 1);
  }
  CHECK(all_have_ended());
}

TEST_CASE_FIXTURE(with_worker, "a worker starts again for a parameter that needs it") {
  for (const char* patch :
       {R"({"worker": {"restart": ["tile"]}})", R"({"env": {"TILE": "{tile}"}})"}) {
    dir.write("starts", "");
    const pleach::detail::command_target t = target(patch);
    for (const int tile : {1, 1, 2, 2, 1}) CHECK(t.measure(at(tile), 0).figure == 8 / tile);
    CHECK(starts() == 3);
  }
}

TEST_CASE_FIXTURE(with_worker, "a worker that fails costs one run, and says why") {
  const pleach::detail::command_target t = target();
  const failure died = t.measure(at(2, "dies"), 0).failure.value();
  CHECK(died.signal == SIGABRT);
  CHECK(died.log.find("about to die") != std::string::npos);
  CHECK(t.measure(at(2, "quits"), 0).failure.value().message ==
        "worker: it ended with exit status 0, and gave no answer");
  CHECK(t.measure(at(2, "refuses"), 0).failure.value().message.find("no such kernel") !=
        std::string::npos);
  CHECK(t.measure(at(2), 0).figure == 4);
  CHECK(t.measure(at(2, "hangs"), 0, {.seconds = 0.05}).cut_off);
  CHECK(t.measure(at(8), 0).figure == 1);
  CHECK(starts() == 5);
  CHECK(target(R"({"timeout_s": 0.05})").measure(at(2, "hangs"), 0).failure.value().timed_out);
}

TEST_CASE_FIXTURE(with_worker, "an untidy answer is read, and a doubtful one is refused") {
  const pleach::detail::command_target t = target();
  CHECK(t.measure(at(2, "sloppy"), 0).figure == 4);
  CHECK_HAS(t.measure(at(2, "twice"), 0).failure.value().message, "it answered twice");
  CHECK_FALSE(t.measure(at(2, "python"), 0).failure.value().timed_out);
}

TEST_CASE_FIXTURE(with_worker, "one run gives the time and the accuracy") {
  const pleach::detail::command_target t =
      target(R"({"accuracy": {"name": "cosine", "tolerance": 0.004}})");
  const check_result near = t.check(at(2));
  CHECK(near.gate.value().used.value() == doctest::Approx(0.25));
  CHECK(near.sample.value().figure == 4);
  CHECK(t.check(at(8)).gate.value().reason == "cosine is 0.992, and the baseline's 0.999");
}

TEST_CASE_FIXTURE(with_worker,
                  "the answer passes the held-out score, and is measured on fresh starts") {
  dir.write("held_out.sh", R"(echo "{\"cosine\": $((1000 - 2 * $1))e-3}")");
  dir.write("spec.json", text(R"({"parameters": {"mode": null}, "credit": false,
    "measurement": {"final_pairs": 2},
    "accuracy": {"name": "cosine", "tolerance": 0.004, "held_out": ["sh", "held_out.sh", "{tile}"]}})"));
  const auto ran = test::run_pleach(dir, {"tune", "spec.json", "--dir", "run", "--json"});
  CHECK(ran.json()["best"]["tile"] == 2);
  CHECK(ran.json()["speedup"]["value"].get<double>() == doctest::Approx(2));
  CHECK(starts() == 6);  // for the search, the warm-up, each pair, and the trailing runs
  CHECK(all_have_ended());
}

TEST_CASE_FIXTURE(with_worker, "a worker's spec is checked") {
  const auto problem = [&](const char* patch) {
    return test::problem(pleach::detail::parse_spec(text(patch), dir.path()));
  };
  CHECK(problem(R"({"measure": ["true"]})") ==
        "worker: it takes the place of 'measure' and 'serve'");
  CHECK(problem(R"({"worker": {"restart": ["tiles"]}})") ==
        "worker.restart: 'tiles' is no parameter");
  CHECK(problem(R"({"metric": {"file": "out"}})") ==
        "metric.file: a worker answers on standard output");
  CHECK(pleach::detail::parse_spec(text("{}"), dir.path()).value().warnings.empty());
}
