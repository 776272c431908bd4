#pragma once

#include <filesystem>
#include <pleach/hip/gpu.hpp>
#include <pleach/hip/host_device.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "commands.hpp"
#include "frontends/cli/console.hpp"

namespace hip_kernels {

/// Either device behind one type, so that what uses it is compiled once.
struct any_device {
  std::variant<pleach::hip::gpu, pleach::hip::host_device> held;

  [[nodiscard]] bool is_host() const { return held.index() == 1; }
  [[nodiscard]] std::string architecture() const {
    return std::visit([](auto& d) { return d.architecture(); }, held);
  }
  auto prepare(const pleach::hip::kernel_source& s, const pleach::hip::geometry& g) {
    return std::visit([&](auto& d) { return d.prepare(s, g); }, held);
  }
  auto run(const pleach::hip::kernel_source& s, const pleach::hip::geometry& g,
           std::vector<pleach::hip::argument>& a) {
    return std::visit([&](auto& d) { return d.run(s, g, a); }, held);
  }
};

inline any_device open_device(const arguments& a, const std::filesystem::path& cache) {
  auto gpu = a.host ? pleach::error{"--host was given"} : pleach::hip::gpu::open({.cache = cache});
  if (gpu) return {std::move(*gpu)};
  console::say(gpu.error().message + "; kernels run on the host, and their times are modelled");
  return {pleach::hip::host_device::open({.compile = pleach::hip::compiler(a.architecture, cache),
                                          .architecture = a.architecture})
              .value()};
}

}  // namespace hip_kernels
