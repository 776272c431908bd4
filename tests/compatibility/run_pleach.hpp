#pragma once

#include <nlohmann/json.hpp>
#include <pleach/exec/process.hpp>
#include <string>
#include <vector>

#include "tests/compatibility/support.hpp"

namespace compatibility {

/// What the built program prints for `--json`. Any exit status but 0 ends the test.
inline nlohmann::json run_pleach(const folder& where, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), PLEACH_PROGRAM);
  arguments.emplace_back("--json");
  const pleach::detail::process_result ran = pleach::run_process(arguments, {.dir = where.path()});
  REQUIRE_MESSAGE(!ran.failure, ran.err);
  return nlohmann::json::parse(ran.out);
}

}  // namespace compatibility
