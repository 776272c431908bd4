// Tuning a HIP kernel. This is only compiled, since running it takes a device or a compiler.
#include <cstddef>
#include <filesystem>
#include <pleach/hip/compiler.hpp>
#include <pleach/hip/gpu.hpp>
#include <pleach/hip/host_device.hpp>
#include <pleach/hip/kernel_target.hpp>
#include <pleach/hip/tuned_header.hpp>
#include <pleach/hip/worker.hpp>
#include <pleach/search/campaign.hpp>
#include <span>
#include <string>
#include <vector>

namespace compatibility {
namespace {

namespace hip = pleach::hip;

[[maybe_unused]] bool is_half(hip::element type) {
  switch (type) {
    case hip::element::f16:
    case hip::element::bf16: return true;
    case hip::element::f32:
    case hip::element::i32: break;
  }
  return false;
}

[[maybe_unused]] bool is_written(hip::argument::use role) {
  switch (role) {
    case hip::argument::use::output:
    case hip::argument::use::in_out: return true;
    case hip::argument::use::scalar:
    case hip::argument::use::input: break;
  }
  return false;
}

hip::kernel_spec copy_kernel() {
  const auto launch = [](const pleach::configuration& c) {
    return hip::geometry{.grid = {hip::geometry::cover(c["n"], c["THREADS"]), 1, 1},
                         .block = {c["THREADS"].as<unsigned>(), 1, 1}};
  };
  const auto arguments = [](const pleach::configuration& sizes, pleach::random_source& random) {
    const auto n = sizes["n"].as<std::size_t>();
    return std::vector<hip::argument>{
        hip::argument::random(n, random, hip::element::f32, hip::argument::use::input),
        hip::argument::output(n, hip::element::f32), static_cast<int>(n)};
  };
  const auto reference = [](const pleach::configuration& /*sizes*/,
                            const std::vector<hip::argument>& given) { return given[0].values(); };
  const auto vendor = [](const pleach::configuration& /*sizes*/) {
    return hip::device_callable([](std::span<void* const> /*arguments*/, void* /*stream*/) {});
  };
  return {.source = hip::kernel_source{.name = "copy", .text = "", .headers = {}, .defines = {}},
          .space = {{"THREADS", {64, 256}}},
          .launch = launch,
          .arguments = arguments,
          .reference = reference,
          .shapes = {hip::weighted_shape{.sizes = {{"n", 1024}}, .weight = 2}},
          .gate = pleach::numerical_gate::fp32(),
          .baseline = vendor};
}

template <hip::device Device>
std::string tune_on(Device& device) {
  hip::kernel_target target(copy_kernel(), device);
  pleach::campaign search{target.tuner()};
  const pleach::state best = search.run(target)->best.value();
  const hip::tuned_kernel::winner winner{
      .architecture = device.architecture(), .sizes = {{"n", 1024}}, .settings = best.settings()};
  return hip::tuned_header({{.name = "copy", .fallback = {{"THREADS", 64}}, .winners = {winner}}},
                           "a campaign");
}

[[maybe_unused]] std::string tune_on_each_device(const std::filesystem::path& dir) {
  const hip::resource_limits limits{.max_spills = 0, .min_occupancy = 2};
  const hip::gpu_options on_gpu{.stream = nullptr,
                                .warmup = 2,
                                .flush_mb = 64,
                                .stray_work_s = 0.01,
                                .limits = limits,
                                .cache = dir};
  hip::gpu gpu = hip::gpu::open(on_gpu).value();
  const hip::compile_function compile = hip::compiler("gfx90a", dir);
  const hip::host_device_options on_host{.compile = compile,
                                         .architecture = "gfx90a",
                                         .wave_size = 64,
                                         .address_sanitizer = true,
                                         .limits = limits,
                                         .host_compiler = "c++",
                                         .timeout_s = 60};
  hip::host_device host = hip::host_device::open(on_host).value();
  hip::worker<hip::gpu> worker{.local = gpu, .command = {"serve"}, .timeout_s = 30};
  hip::serve_launch(gpu, dir / "launch").value();
  return tune_on(gpu) + tune_on(host) + tune_on(worker);
}

[[maybe_unused]] bool launches(hip::gpu& device, std::vector<hip::argument>& arguments) {
  const hip::kernel_source source = copy_kernel().source;
  if (device.prepare(source, {})) return false;
  const hip::launch_result ran = device.run(source, {}, arguments);
  return !ran.failure && ran.seconds > 0 && ran.origin == pleach::origin::measured;
}

[[maybe_unused]] std::string describe_resources() {
  const hip::compiler compiler("gfx90a");
  const pleach::feedback_tool analyzer = compiler.analyzer("copy.hip", "copy");
  const hip::compiled_kernel kernel = compiler(copy_kernel().source);
  if (kernel.failure || kernel.code.empty()) return hip::compiler::version();
  const hip::resources ample{.vector_registers = 32,
                             .scalar_registers = 16,
                             .lds_bytes = 0,
                             .scratch_bytes = 0,
                             .spills = 0,
                             .wave_size = 64,
                             .max_threads = 256};
  const hip::resources used = kernel.resources.value_or(ample);
  if (hip::resource_limits{}.check(used, {})) return used.text();
  return analyzer.name + std::to_string(used.occupancy(hip::geometry{}.threads()));
}

}  // namespace
}  // namespace compatibility
