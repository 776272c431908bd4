// What the program recommends is built clean, and a resume repeats nothing that has lost its
// meaning.
#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

struct promised : test::folder {
  using json = pleach::detail::json;

  json spec =
      json::parse(R"({"parameters": {"x": [10, 5, 20]}, "measure": ["sh", "bench.sh", "{x}"],
                              "metric": {"name": "t", "origin": "modelled"}, "credit": false})");

  promised() { write("bench.sh", R"(echo "{\"t\": $1}")"); }

  [[nodiscard]] test::invocation tune(const char* patch = "{}", const char* dir = "run") const {
    json whole = spec;
    whole.merge_patch(json::parse(patch));
    write("spec.json", whole.dump());
    return test::run_pleach(*this, {"tune", "spec.json", "--dir", dir, "--json"});
  }

  void shell(const std::string& script) const {
    const auto ran = pleach::run_process({"sh", "-c", script}, {.dir = path()});
    REQUIRE_MESSAGE(!ran.failure, ran.err);
  }
};

}  // namespace

TEST_CASE_FIXTURE(promised, "a patch that passes only beside a stale object is not kept") {
  write("src/Makefile",
        "all: t.o answer.o\n%.o: %.in\n\tcat common $< >$@\n");  // no object lists common
  write("src/common", "k=1\n");
  write("src/t.in", R"(echo "{\"t\": $((10 / k))}")");
  write("src/answer.in", "echo $((42 * k))");
  SUBCASE("from another patch") {}
  SUBCASE("from the user's own build") { shell("make -C src"); }
  write("model.sh", R"sh(cat >/dev/null; echo >>"$1/calls"; n=$(wc -l <"$1/calls")
    if [ $n -le 6 ]; then sed -i "s/10/1$n/" t.in; else echo k=2 >common; echo >>t.in; fi; echo try $n)sh");
  const json out =
      tune(R"({"parameters": null, "source": {"folder": "src", "editable": ["t.in", "common"]},
    "model": {"command": ["sh", "{spec_dir}/model.sh", "{spec_dir}"]}, "max_trials": 7, "sandbox": false,
    "agents": {"domains": ["kernel"], "rounds": 8, "at_once": 1},
    "build": ["make", "-s"], "outputs": ["sh", "answer.o"], "measure": ["sh", "t.o"]})")
          .json();
  CHECK(read("calls").size() >= 7);
  CHECK(out["kept"] == 0);
  CHECK(read("run/best.patch").empty());
}

TEST_CASE_FIXTURE(promised, "one program is never timed against itself") {
  const test::folder elsewhere;
  spec["measure"] = {"sh", "-c", "sh bench.sh $(cat out/prog)"};
  SUBCASE("a link to a folder, with a log beside it") {
    std::filesystem::create_directory_symlink(elsewhere.path(), *this / "out");
    const auto ran = tune(R"({"build": ["sh", "-c", "echo {x} | tee log >out/prog"]})");
    CHECK(ran.status == 1);
    CHECK_HAS(ran.err, "it writes through the link 'out'");
  }
  SUBCASE("a script whose make finds nothing to do") {
    write("out/prog", "10");
    write("Makefile", "out/prog:\n\techo $(X) >$@\n");
    const json out = tune(R"({"build": ["sh", "-c", "make X={x}"]})").json();
    CHECK(out["best"].is_null());
    CHECK_HAS(out["note"].get<std::string>(), "{x} cannot reach the program");
  }
  SUBCASE("a script whose make would keep a compiled program") {
    write("Makefile", "prog: main.c\n\t$(CC) -DX=$(X) main.c -o $@\n");
    write("main.c",
          R"(int printf(const char*, ...); int main(void) { printf("{\"t\": %d}\n", X); })");
    shell("make X=10");
    CHECK(tune(R"({"build": ["sh", "-c", "make X={x}"], "measure": ["./prog"]})")
              .json()["best"]["x"] == 5);
  }
}

TEST_CASE_FIXTURE(promised, "a resume is refused once a script or the hardware has changed") {
  SUBCASE("a campaign") {}
  SUBCASE("a table") { spec["shapes"] = json::parse(R"([{"m": 1}])"); }
  write("check", "true");
  spec["check"] = {"sh", "check"};
  spec["knowledge"]["hardware"] = "MI300X";
  REQUIRE(tune().status == 0);
  CHECK_HAS(tune(R"({"knowledge": {"hardware": "H100"}})").err, "knowledge.hardware was");
  write("check", "false");
  CHECK_HAS(tune().err, "'check' has changed");
  write("check", "true");
  CHECK(tune().json()["confirmed"] == true);
}

