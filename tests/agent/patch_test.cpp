#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <pleach/agent/edits/write_changes.hpp>
#include <pleach/agent/source_tree.hpp>
#include <pleach/core/random.hpp>
#include <pleach/exec/process.hpp>
#include <string>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"

using namespace pleach;

namespace {

source_files two_files() {
  return {{"a.c", "one\n  two\nthree\none\n"}, {"src/b.c", "x\r\ny\r\n"}};
}

std::string patched(const std::string& text, const std::string& path = "a.c") {
  const auto files = pleach::detail::apply_patch(
      two_files(), text, [](const std::string& p) { return p.ends_with(".h"); });
  return files ? files->at(path) : files.error().message;
}

std::string block(const std::string& path, const std::string& from, const std::string& to) {
  return fmt::format("{}\n<<<<<<< SEARCH\n{}=======\n{}>>>>>>> REPLACE\n", path, from, to);
}

}  // namespace

TEST_CASE("each form of patch applies, with prose around it and whatever its line numbers") {
  const std::string wanted = "one\n2\nthree\none\n";
  CHECK(patched("Do this.\n```diff\n--- a/a.c\n+++ b/a.c\n@@ -40,9 +1 @@\n one\n-  two\n+2\n```\n- "
                "and a note\n") == wanted);
  CHECK(patched("Do this.\n" + block("**a.c**\n```c", "  two\n", "2\n") + "```") == wanted);
  CHECK(patched("It was\n```\nslow\n```\n`a.c`:\n```c\n" + wanted + "```\n") == wanted);
  CHECK(patched(block("src/b.c", "y\n", "z\n"), "src/b.c") == "x\r\nz\r\n");
  CHECK(patched(block("new.h", "", "h\n"), "new.h") == "h\n");
}

TEST_CASE("a patch that does not apply exactly says why") {
  CHECK(patched(block("a.c", " two\n", "2\n")) ==
        "a.c: the text that begins 'two' differs in white space from line 2");
  CHECK_HAS(patched(block("a.c", "one\n", "1\n")), "more than once");
  CHECK_HAS(patched(block("a.c", "four\n", "4\n")), "is not there");
  CHECK(patched(block("a.c", "three\n", "three\n")) == "it changes nothing");
  CHECK_HAS(patched("a.c\n```\ncut"), "no closing");
  CHECK_HAS(patched("I would use SIMD."), "holds no diff");
  for (const char* path : {"../x.h", "/tmp/x.h", ".git/x.h", "src//x.h", "bench.sh"})
    CHECK_HAS(patched(block(path, "", "x\n")), "not among the files");
}

TEST_CASE("any diff that is written applies again, here, by git and by patch") {
  const test::folder dir;
  random_source random(1);
  const auto text = [&] {
    std::string out = "x";
    for (auto n = random.below(30); n > 0; --n)
      out += std::array{"a\n", "b\n", "\n", "-- c\n", "++ d\n", "```\n", "e\r\n"}[random.below(7)];
    return out + (random.chance(0.3) ? "end" : "");
  };
  for (int i = 0; i < 150; ++i) {
    const source_files before{{"f g", text()}, {"gone", text()}},
        after{{"f g", text()}, {"new", text()}};
    const std::string diff = pleach::detail::unified_diff(before, after);
    REQUIRE(pleach::detail::apply_patch(before, diff, [](const std::string& /*any*/) {
              return true;
            }).value() == after);
    if (i >= 10) continue;
    for (const std::vector<std::string>& command :
         {std::vector<std::string>{"git", "apply", "--whitespace=nowarn"},
          {"patch", "-p1", "--binary"}}) {
      detail::write_changes(dir.path(), after, before).value();
      CHECK(!run_process(command, {.dir = dir.path(), .input = diff}).failure);
      CHECK(dir.read("f g") == after.at("f g"));
    }
  }
}

TEST_CASE("a diff spells out its ranges, takes any bytes, and is never cut") {
  using namespace std::string_literals;
  CHECK(pleach::detail::unified_diff({{"f", "a\0\n"s}, {"same", "x"}},
                                     {{"f", "\xff"}, {"same", "x"}, {"empty", ""}}) ==
        "--- a/f\n+++ b/f\n@@ -1,1 +1,1 @@\n-a\0\n+\xff\n\\ No newline at end of file\n"s);
  const std::string line = std::string(3U << 20U, 'x') + "\n";
  CHECK(pleach::detail::unified_diff({}, {{"f", line}}) ==
        "--- /dev/null\n+++ b/f\n@@ -0,0 +1,1 @@\n+" + line);
}

TEST_CASE("without a diff that works, writing one names the cause, and patches still apply") {
  const test::folder dir;
  const std::string path = std::getenv("PATH");
  const auto complaint = []() -> std::string {
    try {
      return pleach::detail::unified_diff({}, two_files());
    } catch (const std::logic_error& thrown) {
      return thrown.what();
    }
  };
  ::setenv("PATH", dir.path().c_str(), 1);
  CHECK_HAS(complaint(), "cannot start 'diff'");
  CHECK(pleach::detail::unified_diff(two_files(), two_files()).empty());
  CHECK(patched(block("new.h", "", "h\n"), "new.h") == "h\n");
  permissions(dir.write("diff", "#!/bin/sh\necho no memory >&2; exit 2"),
              std::filesystem::perms::owner_all);
  CHECK_HAS(complaint(), "exit status 2: no memory");
  dir.write("diff", "#!/bin/sh\nexit 1");
  CHECK_HAS(complaint(), "it printed no unified diff");
  ::setenv("PATH", path.c_str(), 1);
}

TEST_CASE("protected files, hidden ones and links are not editable") {
  const test::folder dir;
  for (const char* name : {"a.c", "bench/b.c", ".git/c.c", "other/d.txt"}) dir.write(name, "x\n");
  create_symlink(dir / "a.c", dir / "link.c");
  create_directory_symlink(dir / "other", dir / "out");
  const source_tree sources = source_tree::read(dir.path(), {"*.c"}, {"bench/"}).value();
  CHECK(sources.original() == source_files{{"a.c", "x\n"}});
  CHECK(sources.may_create()("new/e.c"));
  CHECK(!sources.may_create()("out/e.c"));
}
