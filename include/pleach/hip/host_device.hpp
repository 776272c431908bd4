// Kernels on the host, with real blocks, barriers, LDS and shuffles. It needs a C++ compiler at run
// time, and no HIP.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <pleach/agent/source_tree.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/hip/resources.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::hip {
namespace detail {

/// Which GPU a `host_device` stands in for, and how it builds kernels.
struct host_device_options {
  /// The real compiler, for errors, resources and the wave size. Without it nothing is pruned.
  compile_function compile{};
  std::string architecture = "gfx90a";
  unsigned wave_size = 64;         ///< If there is no real compiler.
  bool address_sanitizer = false;  ///< In place of the counts and the check for races.
  resource_limits limits{};
  std::string host_compiler = "c++";
  double timeout_s = 120;
};

}  // namespace detail

/// Its times are modelled, for a GPU of 104 compute units at 1.7 GHz and 1.6 TB/s with no caches,
/// and are not calibrated. Arithmetic is counted only in calls such as `fmaf` and `expf`.
class host_device {
 public:
  static result<host_device> open(detail::host_device_options options = {});

  [[nodiscard]] std::string architecture() const { return options_.architecture; }

  std::optional<failure> prepare(const kernel_source& source, const geometry& g);

  detail::launch_result run(const kernel_source& source, const geometry& g,
                            std::vector<argument>& arguments);

 private:
  struct program {
    std::optional<pleach::failure> failure{};
    resources needs{};
    bool built = false;
  };

  struct counts {
    double lines, accesses, lds_bytes, operations, barriers;
  };

  host_device(detail::host_device_options options, pleach::detail::scratch_folder folder)
      : options_(std::move(options)), folder_(std::move(folder)) {}

  /// A unit is bound by the throughput of the blocks that it holds, or by one block's latency.
  static double modelled_seconds(const counts& c, const geometry& g, const resources& needs);

  [[nodiscard]] std::string path_of(const kernel_source& source) const;

  [[nodiscard]] std::optional<failure> call(std::vector<std::string> argv) const;

  [[nodiscard]] std::optional<failure> build(const kernel_source& source,
                                             std::size_t wave_size) const;

  detail::host_device_options options_;
  pleach::detail::scratch_folder folder_;
  std::map<std::uint64_t, program> programs_;
  std::map<std::uint64_t, std::string> answers_;
  std::size_t answer_bytes_ = 0;
};

}  // namespace pleach::hip

#ifndef PLEACH_COMPILED
#include <pleach/hip/detail/host_device.ipp>
#endif
