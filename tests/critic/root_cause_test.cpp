#include <set>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

diagnosis from_log(const std::string& log) {
  return root_cause{}.classify({.message = "exit status 1", .log = log, .exit_status = 1});
}

/// Offers tiles in the given order, under a key with parameters.
struct tile_list {
  std::vector<configuration> tiles;

  static result<action> baseline() {
    return action{"tile", "t", {{"m", 8}, {"n", 8}, {"type", "f32"}}};
  }
  [[nodiscard]] proposals propose(const brief& /*b*/) const {
    proposals offers;
    for (const configuration& c : tiles) offers.push_back({{"tile", "t", c}});
    return offers;
  }
};

}  // namespace

TEST_CASE("logs are classed by the most specific rule") {
  const std::vector<std::pair<std::string, cause>> cases{
      {"HIP error: hipErrorOutOfMemory (2) at gemm.hip:41", cause::resources},
      {"HIP error: hipErrorInvalidValue at gemm.hip:41", cause::implementation},
      {"Traceback (most recent call last):\n  File \"s.py\"\ntorch.OutOfMemoryError: HIP out of "
       "memory",
       cause::resources},
      {"Traceback (most recent call last):\nImportError: no aiter", cause::dependency},
      {"Traceback (most recent call last):\nOSError: [Errno 98] Address already in use",
       cause::machine},
      {"Traceback (most recent call last):\nKeyError: 'x'", cause::implementation},
      {"error: local memory (98304) exceeds limit (65536) in function 'gemm'", cause::resources},
      {"hipErrorNoBinaryForGpu: Unable to find code object", cause::wrong_target},
      {"a.cpp:(.text+0x9): undefined reference to `f()'\ncollect2: error: ld returned 1",
       cause::dependency},
      {"a.cpp:3:1: error: expected ';' before '}' token", cause::implementation},
      {"a.cpp:9:3: error: static assertion failed: tile must divide K", cause::unsupported},
      {"==12==ERROR: AddressSanitizer: heap-buffer-overflow", cause::implementation},
      {"RuntimeError: \"addmm\" not implemented for 'Float8'", cause::unsupported},
      {"[rank1] NCCL error in ProcessGroupNCCL.cpp: ncclSystemError", cause::communication},
      {"fatal error: error writing to /tmp/a.s: No space left on device", cause::machine},
      {"amdgpu: uncorrectable ECC error detected", cause::hardware},
      {"UserWarning: flash attention is not supported here\nValueError: bad tile",
       cause::implementation},
      {"ValueError: To serve one request, 9 GiB is needed, which is larger than the available KV "
       "cache memory (2 GiB)",
       cause::resources},
      {"RuntimeError: Not enough memory. Please try to increase --mem-fraction-static.",
       cause::resources},
      {"HW Exception by GPU node-2 (Agent handle: 0x55) reason :ECC", cause::hardware},
      {"k.hip:4:9: error: '__builtin_amdgcn_mfma_f32_16x16x16f16' needs target feature mai-insts",
       cause::wrong_target},
      {"WARNING 03-02 10:00:01 [rocm.py:9] fp8 is not supported here\nKeyError: 'x'\nTraceback "
       "(most recent call last):",
       cause::implementation},
      {"it just did not work", cause::unknown}};
  for (const auto& each : cases) {
    CAPTURE(each.first);
    CHECK(name(from_log(each.first).cause) == name(each.second));
  }
  CHECK(from_log("noise\nhipErrorOutOfMemory at 7\nnoise").finding ==
        "out of memory, so bound the sizes: hipErrorOutOfMemory at 7");
}

TEST_CASE("signals, a shell's report of them and timeouts are classed too") {
  const root_cause rules;
  CHECK(rules.classify({.signal = 11}).cause == cause::implementation);
  CHECK(rules.classify({.exit_status = 137}).cause == cause::resources);
  CHECK(rules.classify({.signal = 4}).cause == cause::wrong_target);
  CHECK(rules.classify({.timed_out = true}).cause == cause::hang);
  for (const char* earlier : {"warning: fp8 is not supported, using fp16", "fp8 is not supported",
                              "W0302 10:00:01 ops.py:9] fp8 is not supported"})
    CHECK(rules.classify({.log = earlier, .timed_out = true}).cause == cause::hang);
  CHECK(rules.classify({.log = "RCCL timeout", .timed_out = true}).cause == cause::communication);
  CHECK(rules.classify({.log = "error: lost", .machine_fault = true}).cause == cause::machine);
}

TEST_CASE("failures that differ only in numbers and paths have one signature") {
  CHECK(from_log("/a/k.cpp:3: error: index 17 is out of range").signature ==
        from_log("/b/k.cpp:9: error: index 4 is out of range").signature);
  CHECK(from_log("error: index is out of range").signature !=
        from_log("error: shape is wrong").signature);
}

