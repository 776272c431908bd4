// The current HIP device. This header needs the CMake target pleach::hip.
#pragma once

#include <fmt/format.h>
#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <pleach/core/clock.hpp>
#include <pleach/hip/compiler.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::hip {
namespace detail {

/// A default event writes the caches back when it is recorded, and that would be timed too.
#ifdef hipEventDisableSystemFence
inline constexpr unsigned timing_event_flags = hipEventDisableSystemFence;
#else  // older releases have no such flag
inline constexpr unsigned timing_event_flags = hipEventDefault;
#endif

/// How a `gpu` launches and times kernels.
struct gpu_options {
  hipStream_t stream = nullptr;  ///< The caller's. All copies and launches go through it.
  std::size_t warmup = 1;        ///< Launches before the timed one.
  std::size_t flush_mb = 0;      ///< Written before the timed launch, to empty the caches.
  /// A launch fails if the device is still busy this long after its stream has finished.
  double stray_work_s = 2e-3;
  resource_limits limits{};
  std::filesystem::path cache{};
};

}  // namespace detail

/// A fault such as a bad address poisons the whole process's context. Where candidates may have
/// one, run them through a `worker`.
class gpu {
 public:
  /// With no device, the error says so.
  static result<gpu> open(detail::gpu_options options = {}) {
    int count = 0, current = 0;
    hipDeviceProp_t properties{};
    hipError_t status = ::hipGetDeviceCount(&count);
    if (status == hipSuccess && count == 0) status = hipErrorNoDevice;
    if (status == hipSuccess) status = ::hipGetDevice(&current);
    if (status == hipSuccess) status = ::hipGetDeviceProperties(&properties, current);
    if (status != hipSuccess)
      return error{std::string("there is no usable HIP device: ") + ::hipGetErrorName(status)};
    return gpu(properties.gcnArchName, std::move(options));
  }

  /// Without features: "gfx90a".
  [[nodiscard]] std::string architecture() const { return target_.substr(0, target_.find(':')); }

  std::optional<failure> prepare(const kernel_source& source, const geometry& g) const {
    const detail::compiled_kernel made = compile_(source);
    return made.resources ? options_.limits.check(*made.resources, g) : made.failure;
  }

