#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

/// The figure is |tile - 16| + |unroll - 2| + 10, less 5 where the check fails; tile 32 with unroll
/// 2 crashes.
struct tuning : test::folder {
  tuning() {
    write("bench.sh", R"sh(a=$(($1 - 16)); b=$(($UNROLL - 2))
      [ "$1 $UNROLL" = "32 2" ] && kill -ABRT $$
      [ "$1 $UNROLL" = "8 4" ] && { echo '{"time_ms": 5}'; exit; }
      echo "{\"time_ms\": $((${a#-} + ${b#-} + 10))}")sh");
    write_spec("{}");
  }

  void write_spec(const std::string& patch) const {
    auto document = pleach::detail::json::parse(R"({
      "parameters": {"tile": [8, 16, 32], "unroll": [1, 2, 4]}, "baseline": {"tile": 8, "unroll": 1},
      "constraints": ["tile * unroll <= 64"], "env": {"UNROLL": "{unroll}"},
      "check": ["test", "{tile} {unroll}", "!=", "8 4"], "measure": ["sh", "bench.sh", "{tile}"],
      "metric": {"name": "time_ms", "goal": "min", "origin": "modelled"}, "seed": 1})");
    document.merge_patch(pleach::detail::json::parse(patch));
    write("spec.json", document.dump());
  }

  [[nodiscard]] test::invocation tune() const {
    return test::run_pleach(*this, {"tune", "spec.json", "--dir", "run", "--json"});
  }
};

}  // namespace

TEST_CASE_FIXTURE(tuning, "pleach tune finds the best correct configuration") {
  const auto ran = tune();
  REQUIRE_MESSAGE(ran.status == 0, ran.err);
  const auto out = ran.json();
  CHECK(out["best"].dump() == R"({"tile":16,"unroll":2})");
  CHECK(out["speedup"]["low"].get<double>() == doctest::Approx(1.9));
  CHECK(out["kept"].get<int>() + out["reverted"].get<int>() == 6);
  CHECK(out["crashed"] == 1);
  CHECK(out["stop"] == "exhausted");
  CHECK(out["checked"] == true);
  CHECK_HAS(ran.err, "inaccurate");
}

TEST_CASE_FIXTURE(tuning, "pleach tune says when correctness was not checked") {
  write_spec(R"({"check": null, "max_trials": 3})");
  CHECK_HAS(test::run_pleach(*this, {"tune", "spec.json", "--dir", "run"}).out,
            "correctness was not checked");
}

TEST_CASE_FIXTURE(tuning, "pleach tune exits 1 with no best when the baseline fails") {
  write_spec(R"({"measure": ["./missing", "{tile}"]})");
  const auto ran = tune();
  CHECK(ran.status == 1);
  CHECK(ran.json()["best"].is_null());
  CHECK_HAS(ran.err, "cannot start './missing'");
}

TEST_CASE_FIXTURE(tuning, "bad input and bad usage exit 2 before anything runs") {
  write_spec(R"({"constraints": ["tile <"]})");
  const auto ran = tune();
  CHECK(ran.status == 2);
  CHECK(ran.out.empty());
  CHECK_HAS(ran.err, "spec.json: constraints[0]");
  CHECK(!std::filesystem::exists(*this / "run"));
  CHECK(test::run_pleach(*this, {"tune", "spec.json"}).status == 2);
  CHECK(test::run_pleach(*this, {}).status == 2);
}

TEST_CASE_FIXTURE(
    tuning, "pleach tune ends with credit, and the same command again only checks its result") {
  const auto out = tune().json();
  const auto& credit = out["credit"];
  CHECK(credit["players"].dump() == R"(["tile=16","unroll=2"])");
  CHECK(credit["banzhaf"][0]["value"].get<double>() ==
        doctest::Approx((std::log(19.0 / 11) + std::log(1.8)) / 2));
  CHECK(credit["changes"][1]["still_gives"]["value"].get<double>() == doctest::Approx(1.1));
  CHECK(credit["smallest"] == out["best"]);
  auto again = tune().json();
  CHECK(again["runs"] == out["runs"].get<int>() + 4);
  again["runs"] = out["runs"];
  CHECK(again == out);
  write_spec(R"({"credit": false})");
  CHECK(tune().json()["credit"].is_null());
}

TEST_CASE_FIXTURE(tuning, "pleach tune tries a start first, even one that spans groups") {
  SUBCASE("one tuner") { write_spec(R"({"start": [{"tile": 16, "unroll": 2}], "max_trials": 1})"); }
  SUBCASE("two") {
    write_spec(R"({"start": [{"tile": 16, "unroll": 2}], "max_trials": 1,
                   "groups": {"tiling": {"parameters": ["tile"]}}})");
  }
  const auto out = tune().json();
  CHECK(out["best"].dump() == R"({"tile":16,"unroll":2})");
  CHECK(out["credit"]["players"].size() == 2);
}

TEST_CASE_FIXTURE(tuning, "a run whose folder is removed is an error that prints the best state") {
  write("bench.sh", R"sh([ "$1" = 32 ] && rm -rf run; echo "{\"time_ms\": $((64 / $1))}")sh");
  write_spec(R"({"parameters": {"unroll": [1]}, "start": [{"tile": 16}]})");
  const auto ran = tune();
  CHECK(ran.status == 2);
  CHECK_HAS(ran.err, "the best so far");
  CHECK_HAS(ran.err, "the run's folder is gone");
}

TEST_CASE_FIXTURE(tuning, "best.sh sets a variable whose name no shell takes") {
  write("bench.py", R"(import os; print('{"time_ms": %d}' % (64 // int(os.environ["my.tile"]))))");
  write_spec(R"({"parameters": {"tile": [8, 16], "unroll": [1]}, "check": null, "credit": false,
    "measurement": {"warmup": 0, "final_pairs": 2},
    "env": {"my.tile": "{tile}"}, "measure": ["python3", "-S", "bench.py"]})");
  REQUIRE(tune().status == 0);
  const auto sourced = test::run_program("sh", *this, {"-c", ". run/best.sh && pleach_run"});
  CHECK(sourced.out == "{\"time_ms\": 4}\n");
}