TEST_CASE_FIXTURE(promised, "files that a run writes do not stop its resume") {
  write("made.sh", "");
  write("log.sh", "");
  write("make.sh", R"(echo "sh bench.sh $1 # $$" >made.sh)");
  spec["measure"] = {"sh", "-c", "sh make.sh {x}; sh made.sh; echo >>log.sh"};
  REQUIRE(tune().status == 0);
  CHECK(tune().json()["best"]["x"] == 5);
}

TEST_CASE_FIXTURE(promised, "a change that no command names is found by the winner's next run") {
  SUBCASE("a campaign") {}
  SUBCASE("a table") { spec["shapes"] = json::parse(R"([{"m": 1}])"); }
  write("bench.sh", R"sh(echo "{\"t\": $(sed -n "s/^$1 //p" times)}")sh");
  write("times", "10 10\n5 5\n20 8\n");
  CHECK(tune().json()["speedup"]["value"].get<double>() == doctest::Approx(2));
  write("times", "10 10\n5 4\n20 8\n");
  CHECK(tune().json()["speedup"]["value"].get<double>() == doctest::Approx(2.5));
  write("times", "10 10\n5 50\n20 8\n");
  const json out = tune().json();
  CHECK(out["speedup"]["value"].get<double>() == doctest::Approx(1.25));
  CHECK(out["confirmed"] == true);
  CHECK(!out["notes"].empty());
}

TEST_CASE_FIXTURE(promised, "a port starts again once its compiler has changed") {
  std::filesystem::copy(PLEACH_SOURCE_DIR "/tests/compatibility/stored/port", path(),
                        std::filesystem::copy_options::recursive);
  json port = json::parse(read("port.json"));
  port["device"]["build"][0] = "my-cc";
  write("port.json", port.dump());
  const auto start = [&](const std::string& compiler) {
    std::filesystem::permissions(write("bin/my-cc", "#!/bin/sh\n" + compiler),
                                 std::filesystem::perms::owner_all);
    const std::string command = "PATH=$PWD/bin:$PATH " PLEACH_PROGRAM " port port.json --dir run";
    return test::run_program("sh", *this, {"-c", command}).err;
  };
  CHECK_HAS(start("cp $1 $2"), "stage 0");
  CHECK(start("cp $1 $2").find("stage 0") == std::string::npos);
  CHECK_HAS(start("cat $1 >$2"), "stage 0");
}

TEST_CASE_FIXTURE(promised, "kills that come sooner than a comparison ends lose no run") {
  std::size_t per_kill = 2;  // the run that was killed, and one of the baseline
  SUBCASE("a campaign") {}
  SUBCASE("a table") { spec["shapes"] = json::parse(R"([{"m": 1}, {"m": 2}])"); }
  SUBCASE("credit") {
    spec["credit"] = true;
    per_kill += 4;  // the campaign's result is checked again first
  }
  write("bench.sh", R"sh(echo >>runs; echo "{\"t\": $1}"
    [ -e kills ] && [ $(($(wc -l <runs) % 7)) = 0 ] && kill -9 $PPID; true)sh");
  const json unbroken = tune("{}", "unbroken").json();
  const std::size_t needed = read("runs").size();
  write("runs", "");
  write("kills", "");
  std::size_t kills = 0;
  test::invocation ran;
  while ((ran = tune()).status != 0 && kills < 60) ++kills;
  CHECK(kills >= 4);
  CHECK(ran.json()["speedup"] == unbroken["speedup"]);
  CHECK(read("runs").size() <= needed + per_kill * kills + 12);
}

TEST_CASE_FIXTURE(promised, "a full disk during a table's builds is the machine's fault") {
  write("full", "");
  const char* const table =
      R"({"shapes": [{"m": 1}], "critic": {"max_attempts": 1}, "build": ["sh", "-c",
    "if [ {x} != 10 -a -e {spec_dir}/full ]; then echo No space left on device; exit 1; fi; touch x"]})";
  CHECK(tune(table).json()["stop"] == "machine_fault");
  std::filesystem::remove(*this / "full");
  CHECK(tune(table).json()["entries"][0]["settings"]["x"] == 5);
}

TEST_CASE_FIXTURE(promised,
                  "a table takes workers and limits, and its header heeds the constraints") {
  write("bench.sh", R"(echo "{\"t\": $((100 / $1)), \"mb\": $1}")");
  const json out =
      tune(R"({"parameters": {"x": [1, 4, 8, 16]}, "shapes": [{"m": 16}, {"m": 32}, {"m": 64}],
    "constraints": ["m % x == 0"], "limits": {"mb": {"max": 8}}, "slots": [{}, {}]})")
          .json();
  for (const json& entry : out["entries"]) CHECK(entry["settings"]["x"] == 8);
  CHECK_HAS(read("run/runs.jsonl"), "slot 1");
  write("use.cpp", R"(#include "run/dispatch.hpp"
    int main() { return tuned::k_kernel_nearest(24).k_x != 8 || tuned::k_kernel_nearest(20).k_x != 1; })");
  shell("c++ -std=c++17 -Wall -Wextra -Werror use.cpp -o use && ./use");
}

TEST_CASE_FIXTURE(promised, "all notes are kept, and every export carries them") {
  // The two fastest states slow down for good once they have passed their tests.
  write(
      "bench.sh",
      R"sh(t=$1; [ $1 -lt 7 ] && grep -qs "kind.:.confirm.,.node.*kept.*candidate.:$1.0" run/journal.jsonl &&
    grep -qs stopped run/journal.jsonl && t=50; echo "{\"t\": $t}")sh");
  const json out = tune(R"({"parameters": {"x": [10, 5, 6, 8]}})").json();
  CHECK(out["best"]["x"] == 8);
  REQUIRE(out["notes"].size() == 2);
  CHECK(out["note"] ==
        out["notes"][0].get<std::string>() + "; " + out["notes"][1].get<std::string>());
  for (const char* file : {"run/best.json", "run/best.sh", "run/best.hpp"}) {
    for (const json& note : out["notes"]) CHECK_HAS(read(file), note.get<std::string>());
    CHECK_HAS(read(file), "confirmed");
  }
}
