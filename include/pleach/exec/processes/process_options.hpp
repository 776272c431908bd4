// How a command is run, and what comes of it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <pleach/core/failure.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// Changes to the inherited environment. A variable with no value is unset.
using environment = std::map<std::string, std::optional<std::string>>;

/// Rewrites a command and its environment so that it runs in a sandbox. It gets the working folder.
using confinement =
    std::function<void(std::vector<std::string>&, environment&, const std::filesystem::path&)>;

inline void unconfined(std::vector<std::string>& /*argv*/, environment& /*env*/,
                       const std::filesystem::path& /*dir*/) {}

/// What confined code may reach, beyond its own folder, the system and the programs on the PATH.
struct sandbox_options {
  std::optional<bool> on{};  ///< By default it is on wherever a model has written the code.
  std::vector<std::filesystem::path> read{};
  std::vector<std::string> env{};  ///< Names of further variables to pass on.
  bool network = false;
};

/// Where a process runs, and its limits.
struct process_options {
  std::filesystem::path dir{};  ///< The working folder; empty for the caller's.
  detail::environment env{};
  double timeout_s = 600;
  double grace_s = 1;  ///< Between SIGTERM and SIGKILL.
  /// A cap on the resident memory of the process group, checked every 50 ms. A limit on address
  /// space would not do: GPU runtimes and sanitizers reserve terabytes.
  std::optional<std::size_t> memory_bytes{};
  /// For each stream. Beyond it, the head and the tail are kept, with at most 2 MiB each.
  std::size_t log_bytes = 1U << 20U;
  std::function<bool()> cancelled{};
  std::string owner = "pleach";   ///< The start of the child's mark, for finding leftovers.
  bool spare_daemons = false;     ///< Let descendants that left the process group live on.
  bool dies_with_parent = false;  ///< Even if the caller is killed. It costs a second process.
  std::string input{};            ///< What it reads from standard input.
  detail::confinement confine{};  ///< With none, a pipeline that is confining its stages decides.
};

/// How a process ended, and what it printed.
struct process_result {
  std::optional<pleach::failure> failure{};  ///< None if it exited with status 0.
  std::string out{};
  std::string err{};
  bool out_cut = false;
  double wall_s = 0;
};

}  // namespace pleach::detail
