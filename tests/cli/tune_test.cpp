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

TEST_CASE_FIXTURE(tuning,
                  "pleach tune ends with credit, and the same command again measures nothing") {
  const auto out = tune().json();
  const auto& credit = out["credit"];
  CHECK(credit["players"].dump() == R"(["tile=16","unroll=2"])");
  CHECK(credit["banzhaf"][0]["value"].get<double>() ==
        doctest::Approx((std::log(19.0 / 11) + std::log(1.8)) / 2));
  CHECK(credit["changes"][1]["still_gives"]["value"].get<double>() == doctest::Approx(1.1));
  CHECK(credit["smallest"] == out["best"]);
  write("bench.sh", "exit 1");
  CHECK(tune().json() == out);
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