  detail::launch_result run(const kernel_source& source, const geometry& g,
                            std::vector<argument>& arguments) {
    if (auto refused = prepare(source, g)) return {.failure = std::move(refused)};
    hipFunction_t function = nullptr;
    return timed(arguments, [&](std::span<void* const> addresses) {
      if (function == nullptr) function = load(source);
      // Older runtimes take arguments only as one block, laid out as a struct would be.
      std::string block;
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        const std::string_view bytes =
            arguments[i].role == argument::use::scalar
                ? arguments[i].bytes
                : std::string_view(reinterpret_cast<const char*>(&addresses[i]), sizeof(void*));
        block.resize((block.size() + bytes.size() - 1) / bytes.size() * bytes.size());
        block += bytes;
      }
      std::size_t size = block.size();
      std::array<void*, 5> extra{HIP_LAUNCH_PARAM_BUFFER_POINTER, block.data(),
                                 HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                                 HIP_LAUNCH_PARAM_END};  // NOLINT(performance-no-int-to-ptr)
      check(::hipModuleLaunchKernel(function, g.grid[0], g.grid[1], g.grid[2], g.block[0],
                                    g.block[1], g.block[2], g.lds_bytes, options_.stream, nullptr,
                                    extra.data()));
    });
  }

  detail::launch_result run(const detail::device_callable& call,
                            std::vector<argument>& arguments) const {
    return timed(arguments,
                 [&](std::span<void* const> addresses) { call(addresses, options_.stream); });
  }

 private:
  static constexpr std::size_t margin =
      4096;  ///< On both sides of a buffer. It must come back as it was.

  gpu(std::string target, detail::gpu_options options)
      : target_(std::move(target)),
        options_(std::move(options)),
        compile_(target_, options_.cache) {}

  static void check(hipError_t status) {
    if (status != hipSuccess)
      throw std::runtime_error(
          fmt::format("{}: {}", ::hipGetErrorName(status), ::hipGetErrorString(status)));
  }

  /// Releasing fails only after another call has, and that one is reported.
  template <class Handle, class Create, class Destroy>
  static auto owned(Create create, Destroy destroy) {
    Handle handle = nullptr;
    check(create(&handle));
    return std::shared_ptr<std::remove_pointer_t<Handle>>(
        handle, [destroy](Handle h) { static_cast<void>(destroy(h)); });
  }

  static std::shared_ptr<void> allocate(std::size_t bytes) {
    return owned<void*>([&](void** p) { return ::hipMalloc(p, bytes); },
                        [](void* p) { return ::hipFree(p); });
  }

  hipFunction_t load(const kernel_source& source) {
    if (modules_.size() > 64) modules_.clear();
    auto& [code, module] = modules_[source.hash()];
    if (!module) {
      code = compile_(source).code;  // a runtime may read it again at the first launch
      module = owned<hipModule_t>(
          [image = code.data()](hipModule_t* m) { return ::hipModuleLoadData(m, image); },
          [](hipModule_t m) { return ::hipModuleUnload(m); });
    }
    hipFunction_t function = nullptr;
    check(::hipModuleGetFunction(&function, module.get(), source.name.c_str()));
    return function;
  }

  template <class Launch>
  detail::launch_result timed(std::vector<argument>& arguments, Launch launch) const try {
    hipStream_t stream = options_.stream;
    const std::string fence(margin, '\xff');
    std::vector<std::shared_ptr<void>> buffers;
    std::vector<std::string> images;
    std::vector<void*> addresses;
    for (argument& a : arguments) {
      const bool scalar = a.role == argument::use::scalar;
      images.push_back(scalar ? "" : fmt::format("{0}{1}{0}", fence, a.bytes));
      buffers.push_back(scalar ? nullptr : allocate(images.back().size()));
      addresses.push_back(scalar ? a.bytes.data()
                                 : static_cast<char*>(buffers.back().get()) + margin);
    }
    const auto copy_all = [&](bool up) {
      for (std::size_t i = 0; i < buffers.size(); ++i) {
        if (buffers[i])
          check(::hipMemcpyAsync(up ? buffers[i].get() : images[i].data(),
                                 up ? images[i].data() : buffers[i].get(), images[i].size(),
                                 up ? hipMemcpyHostToDevice : hipMemcpyDeviceToHost, stream));
      }
    };
    const auto event = [] {
      return owned<hipEvent_t>(
          [](hipEvent_t* e) { return ::hipEventCreateWithFlags(e, detail::timing_event_flags); },
          [](hipEvent_t e) { return ::hipEventDestroy(e); });
    };
    const auto start = event(), stop = event();
    const std::shared_ptr<void> flush =
        options_.flush_mb > 0 ? allocate(options_.flush_mb << 20U) : nullptr;
    for (std::size_t i = 0; i < std::max<std::size_t>(options_.warmup, 1); ++i) {
      copy_all(true);
      launch(addresses);
    }
    check(::hipDeviceSynchronize());
    copy_all(true);  // outputs are poisoned again, so the warm-up's results do not count
    if (flush) check(::hipMemsetAsync(flush.get(), 0, options_.flush_mb << 20U, stream));
    check(::hipEventRecord(start.get(), stream));
    launch(addresses);
    check(::hipEventRecord(stop.get(), stream));
    check(::hipEventSynchronize(stop.get()));
    const double stray_s = seconds_of([] { check(::hipDeviceSynchronize()); });
    float ms = 0;
    check(::hipEventElapsedTime(&ms, start.get(), stop.get()));
    copy_all(false);
    check(::hipStreamSynchronize(stream));
    if (stray_s > options_.stray_work_s)
      return {.failure = failure{.message = "work on another stream outlasted the launch",
                                 .machine_fault = true}};
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      if (!buffers[i]) continue;
      if (!images[i].starts_with(fence) || !images[i].ends_with(fence))
        return {.failure = failure{.message = fmt::format(
                                       "illegal memory access: a write outside argument {}", i)}};
      arguments[i].bytes = images[i].substr(margin, images[i].size() - 2 * margin);
    }
    return {.seconds = static_cast<double>(ms) / 1e3};
  } catch (const std::runtime_error& status) {
    return {.failure = failure{.message = status.what()}};
  }

  std::string target_;
  detail::gpu_options options_;
  compiler compile_;
  std::map<std::uint64_t,
           std::pair<std::string, std::shared_ptr<std::remove_pointer_t<hipModule_t>>>>
      modules_;
};

}  // namespace pleach::hip