TEST_CASE("a user's rule comes first") {
  root_cause mine;
  mine.rules.insert(mine.rules.begin(), {cause::machine, "the licence server is down", {"FLEXLM"}});
  CHECK(mine.classify({.log = "error: FlexLM -15"}).cause == cause::machine);
}

TEST_CASE(
    "running out of memory bounds the sizes, for specialists and campaign alike, until nothing "
    "else is left") {
  test::simulation sim;
  sim.crash = [](const state& s) {
    return s["m"] == 32 ? std::optional(failure{.log = "hipErrorOutOfMemory"}) : std::nullopt;
  };
  sim.twist = [](double figure, const state& s, std::size_t /*run*/) {
    return s["m"] == 64 ? figure / 2 : figure;
  };
  std::set<std::string> briefed;
  const auto listener = [&](const brief& b) {
    for (const constraint& c : b.constraints) briefed.insert(c.text());
    return proposals{};
  };
  campaign search{
      {tile_list{{{{"m", 32}}, {{"m", 64}}, {{"m", 16}}, {{"m", 64}, {"n", 4}}}}, listener},
      sim.options()};
  REQUIRE(search.run(sim));
  // m=64 waits its turn, and is not walled off.
  CHECK(test::story(search.tree()).starts_with("!t: m=32 -t: m=16 +t: m=64 n=4 -t: m=64"));
  CHECK(briefed.contains("t: type=f32 m>=32 n>=8"));
}

TEST_CASE("a value that keeps failing as unsupported is ruled out, and its neighbours are not") {
  test::simulation sim;
  sim.crash = [](const state& s) {
    return s["type"] == "fp8" ? std::optional(failure{.log = "not implemented for fp8"})
                              : std::nullopt;
  };
  tile_list list;
  for (const char* type : {"fp8", "bf16"}) {
    for (int m = 10; m < 20; ++m) list.tiles.push_back({{"m", m}, {"type", type}});
  }
  campaign search{list, sim.options()};
  const summary s = search.run(sim).value();
  CHECK(s.crashed == 3);
  CHECK_HAS(s.note, "t: type=fp8 is ruled out");
  CHECK(s.reverted == 10);
  REQUIRE(search.tree().constraints().size() == 1);
  CHECK(search.tree().constraints()[0].text() == "t: type=fp8");
}

TEST_CASE("an error that two values cause together becomes a constraint") {
  test::simulation sim;
  sim.crash = [](const state& s) {
    const bool clash = s["type"] == "bf16" && s["n"] == 4;
    return clash ? std::optional(failure{.message = "the two cannot be combined"}) : std::nullopt;
  };
  tile_list list{{{{"type", "bf16"}}, {{"n", 4}}}};
  for (int m = 10; m < 20; ++m) list.tiles.push_back({{"m", m}, {"type", "bf16"}, {"n", 4}});
  campaign search{list, sim.options()};
  std::string drawn;
  std::size_t crashes_before = 0;
  search.observe([&](const events::told& e, const tree& /*t*/) {
    if (drawn.empty() && e.decision.outcome == outcome::crashed) ++crashes_before;
    if (drawn.empty() && e.decision.constraint) drawn = e.decision.constraint->text();
  });
  REQUIRE(search.run(sim));
  CHECK(crashes_before == 3);
  CHECK(drawn == "t: n=4 type=bf16");
}

TEST_CASE("a flawed attempt gets no constraint, and its specialist retries with the finding") {
  test::simulation sim{{{"patch", 2}}};
  sim.crash = [](const state& s) {
    return s.has("patch") && s["text"] == "first try"
               ? std::optional(failure{.log = "k.cpp:4: error: missing ';'"})
               : std::nullopt;
  };
  const auto coder = [](const brief& b) -> proposals {
    if (b.tree.trials() == 0) return {{{"edit", "patch", {{"text", "first try"}}}}};
    CHECK(b.constraints.empty());
    const diagnosis& why = b.tree[1].diagnosis;
    return pleach::detail::invites_retry(why.cause)
               ? proposals{{{"edit", "patch", {{"text", "fix " + why.finding}}}}}
               : proposals{};
  };
  campaign search{coder, sim.options()};
  CHECK_HAS(search.run(sim)->best.value()["text"].text(), "missing ';'");
}

TEST_CASE("a size that lowers the need for memory is not walled off by several crashes") {
  test::simulation sim;
  sim.crash = [](const state& s) {
    return s["m"] > 8 && s["n"] == 8 ? std::optional(failure{.log = "out of memory"})
                                     : std::nullopt;
  };
  sim.twist = [](double figure, const state& s, std::size_t /*run*/) { return figure / s["m"]; };
  campaign search{tile_list{{{{"m", 64}}, {{"m", 32}}, {{"m", 16}}, {{"m", 64}, {"n", 16}}}},
                  sim.options()};
  CHECK(search.run(sim)->speedup.value == doctest::Approx(8));
}