TEST_CASE_FIXTURE(tuning, "an integer of any length reaches the command with all its digits") {
  write("bench.sh", R"(echo "$1" >> seen; echo '{"time_ms": 1}')");
  write("spec.json", R"({"measure": ["sh", "bench.sh", "{mask}"], "metric": {"name": "time_ms"},
    "parameters": {"mask": [9007199254740992, 9007199254740993, 18446744073709551615,
                            340282366920938463463374607431768211455]}})");
  REQUIRE(tune().status == 0);
  for (const char* digits : {"9007199254740992\n", "9007199254740993\n", "18446744073709551615\n",
                             "340282366920938463463374607431768211455\n"})
    CHECK_HAS(read("seen"), digits);
}

TEST_CASE_FIXTURE(tuning, "a veto of the only gain is told, with the option that lifts it") {
  // The candidate's wall time must show no gain, however busy the machine is.
  write("bench.sh",
        R"sh([ $1 = 8 ] || sleep 0.02; echo "{\"time_ms\": $(($1 == 8 ? 300 : 1))}")sh");
  const std::string spec = R"("parameters": {"tile": [8, 16], "unroll": [1]},
    "metric": {"origin": "measured"}, "credit": false)";
  write_spec("{" + spec + "}");
  const std::string note = tune().json()["note"];
  CHECK_HAS(note, "the critic vetoed trial 1: 300x is implausibly large");
  CHECK_HAS(note, "raise max_speedup");
  std::filesystem::remove_all(*this / "run");
  write_spec("{" + spec + R"(, "measurement": {"max_speedup": 1000}})");
  CHECK(tune().json()["best"]["tile"] == 16);
}

TEST_CASE_FIXTURE(tuning, "a slot in which the baseline fails is named, and the search goes on") {
  write("bench.sh", "[ $GPU = 0 ] && { echo no such device >&2; exit 1; }\n" + read("bench.sh"));
  write_spec(R"({"slots": [{"env": {"GPU": "0"}}, {"env": {"GPU": "1"}}]})");
  const auto out = tune().json();
  CHECK(out["best"].dump() == R"({"tile":16,"unroll":2})");
  CHECK(out["crashed"] == 1);
  CHECK_HAS(out["set_aside"].value("slot 0", ""), "no such device");
}

TEST_CASE_FIXTURE(tuning, "the best program of a trajectory is the campaign's own") {
  write("bench.sh", R"sh(echo "{\"time_ms\": $((64 / $1)), \"mb\": $1}")sh");
  write_spec(R"({"parameters": {"unroll": [1]}, "limits": {"mb": {"max": 20}}})");
  REQUIRE(tune().json()["best"]["tile"] == 16);
  CHECK(test::run_pleach(*this, {"trajectory", "run", "--json"}).json()["best"]["score"] == 2);
}

TEST_CASE_FIXTURE(tuning, "pleach tune exits 1 if the machine never lets the baseline run") {
  write("bench.sh", "echo No space left on device >&2; exit 1");
  write_spec(R"({"critic": {"max_attempts": 1}})");
  const auto ran = tune();
  CHECK(ran.json()["stop"] == "machine_fault");
  CHECK(ran.status == 1);
}

TEST_CASE_FIXTURE(tuning, "groups learn from a run's parts, in a field or in a profiler's file") {
  write("bench.sh", R"sh(a=$((64 / $1)); b=$((8 / $UNROLL))
      echo "{\"traceEvents\": [
        {\"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"flash_attn\", \"ts\": 0, \"dur\": $a},
        {\"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"gemm\", \"ts\": 99, \"dur\": $b}]}" > trace.json
      echo "{\"time_ms\": $((a + b)), \"kernels\": {\"flash_attn\": $a, \"gemm\": $b}}")sh");
  const auto with_parts = [&](const std::string& parts) {
    std::filesystem::remove_all(*this / "run");
    write_spec(R"({"check": null, "constraints": null, "metric": {"parts": )" + parts + R"(},
      "groups": {"a": {"parameters": ["tile"], "bottlenecks": ["attn"]},
                 "b": {"parameters": ["unroll"], "bottlenecks": ["gemm"]}}})");
    return tune();
  };
  for (const char* parts : {R"("kernels")", R"({"file": "trace.json"})"}) {
    const auto ran = with_parts(parts);
    REQUIRE_MESSAGE(ran.status == 0, ran.err);
    CHECK(ran.json()["best"].dump() == R"({"tile":32,"unroll":4})");
    CHECK_HAS(read("run/journal.jsonl"), R"("joint":)");
    CHECK(ran.err.find("steer nothing") == std::string::npos);
  }
  CHECK_HAS(with_parts(R"("absent")").err, "'absent' is missing");
  CHECK_HAS(with_parts(R"("time_ms")").err, "expected an object of names and times");
  CHECK_HAS(with_parts(R"({"file": "other.json"})").err, "it wrote no result to 'other.json'");
  CHECK(with_parts("3").status == 2);

  write_spec(R"({"check": null, "constraints": null,
    "groups": {"a": {"parameters": ["tile"], "bottlenecks": ["attn"]}}})");
  const auto unprofiled = test::run_pleach(*this, {"tune", "spec.json", "--dry-run", "--json"});
  CHECK_HAS(unprofiled.err + unprofiled.out, "steer nothing");
  CHECK(unprofiled.json()["shares"].empty());
}
