// What Linux says about the machine.
#pragma once

#include <filesystem>
#include <optional>
#include <pleach/core/clock.hpp>
#include <pleach/critic/health.hpp>
#include <pleach/exec/detail/process_table.hpp>
#include <string>
#include <utility>

namespace pleach {
namespace detail {

/// The text after "NAME:" in a file such as /proc/meminfo; empty if there is no such line.
inline std::string proc_field(const std::string& file, std::string_view name) {
  const std::string text = read_proc(file);
  for (const std::string_view line : split(text, '\n')) {
    const auto colon = line.find(':');
    if (colon != std::string_view::npos && trim(line.substr(0, colon)) == name)
      return std::string(trim(line.substr(colon + 1)));
  }
  return {};
}

}  // namespace detail

/// For `knowledge_key::hardware`, where the processor is what counts.
inline std::string processor_name() { return detail::proc_field("cpuinfo", "model name"); }

/// A probe for `machine_watch`. It reads afresh at most every five seconds, so as not to disturb
/// measurements.
class system_probe {
 public:
  /// `folder` is on the disk that matters. Leftovers are daemons started by commands that ran with
  /// this `process_options::owner`.
  system_probe(std::filesystem::path folder, std::string owner)
      : folder_(std::move(folder)), owner_(std::move(owner)) {}

  machine_readings operator()() {
    if (read_at_ && steady_seconds() - *read_at_ < 5) return last_;
    read_at_ = steady_seconds();
    last_ = {};
    std::error_code code;
    if (const auto disk = std::filesystem::space(folder_, code); !code)
      last_.free_disk_mb = static_cast<double>(disk.available) / 0x1p20;
    const std::string memory = detail::proc_field("meminfo", "MemAvailable");
    if (const auto kb = detail::parse_number<double>(detail::split(memory, ' ').front()))
      last_.free_memory_mb = *kb / 1024;
    for (const pid_t pid : detail::marked_processes(owner_ + "/")) {
      if (::getsid(pid) != ::getsid(0)) ++last_.leftover_processes;
    }
    return last_;
  }

 private:
  std::filesystem::path folder_;
  std::string owner_;
  std::optional<double> read_at_;
  machine_readings last_;
};

}  // namespace pleach
