#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <pleach/io/gzip.hpp>
#include <pleach/io/recorded_table.hpp>
#include <pleach/io/spaces/t1_space.hpp>
#include <pleach/space/expressions/value_list.hpp>
#include <pleach/space/models/points.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

result<recorded_space> recorded_from(const std::string& text) {
  std::istringstream in(text);
  return read_recorded_space(in);
}

std::string python_values(const std::string& text) {
  const auto values = detail::value_list::parse(text);
  std::string out = values ? "" : values.error().message;
  for (const value& v : values ? *values : std::vector<value>{}) out += v.text() + " ";
  return out;
}

}  // namespace

TEST_CASE("lists of values mean what they mean in Python") {
  CHECK(python_values("[1, 2] + list(range(8, 17, 4)) + [2**i for i in range(5, 8) if i != 6]") ==
        "1 2 8 12 16 32 128 ");
  CHECK(python_values("('a, b', -1 + 3, 0.5, True,)") == "a, b 2 0.5 true ");
  CHECK(python_values("range(3, 0, -1)") == "3 2 1 ");
  CHECK_HAS(python_values("range(10**12)"), "more than 100,000");
  CHECK_HAS(python_values("__import__('os')"), "is not a list");
}

TEST_CASE("a cache cut anywhere gives its whole records, with every version's failures") {
  const std::string head = R"({"tune_params_keys": ["x"], "objective": ["GB/s"], "cache": {)";
  const std::vector<std::string> records{
      R"("9": {"x": 1, "time": 2.5, "note": "}\""})", R"(, "2": {"x": 2, "time": 1e20})",
      R"(, "3": {"x": 3, "GB/s": "InvalidConfig"})",
      R"(, "4": {"x": 4, "time": NaN, "__error__": "RuntimeFailedConfig"})"};
  std::string text = head + records[0];
  for (std::size_t whole = 1; whole < records.size(); ++whole) {
    for (const char c : records[whole]) {
      CHECK(recorded_from(text)->rows().size() == whole);
      text += c;
    }
  }
  const recorded_space all = recorded_from(text + "}}").value();
  CHECK(all.rows()[0].configuration["x"] == 1);
  CHECK(all.best_time_ms() == 2.5);
  CHECK(std::count_if(all.rows().begin(), all.rows().end(),
                      [](const recorded_space::entry& r) { return !r.time_ms; }) == 3);
  CHECK(test::problem(recorded_from(head)) == "it has no results");
}

TEST_CASE("a T4 file's times follow its unit, and only invalidity says what failed") {
  const recorded_space t4 = recorded_from(R"({"metadata": {"timeunit": "Microseconds"}, "results": [
    {"configuration": {"x": 1}, "invalidity": "correct", "correctness": 0, "times": {"runtimes": [400, 600]}},
    {"configuration": {"x": 2}, "invalidity": "runtime", "measurements": [{"name": "time", "value": 1}]},
    {"configuration": {"x": 3}, "invalidity": "constraints"}]})")
                                .value();
  CHECK(t4.rows().size() == 2);
  CHECK(t4.best_time_ms() == 0.5);
}

TEST_CASE("the T1 space is exactly the keys of its cache, which agrees with its T4 file" *
          doctest::skip(test::data_folder() == nullptr)) {
  const auto folder = std::filesystem::path(test::data_folder()) / "formats/kernel_tuner";
  const space t1 =
      read_file(folder / "convolution_T1_input.json", pleach::detail::read_t1_space).value();
  const recorded_space cache =
      read_file(folder / "convolution_a100_cache.json.gz", read_recorded_space).value();
  const recorded_space t4 =
      read_file(folder / "convolution_a100_T4_results.json.gz", read_recorded_space).value();
  const auto points = detail::list_points(t1).value();
  CHECK(points.size() == 4362);
  REQUIRE(cache.rows().size() == 4362);
  std::size_t working = 0;
  std::size_t agreeing = 0;
  for (const detail::point& p : points) {
    const auto time = cache.rows()[cache.row_of(t1.decode(p)).value()].time_ms;
    working += time ? 1U : 0U;
    agreeing += time == t4.rows()[t4.row_of(t1.decode(p)).value()].time_ms ? 1U : 0U;
  }
  CHECK(working == 4201);
  CHECK(agreeing == 4362);
  CHECK(cache.best_time_ms().value() == doctest::Approx(0.5536).epsilon(1e-4));
  CHECK(read_file(folder / "vector_add_cache.json", read_recorded_space)->rows().size() == 15);
}
