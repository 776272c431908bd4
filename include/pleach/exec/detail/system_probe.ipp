#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/processes/process_table.hpp>
#include <pleach/exec/system_probe.hpp>
#include <string>
#include <string_view>
#include <system_error>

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

PLEACH_DETAIL_INLINE std::string vector_extensions() {
  const std::string all = proc_field("cpuinfo", "flags") + " " + proc_field("cpuinfo", "Features");
  std::vector<std::string_view> flags = split(all, ' ');
  std::erase_if(flags, [](std::string_view flag) {
    constexpr std::array wanted{"sse4_2", "avx*",   "fma",  "f16c", "bmi2",
                                "amx_*",  "asimd*", "sve*", "i8mm", "bf16"};
    return std::ranges::none_of(wanted, [&](const char* each) { return matches(each, flag); });
  });
  return join(flags, " ");
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::string processor_name() {
  return detail::proc_field("cpuinfo", "model name");
}

PLEACH_DETAIL_INLINE detail::machine_readings system_probe::operator()() {
  if (read_at_ && detail::steady_seconds() - *read_at_ < 5) return last_;
  read_at_ = detail::steady_seconds();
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

}  // namespace pleach
