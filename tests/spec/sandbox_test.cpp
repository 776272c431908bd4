#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <pleach/exec/detail/sandbox.hpp>
#include <pleach/spec/read_spec.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

using namespace pleach;

namespace {

bool can_confine() {
  const test::folder dir;
  return static_cast<bool>(detail::sandbox({}, dir.path(), false).check(dir.path()));
}

/// A project in a home folder that also holds a secret.
struct confined_project : test::folder {
  confined_project() { write("home/secret", "key"); }

  [[nodiscard]] test::invocation tune(const std::string& script, const std::string& sandbox,
                                      const std::string& path = std::getenv("PATH")) const {
    write("home/project/bench.sh", script);
    write("home/project/spec.json", R"({"parameters": {"x": [1]}, "sandbox": )" + sandbox +
                                        R"(, "measure": ["sh", "bench.sh", "{dir}", "{x}"]})");
    return test::run_program("env", *this,
                             {"HOME=" + (*this / "home").string(), "PATH=" + path, PLEACH_PROGRAM,
                              "tune", "home/project/spec.json", "--dry-run"});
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
  write("home/bin/make", "");
  const std::string path = (*this / "home/bin").string() + ":/usr/bin:/bin";
  CHECK_HAS(tune("true", "true", path).err, "/usr/bin/make would run in its place");
}

TEST_CASE_FIXTURE(confined_project, "a sandbox that cannot work is refused before anything runs") {
  permissions(write("bin/bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1"),
              std::filesystem::perms::owner_all);
  const auto ran = tune("touch ran", "true", (*this / "bin").string() + ":/bin");
  CHECK(ran.status == 2);
  CHECK_HAS(ran.err, "the sandbox needs bubblewrap");
  CHECK_HAS(ran.err, "no namespaces");
  CHECK(!exists(*this / "home/project/ran"));
}

TEST_CASE("the sandbox's arguments open the network only on request") {
  const auto words = [](bool network) {
    return detail::join(detail::sandbox({}, "/nowhere", network).launcher("/state", "/spec"), " ");
  };
  CHECK(words(false).starts_with("bwrap --unshare-all --die-with-parent --cap-drop ALL --ro-bind"));
  CHECK_HAS(words(false), "--bind /state /state");
  CHECK_HAS(words(true), "--share-net");
}

TEST_CASE("a spec in which a model writes code must say whether to confine it") {
  const test::folder dir;
  dir.write("k.c", "int k;\n");
  const auto read = [&](const std::string& more) {
    return parse_spec(
        R"({"source": {"editable": ["k.c"]}, "check": ["true"], "measure": ["true"])" + more + "}",
        dir.path());
  };
  CHECK_HAS(read("")->warnings.at(0), "runs with your rights");
  CHECK(read(R"(, "sandbox": false)")->warnings.empty());
  CHECK(read(R"(, "sandbox": true)")->warnings.empty());
  CHECK_HAS(test::problem(read(R"(, "sandbox": true, "serve": {"command": ["s", "{port}"]})")),
            "nothing could reach the server");
  CHECK_HAS(test::problem(read(R"(, "sandbox": true, "metric": {"name": "t", "file": "/r"})")),
            "only {dir} can be written");
}
