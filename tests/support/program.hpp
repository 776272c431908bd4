// Runs the built `pleach` program.
#pragma once

#include <pleach/exec/process.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <vector>

#include "tests/support/folder.hpp"

namespace test {

struct invocation {
  int status = 0;
  std::string out;
  std::string err;

  /// Throws unless standard output is one strict JSON document.
  [[nodiscard]] pleach::detail::json json() const { return pleach::detail::json::parse(out); }
};

inline invocation run_program(const char* program, const folder& where,
                              std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), program);
  const auto ran = pleach::run_process(arguments, {.dir = where.path(), .log_bytes = 64U << 20U});
  return {ran.failure ? ran.failure->exit_status - ran.failure->signal : 0, ran.out, ran.err};
}

inline invocation run_pleach(const folder& where, std::vector<std::string> arguments) {
  return run_program(PLEACH_PROGRAM, where, std::move(arguments));
}

}  // namespace test
