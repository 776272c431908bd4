// What Linux's /proc says about the processes that pleach started.
#pragma once

#include <signal.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <pleach/detail/text.hpp>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// Every child gets this variable, and hands it down. It finds those that left their process group.
inline constexpr std::string_view mark_variable = "PLEACH_PROCESS";

/// Empty if the file cannot be read, as when its process has just ended.
inline std::string read_proc(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream("/proc/" + name, std::ios::binary).rdbuf();
  return text.str();
}

inline std::vector<pid_t> all_processes() {
  std::vector<pid_t> found;
  std::error_code code;
  for (std::filesystem::directory_iterator at("/proc", code), end; !code && at != end;
       at.increment(code)) {
    if (const auto pid = parse_number<pid_t>(at->path().filename().string())) found.push_back(*pid);
  }
  return found;
}

/// When a process began, in clock ticks since boot; 0 if it is gone. Unlike ids, these never wrap.
inline std::uint64_t start_time(pid_t pid) {
  const std::string stat = read_proc(std::to_string(pid) + "/stat");
  // The name is field 2 of proc(5), and may hold spaces and brackets. The start time is field 22.
  constexpr std::size_t fields_after_name = 22 - 2;
  const std::size_t name_end = stat.rfind(')');
  if (name_end == std::string::npos) return 0;
  const auto fields = split(std::string_view(stat).substr(name_end), ' ');
  if (fields.size() <= fields_after_name) return 0;
  return parse_number<std::uint64_t>(fields[fields_after_name]).value_or(0);
}

/// The living processes whose mark begins with `prefix`. Those with a `start_time` before `since`
/// are passed over, as reading the environment of a stranger that hangs can block.
inline std::vector<pid_t> marked_processes(std::string_view prefix, std::uint64_t since = 0) {
  const std::string wanted = '\0' + std::string(mark_variable) + "=" + std::string(prefix);
  std::vector<pid_t> found = all_processes();
  std::erase_if(found, [&](pid_t pid) {
    if (pid == ::getpid() || (since > 0 && start_time(pid) < since)) return true;
    return ('\0' + read_proc(std::to_string(pid) + "/environ")).find(wanted) == std::string::npos;
  });
  return found;
}

/// Kills them, and returns how many there were.
inline std::size_t end_marked_processes(std::string_view prefix, std::uint64_t since = 0) {
  const std::vector<pid_t> found = marked_processes(prefix, since);
  for (const pid_t pid : found) ::kill(pid, SIGKILL);
  return found.size();
}

/// The resident memory of a process group. Shared pages count once per process.
inline std::size_t resident_bytes(pid_t group) {
  std::size_t pages = 0;
  for (const pid_t pid : all_processes()) {
    if (::getpgid(pid) != group) continue;
    const std::string statm = read_proc(std::to_string(pid) + "/statm");
    if (const auto fields = split(statm, ' '); fields.size() > 1)
      pages += parse_number<std::size_t>(fields[1]).value_or(0);
  }
  return pages * static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
}

}  // namespace pleach::detail
