#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <pleach/exec/sandbox/sandbox.hpp>
#include <pleach/skill/pipeline.hpp>
#include <pleach/spec/read_spec.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

using namespace pleach;

namespace {

bool can_confine() {
  const test::folder dir;
  return static_cast<bool>(detail::sandbox({}, {}, dir.path()).check(dir.path()));
}

/// A project in a home folder that also holds a secret.
struct confined_project : test::folder {
  confined_project() { write("home/secret", "key"); }

  [[nodiscard]] test::invocation tune(const std::string& script, const std::string& sandbox,
                                      const std::string& path = std::getenv("PATH")) const {
    write("home/project/bench.sh", script);
    write("home/project/spec.json", R"({"parameters": {"x": [1]}, "sandbox": )" + sandbox +
                                        R"(, "measure": ["sh", "bench.sh", "{dir}", "{x}"]})");
    return test::run_program(
        "env", *this,
        {"HOME=" + (*this / "home").string(), "PATH=" + path, "OMP_NUM_THREADS=3", "ASKED_FOR=yes",
         "OTHER=no", PLEACH_PROGRAM, "tune", "home/project/spec.json", "--dry-run"});
  }
};

}  // namespace

TEST_CASE_FIXTURE(confined_project,
                  "a confined command writes only its own folder, and has no home and no network" *
                      doctest::skip(!can_confine())) {
  const auto ran = tune(R"(set -ex
    touch "$1/mine" "$TMPDIR/scratch"
    if touch beside_the_spec; then exit 1; fi
    test ! -e "$HOME/secret"
    touch "$HOME/thrown_away"
    test $(grep -c : /proc/net/dev) = 1)",
                        "true");
  CHECK_MESSAGE(ran.status == 0, ran.err);
  CHECK(!exists(*this / "home/thrown_away"));
  CHECK(tune(R"(test -e "$HOME/secret")", "true").status == 1);
  CHECK(tune(R"(test -e "$HOME/secret")", R"({"read": ["../secret"]})").status == 0);
}

TEST_CASE_FIXTURE(confined_project,
                  "what the sandbox keeps from a command is put down to the sandbox" *
                      doctest::skip(!can_confine())) {
  CHECK_HAS(tune("touch log", "true").err, "the sandbox lets only {dir} be written");
  CHECK_HAS(tune("cat ../secret", "true").err, "see sandbox.read");
}

TEST_CASE_FIXTURE(confined_project, "a sandbox that cannot work is refused before anything runs") {
  permissions(write("bin/bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1"),
              std::filesystem::perms::owner_all);
  const auto ran = tune("touch ran", "true", (*this / "bin").string() + ":/bin");
  CHECK(ran.status == 2);
  CHECK_HAS(ran.err, "the sandbox needs bubblewrap");
  CHECK_HAS(ran.err, "no namespaces");
  for (const char* remedy : {"AppArmor", "Docker", R"("sandbox": false)"})
    CHECK_HAS(ran.err, remedy);
  CHECK(!exists(*this / "home/project/ran"));
}

