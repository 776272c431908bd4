// A device in a process of its own for each launch, so that no fault can poison the caller's
// context.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <pleach/exec/process.hpp>
#include <pleach/hip/launch.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

hip::detail::launch_result launch_in_worker(const std::vector<std::string>& command,
                                            double timeout_s, const hip::kernel_source& source,
                                            const hip::geometry& g,
                                            std::vector<hip::argument>& arguments);

using launcher = std::function<hip::detail::launch_result(
    const hip::kernel_source&, const hip::geometry&, std::vector<hip::argument>&)>;

result<> serve_launch_file(const std::filesystem::path& path, const launcher& launch);

}  // namespace pleach::detail

namespace pleach::hip {

/// `Local` only compiles and prunes. Each launch pays for a process and a context.
template <device Local>
struct worker {
  Local local;
  /// A program that calls `serve_launch` with the path that is added as its last argument.
  std::vector<std::string> command;
  double timeout_s = 60;

  [[nodiscard]] std::string architecture() const { return local.architecture(); }
  std::optional<failure> prepare(const kernel_source& source, const geometry& g) {
    return local.prepare(source, g);
  }

  detail::launch_result run(const kernel_source& source, const geometry& g,
                            std::vector<argument>& arguments) const {
    return pleach::detail::launch_in_worker(command, timeout_s, source, g, arguments);
  }
};

/// What the program of a `worker` does: one launch, read from `path` and answered there.
template <device Device>
result<> serve_launch(Device& on, const std::filesystem::path& path) {
  return pleach::detail::serve_launch_file(
      path, [&](const kernel_source& source, const geometry& g, std::vector<argument>& arguments) {
        return on.run(source, g, arguments);
      });
}

}  // namespace pleach::hip

#ifndef PLEACH_COMPILED
#include <pleach/hip/detail/worker.ipp>
#endif
