#include <cstddef>
#include <cstdint>
#include <pleach/critic/root_cause.hpp>
#include <pleach/hip/host_device.hpp>
#include <pleach/hip/kernel_target.hpp>
#include <pleach/hip/tuned_header.hpp>
#include <pleach/search/campaign.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/hip_sources.hpp"

using namespace pleach;

TEST_CASE(
    "every HIP kernel matches the oracle on the host, under ASan and under the check for races" *
    doctest::test_suite("kernels")) {
  for (const unsigned variant : {0U, 1U, 2U, 3U}) {
    auto host = hip::host_device::open(
                    {.wave_size = variant % 2 == 0 ? 64U : 32U, .address_sanitizer = variant < 2})
                    .value();
    for (std::uint64_t seed = 2ULL * variant; seed < 2ULL * variant + 2; ++seed) {
      const failure f = test::fault_of(host, test::hip_sources(), seed, true);
      CHECK(f.message + f.log == "");
      if (variant % 2 == 0)
        CHECK(hip_kernels::check_mfma(host, test::hip_sources().at("matrix_gemm.hip"), seed) == "");
    }
  }
}

TEST_CASE("a missing barrier, a tile out of bounds and too much LDS are caught and classed") {
  auto host = hip::host_device::open().value();
  const auto diagnosed = [&](const char* right, const char* wrong) {
    const diagnosis d = root_cause{}.classify(
        test::fault_of(host, test::hip_sources("gemm.hip", right, wrong), 1, false));
    return std::string(name(d.cause)) + ": " + d.finding;
  };
  CHECK(detail::matches("implementation: *missing barrier*",
                        diagnosed("__syncthreads();  // and used up", "")));
  CHECK(detail::matches("implementation: *outside argument 2*",
                        diagnosed("r < m && c < n", "c < n")));
  CHECK(detail::matches("resources: *local memory*",
                        diagnosed("xs[BK][BM + 1]", "xs[BK][BM + 5000]")));
}

TEST_CASE(
    "a campaign on one kernel prefers coalesced loads, and refuses a kernel that skips work") {
  auto host = hip::host_device::open().value();
  const hip::kernel_spec copy{
      .source = {"widen",
                 R"(extern "C" __global__ void widen(const unsigned short* x, float* y, int n) {
        for (int j = 0; j < n / 64 - (HOW == 2); ++j) {
          const int i = HOW == 0 ? threadIdx.x * (n / 64) + j : j * 64 + threadIdx.x;
          y[i] = __uint_as_float(x[i] << 16);
        }
      })"},
      .space = {{"HOW", {0, 1, 2}}},
      .launch = [](const configuration& /*any*/) { return hip::geometry{.block = {64, 1, 1}}; },
      .arguments =
          [](const configuration& sizes, random_source& random) {
            const auto n = sizes["n"].as<std::size_t>();
            return std::vector<hip::argument>{
                hip::argument::random(n, random, hip::argument::element::bf16),
                hip::argument::output(n), static_cast<int>(n)};
          },
      .reference = [](const configuration& /*sizes*/,
                      const std::vector<hip::argument>& given) { return given[0].values(); },
      .shapes = {{{{"n", 4096}}}, {{{"n", 64}}, 3}}};
  hip::kernel_target target(copy, host);
  const summary found = campaign{target.tuner()}.run(target).value();
  CHECK(found.best.value()["HOW"] == 1);
  CHECK(found.reverted == 1);
  CHECK(found.origin == origin::modelled);

  // With one element for each thread, no way is faster than another.
  const dispatch_table table = target.tune_shapes().value();
  CHECK(table.at({{"n", 4096}})["HOW"] == 1);
  CHECK(table.entries[1].speedup.value_or(estimate{1}).value < 1.01);
  CHECK(table.at({{"n", 64}})["HOW"] != 2);
}

TEST_CASE("the header of winners compiles, and falls back for what was not tuned") {
  const test::folder dir;
  dir.write(
      "use.cpp",
      hip::tuned_header({{"gemm", {{"BM", 16}}, {{"gfx90a", {{"m", 8}}, {{"BM", 64}}}}},
                         {"idle", {{"LANES", 4}}}},
                        "a\\\nb") +
          R"(static_assert(tuned::k_gemm("gfx90a", 8).k_BM == 64 && tuned::k_gemm("gfx90a", 9).k_BM == 16 && tuned::k_gemm("gfx942", 8).k_BM == 16 && tuned::k_idle("gfx942").k_LANES == 4);)");
  CHECK(
      !run_process({"c++", "-std=c++17", "-fsyntax-only", "use.cpp"}, {.dir = dir.path()}).failure);
}
