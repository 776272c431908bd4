// These need the HIP runtime. Those that also need a device are skipped without one.
#define DOCTEST_CONFIG_IMPLEMENT
#include <cstdint>
#include <filesystem>
#include <pleach/critic/root_cause.hpp>
#include <pleach/hip/gpu.hpp>
#include <pleach/hip/host_device.hpp>
#include <pleach/hip/kernel_target.hpp>
#include <pleach/hip/worker.hpp>
#include <pleach/search/campaign.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/hip_sources.hpp"

using namespace pleach;

namespace {

bool has_device() { return static_cast<bool>(hip::gpu::open()); }

hip::kernel_source gemm_with(const configuration& settings) {
  const source_files all = test::hip_sources();
  return {"gemm", all.at("gemm.hip"), {{"common.hip", all.at("common.hip")}}, settings};
}

hip::kernel_source poke() {
  return {"poke", R"(extern "C" __global__ void poke(float* y, long long at) { y[at] = 7; })"};
}

template <class Device>
void survives_a_bad_address(Device local, const char* flag) {
  hip::worker<Device> isolated{std::move(local),
                               {std::filesystem::read_symlink("/proc/self/exe"), flag}};
  std::vector<hip::argument> wild{hip::argument::output(1), 1LL << 40U},
      tame{hip::argument::output(1), 0LL};
  CHECK(root_cause{}.classify(isolated.run(poke(), {}, wild).failure.value()).cause ==
        cause::implementation);
  CHECK(!isolated.run(poke(), {}, tame).failure);
  CHECK(tame[0].values()[0] == 7);
}

}  // namespace

TEST_SUITE("compiler") {
  TEST_CASE(
      "the real compiler's resources prune a candidate before any launch, and its code is cached") {
    const test::folder dir;
    const hip::compiler compile("gfx90a", dir.path());
    const hip::kernel_source fair =
        gemm_with({{"BM", 64}, {"BN", 64}, {"BK", 16}, {"TM", 4}, {"TN", 4}});
    const hip::resources r = compile(fair).resources.value();
    MESSAGE(r.text());
    CHECK((r.lds_bytes == 2UL * 16 * 65 * 4 && r.max_threads == 256 && r.wave_size == 64 &&
           r.spills == 0));
    CHECK(std::distance(std::filesystem::directory_iterator(dir.path()), {}) == 1);
    CHECK(hip::compiler("gfx1030")(fair).resources.value().wave_size == 32);
    auto host = hip::host_device::open({compile}).value();
    const auto cause_of = [&](const configuration& c, unsigned threads) {
      return root_cause{}
          .classify(host.prepare(gemm_with(c), {.block = {threads, 1, 1}}).value())
          .cause;
    };
    CHECK(cause_of({{"BM", 128}, {"BN", 128}, {"BK", 64}, {"TM", 8}, {"TN", 8}}, 256) ==
          cause::resources);
    CHECK(cause_of({{"BM", 512}, {"BN", 256}, {"BK", 4}, {"TM", 16}, {"TN", 8}}, 1024) ==
          cause::resources);
    CHECK_HAS(*compile.analyzer("k.hip", "poke").report({{"k.hip", poke().text}}),
              "0 bytes of LDS");
  }

  TEST_CASE("an architecture that the compiler does not know is refused before it can crash") {
    CHECK_HAS(hip::compiler("gfx9999")(poke()).failure.value().message,
              "does not know the architecture 'gfx9999'");
  }

  TEST_CASE("events for timing flush no caches, where HIP can leave that out") {
    constexpr unsigned disable_system_fence = 0x20000000;
    if constexpr (HIP_VERSION_MAJOR >= 6)
      CHECK(hip::detail::timing_event_flags == disable_system_fence);
    CHECK((hip::detail::timing_event_flags & hipEventDisableTiming) == 0);
  }

  TEST_CASE("no device is a clear result" * doctest::skip(has_device())) {
    CHECK_HAS(test::problem(hip::gpu::open()), "no usable HIP device");
  }

  TEST_CASE("a worker on the host survives a bad address") {
    survives_a_bad_address(hip::host_device::open().value(), "--host-worker");
  }
}

TEST_SUITE("device" * doctest::skip(!has_device())) {
  TEST_CASE("every kernel matches the oracle on the device") {
    auto gpu =
        hip::gpu::open({.flush_mb = 64, .stray_work_s = 1, .limits = {.max_spills = 1000}}).value();
    MESSAGE(gpu.architecture());
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const failure f = test::fault_of(gpu, test::hip_sources(), seed, true);
      if (root_cause{}.classify(f).cause != cause::resources) CHECK(f.message + f.log == "");
      if (hip_kernels::has_matrix_cores(gpu.architecture()))
        CHECK(hip_kernels::check_mfma(gpu, test::hip_sources().at("matrix_gemm.hip"), seed) == "");
    }
  }

  TEST_CASE("a callable is timed as the baseline, and a write beside a buffer is seen") {
    auto gpu = hip::gpu::open({.stray_work_s = 1}).value();
    std::vector<hip::argument> beside{hip::argument::output(1), 1LL};
    CHECK_HAS(gpu.run(poke(), {}, beside).failure.value().message, "outside argument 0");
    const hip::kernel_spec spec{
        .source =
            {"zero",
             R"(extern "C" __global__ void zero(float* y) { y[blockIdx.x * THREADS + threadIdx.x] = 0; })"},
        .space = {{"THREADS", {64, 256}}},
        .launch =
            [](const configuration& c) {
              return hip::geometry{{hip::geometry::cover(4096, c["THREADS"]), 1, 1},
                                   {c["THREADS"].as<unsigned>(), 1, 1}};
            },
        .arguments =
            [](const configuration& /*sizes*/, random_source& /*unused*/) {
              return std::vector{hip::argument::output(4096)};
            },
        .reference = [](const configuration& /*sizes*/,
                        const auto& /*given*/) { return std::vector<float>(4096); },
        .baseline =
            [](const configuration& /*sizes*/) {
              return [](std::span<void* const> a, void* stream) {
                CHECK(hipMemsetAsync(a[0], 0, 4UL * 4096, static_cast<hipStream_t>(stream)) ==
                      hipSuccess);
              };
            }};
    hip::kernel_target target(spec, gpu);
    const summary found = campaign{target.tuner()}.run(target).value();
    CHECK((found.kept + found.reverted == 2 && found.checked && found.origin == origin::measured));
  }

  TEST_CASE("a worker on the device survives a bad address") {
    survives_a_bad_address(hip::gpu::open().value(), "--gpu-worker");
  }
}

int main(int argc, char** argv) {
  const auto serve = [&](auto device) { return hip::serve_launch(*device, argv[2]) ? 0 : 2; };
  if (argc == 3 && argv[1] == std::string("--host-worker")) return serve(hip::host_device::open());
  if (argc == 3 && argv[1] == std::string("--gpu-worker"))
    return serve(hip::gpu::open({.stray_work_s = 1}));
  if (argc == 3 && argv[1] == std::string("--compile-into"))
    return hip::compiler("gfx90a", argv[2])(poke()).failure ? 2 : 0;
  return doctest::Context(argc, argv).run();
}
