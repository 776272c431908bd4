// What the project's programs share: progress on stderr, and a clean end on Ctrl-C.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <pleach/core/text.hpp>
#include <string>
#include <vector>

namespace console {

inline void say(const std::string& line) { fmt::print(stderr, "{}\n", line); }

inline void warn(const std::vector<std::string>& warnings) {
  for (const std::string& line : warnings) say("warning: " + pleach::detail::printable(line));
}

/// A flag that SIGINT, SIGTERM and SIGHUP set from now on. Under nohup, SIGHUP stays ignored.
inline const std::atomic<bool>* interrupt_flag() {
  static std::atomic<bool> interrupted{false};
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(number, [](int /*number*/) { interrupted = true; });
    if (number == SIGHUP && before == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a file that may not grow is a full disk, not a reason to die
  return &interrupted;
}

}  // namespace console