TEST_CASE_FIXTURE(confined_project,
                  "a toolchain on the PATH and a link that is listed can be read" *
                      doctest::skip(!can_confine())) {
  // As a virtual environment's Python leads into another installation.
  permissions(
      write("home/versions/3/bin/tool", R"(cat "${0%/*}/../pyvenv.cfg" ~/versions/3/lib/part)"),
      std::filesystem::perms::owner_all);
  write("home/versions/3/lib/part", "");
  write("home/venv/pyvenv.cfg", "");
  write("home/venv/notes", "");
  create_directory(*this / "home/venv/bin");
  create_symlink(*this / "home/versions/3/bin/tool", *this / "home/venv/bin/tool");
  const auto ran = tune("set -e; tool; test ! -e ~/venv/notes; test ! -e ~/secret", "true",
                        (*this / "home/venv/bin").string() + ":/usr/bin:/bin");
  CHECK_MESSAGE(ran.status == 0, ran.err);

  write("disk/models/weights", "");
  create_directory_symlink(*this / "disk/models", *this / "home/models");
  CHECK(tune("cat ~/models/weights", "true").status == 1);
  CHECK(tune("cat ~/models/weights", R"({"read": ["../models"]})").status == 0);
}

TEST_CASE_FIXTURE(confined_project, "confined code gets the variables that it needs or is given" *
                                        doctest::skip(!can_confine())) {
  write("home/project/.env", "COLOUR=red\n");
  const auto ran = tune(R"(set -ex
    test "$OMP_NUM_THREADS" = 3; test "$ASKED_FOR" = yes; test -z "$OTHER"
    if grep -q OTHER= /proc/*/environ; then exit 1; fi
    test ! -s .env)",
                        R"({"env": ["ASKED_FOR"]})");
  CHECK_MESSAGE(ran.status == 0, ran.err);
  CHECK(tune("grep red .env", R"({"read": [".env"]})").status == 0);
}

TEST_CASE_FIXTURE(confined_project,
                  "a confined server has a loopback of its own, with its clients" *
                      doctest::skip(!can_confine())) {
  write("project/client.py", R"(import sys, urllib.request
urllib.request.urlopen(f"http://127.0.0.1:{sys.argv[1]}/")
assert open("/proc/net/dev").read().count(":") == 1)");
  for (const char* ready : {"", R"(, "ready": "/")"}) {
    write("project/spec.json", fmt::format(R"({{"parameters": {{"x": [1]}}, "sandbox": true,
      "serve": {{"command": ["python3", "-m", "http.server", "--bind", "127.0.0.1", "{{port}}"],
                 "warmup": 0, "timeout_s": 60{}}},
      "measure": ["python3", "client.py", "{{port}}", "{{x}}"]}})",
                                           ready));
    const auto ran = test::run_pleach(*this, {"tune", "project/spec.json", "--dry-run"});
    CHECK_MESSAGE(ran.status == 0, ran.err);
  }
}

TEST_CASE("code that a model writes is confined, unless the spec says otherwise") {
  const test::folder dir;
  dir.write("k.c", "int k;\n");
  const auto read = [&](const std::string& more) {
    return pleach::detail::parse_spec(
        R"({"source": {"editable": ["k.c"]}, "check": ["true"], "measure": ["true"])" + more + "}",
        dir.path());
  };
  CHECK(read("")->commands.sandbox);
  CHECK(!read(R"(, "sandbox": false)")->commands.sandbox);
  CHECK_HAS(test::problem(read(R"(, "metric": {"name": "t", "file": "/r"})")),
            R"(only {dir} be written, so put '/r' there, or write "sandbox": false)");
}

TEST_CASE("a pipeline confines its stages' commands once a model has had a hand in the code" *
          doctest::skip(!can_confine())) {
  const test::folder dir;
  const std::string secret = dir.write("secret", "key");
  bool saw_secret = false;
  const std::vector<stage> stages{
      {.name = "run",
       .run =
           [&](const stage_input& in) {
             saw_secret = !run_process({"sh", "-c", "cat " + secret}, {.dir = dir / "run"}).failure;
             return stage_evidence{
                 .pass = in.files.at("k") == "right\n", .symptom = "wrong", .figures = {{"t", 1}}};
           },
       .always = true}};
  pipeline_options options{.workspace = {{"k", "wrong\n"}}};
  REQUIRE(run_pipeline(stages, dir / "run", options));
  CHECK(saw_secret);

  options.specialist = [](const prompt& /*asked*/) {
    return reply{.text = "k\n```\nright\n```\n"};
  };
  CHECK(run_pipeline(stages, dir / "run", options)->passed());
  CHECK(!saw_secret);
  options.specialist = {};
  CHECK(run_pipeline(stages, dir / "run", options)->passed());
  CHECK(!saw_secret);

  options.loads_code = true;
  CHECK_HAS(test::problem(run_pipeline(stages, dir / "run", options)), "no sandbox can confine it");
  options.sandbox.on = false;
  CHECK(run_pipeline(stages, dir / "run", options)->passed());
  CHECK(saw_secret);
}
