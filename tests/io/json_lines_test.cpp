#include <pleach/io/text/json_lines.hpp>
#include <sstream>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

/// A word for each line, or the error.
std::string kinds_of_lines(const std::string& text, detail::json_lines_options options = {}) {
  std::istringstream in(text);
  std::string kinds;
  const auto take = [&](const detail::json_line& line) -> result<> {
    if (line.text == "stop") return error{"stopped"};
    kinds += line.record ? "record " : line.blank() ? "blank " : line.torn() ? "torn " : "damaged ";
    return {};
  };
  const auto read = detail::each_json_line(in, take, options);
  return read ? kinds : read.error().message;
}

}  // namespace

TEST_CASE("only a last line that is no JSON and has no line break is torn") {
  CHECK(kinds_of_lines("") == "");
  CHECK(kinds_of_lines("{}\r\n \n{\n{}") == "record blank damaged record ");
  CHECK(kinds_of_lines("{}\n{") == "record torn ");
  CHECK(kinds_of_lines("{}\n{\n") == "record damaged ");
  CHECK(kinds_of_lines("[NaN]\n") == "damaged ");
  CHECK(kinds_of_lines("[NaN]\n", {.non_finite = true}) == "record ");
}

TEST_CASE("a JSON line may have any length up to the limit, and an error names its line") {
  for (const std::size_t length : {4094U, 4095U, 4096U, 8190U}) {
    const std::string line = std::string(length - 2, ' ') + "{}";
    CHECK(kinds_of_lines(detail::join(std::vector{line, line}, "\n")) == "record record ");
  }
  CHECK(kinds_of_lines("{}\n" + std::string(2U << 20U, ' '), {.max_line_mb = 1}) ==
        "line 2: it is longer than 1 MiB");
  CHECK(kinds_of_lines("{}\n\nstop\n{}") == "line 3: stopped");
}
