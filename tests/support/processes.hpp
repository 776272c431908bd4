#pragma once

#include <chrono>
#include <pleach/exec/processes/process_table.hpp>
#include <string>
#include <thread>

namespace test {

/// Polls until `holds()`. The bound is only there so that a broken build fails and does not hang.
template <class Condition>
bool eventually(Condition holds) {
  for (int i = 0; i < 300'000; ++i) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return false;
}

/// Whether the process with this id, as a shell prints it, has ended.
inline bool has_ended(std::string_view pid) {
  const std::string stat =
      pleach::detail::read_proc(std::string(pleach::detail::trim(pid)) + "/stat");
  return stat.empty() || stat.find(") Z ") != std::string::npos;
}

}  // namespace test
