#include <pleach/critic/root_cause.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/exec/processes/bounded_log.hpp>
#include <pleach/exec/system_probe.hpp>
#include <pleach/io/text/file.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/processes.hpp"

using namespace pleach;

namespace {

pleach::detail::process_result shell(const std::string& script,
                                     const pleach::detail::process_options& options = {}) {
  return run_process({"sh", "-c", script}, options);
}

}  // namespace

TEST_CASE("a process gives its streams, and its exit status or signal") {
  const pleach::detail::process_result ok = shell("echo out; echo err >&2; cat");
  CHECK(!ok.failure);
  CHECK(ok.out == "out\n");
  CHECK(ok.err == "err\n");
  CHECK(shell("echo why >&2; exit 3").failure.value().exit_status == 3);
  CHECK(shell("echo why >&2; exit 3").failure.value().log == "why\n");
  CHECK(shell("kill -ABRT $$").failure.value().signal == SIGABRT);
  CHECK_HAS(run_process({"no-such-program"}).failure.value().message,
            "cannot start 'no-such-program': No such file");
}

TEST_CASE("a PATH meant for the child finds the program") {
  const test::folder dir;
  std::filesystem::permissions(dir.write("bin/hello", "#!/bin/sh\necho hi"),
                               std::filesystem::perms::owner_all);
  CHECK(run_process({"hello"}, {.env = {{"PATH", (dir / "bin").string()}}}).out == "hi\n");
}

TEST_CASE(
    "a child that ignores SIGTERM is gone at the deadline, with the grandchildren that hold its "
    "pipes") {
  const test::folder dir;
  const std::string script =
      "trap '' TERM; sleep 600 & echo $!; setsid sleep 600 & echo $!; echo $$; : > ready; wait";
  pleach::detail::process_options options{.dir = dir.path(), .timeout_s = 0.05, .grace_s = 0.05};
  // The deadline is first looked at once the family is complete, however slow the machine is.
  options.cancelled = [&] {
    return !test::eventually([&] { return std::filesystem::exists(dir / "ready"); });
  };
  const pleach::detail::process_result ran = shell(script, options);
  CHECK(ran.failure.value().timed_out);
  const auto pids = detail::split(detail::trim(ran.out), '\n');
  REQUIRE(pids.size() == 3);
  for (const std::string_view pid : pids)
    CHECK(test::eventually([&] { return test::has_ended(pid); }));
  CHECK(shell("echo next").out == "next\n");
}

TEST_CASE("a child that exits does not leave its server behind, nor wait for it") {
  const pleach::detail::process_result ran = shell("sleep 600 & echo $!");
  CHECK(!ran.failure);
  CHECK(test::eventually([&] { return test::has_ended(ran.out); }));
}

TEST_CASE("a child that prints without end leaves the head and the tail of its log") {
  const pleach::detail::process_result endless =
      shell("echo first; exec yes", {.timeout_s = 0.2, .log_bytes = 1000});
  CHECK(endless.failure.value().timed_out);
  CHECK(endless.out.size() < 1100);
  const pleach::detail::process_result long_one =
      shell("echo first; yes | head -c 30000000; echo last", {.log_bytes = 1000});
  CHECK(long_one.out.starts_with("first\n"));
  CHECK(long_one.out.ends_with("last\n"));
  CHECK_HAS(long_one.out, "[29999011 bytes left out]");
}

TEST_CASE("a log is cut between characters, wherever its limit falls") {
  std::string text;
  for (int i = 0; i < 40; ++i) text += "\u00e9\u2192\U0001f680";
  for (std::size_t limit = 20; limit < 40; ++limit) {
    detail::bounded_log log(limit);
    for (const char byte : text) log.append({&byte, 1});
    REQUIRE(log.cut());
    CHECK(detail::is_utf8(log.text()));
  }
}

TEST_CASE("a process group over its memory cap is ended, and classed as out of memory") {
  const pleach::detail::process_result ran =
      shell("{ head -c 200000000 /dev/zero; sleep 600; } | tail", {.memory_bytes = 32U << 20U});
  CHECK(root_cause{}.classify(ran.failure.value()).cause == cause::resources);
}

TEST_CASE("the probe sees the disk, the memory and a daemon that was spared") {
  const test::folder dir;
  const std::string owner = dir.path().filename();
  const std::string pid =
      shell("setsid sh -c ': > ready; exec sleep 600' & echo $!; until [ -e ready ]; do :; done",
            {.dir = dir.path(), .owner = owner, .spare_daemons = true})
          .out;
  CHECK(
      test::eventually([&] { return system_probe(dir.path(), owner)().leftover_processes == 1; }));
  const pleach::detail::machine_readings now = system_probe(dir.path(), owner)();
  CHECK(now.free_disk_mb > 0);
  CHECK(now.free_memory_mb > 0);
  const std::uint64_t began =
      detail::start_time(detail::parse_number<pid_t>(detail::trim(pid)).value());
  CHECK(began >= detail::start_time(::getpid()));
  CHECK(detail::marked_processes(owner, began + 1).empty());
  CHECK(test::eventually([&] {
    detail::end_marked_processes(owner, began);
    return test::has_ended(pid);
  }));
}

TEST_CASE("a daemon is ended though its parent is gone, whatever its name") {
  const test::folder dir;
  std::filesystem::create_symlink("/bin/sh", dir / "a) b c");
  const pleach::detail::process_result ran = shell(
      "setsid './a) b c' -c ': > ready; sleep 600; :' & echo $!; until [ -e ready ]; do :; done",
      {.dir = dir.path()});
  CHECK(test::eventually([&] { return test::has_ended(ran.out); }));
}
