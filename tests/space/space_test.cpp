#include <pleach/space/detail/points.hpp>

#include "tests/support/doctest.hpp"

using namespace pleach;

TEST_CASE("inactive parameters make no duplicates, and their constraints do not apply") {
  space s{{"tiled", {false, true}}, {"tile", {8, 16, 32}}, {"unroll", {1, 2}}};
  s.activate("tile", "tiled").activate("unroll", "tile != 8").require("tile * unroll <= 32");
  std::string all;
  const auto points = detail::list_points(s).value();
  for (const auto& p : points) all += s.decode(p).text() + "\n";
  CHECK(all ==
        "tiled=false tile=none unroll=none\n"
        "tiled=true tile=8 unroll=none\n"
        "tiled=true tile=16 unroll=1\n"
        "tiled=true tile=16 unroll=2\n"
        "tiled=true tile=32 unroll=1\n");
  for (const auto& p : points) CHECK(s.encode(s.decode(p)) == p);
}

TEST_CASE("drawn points are valid, and read back as themselves") {
  space s{{"n", integer_range{-6, 900, 3}},
          {"size", integer_range{1, 1 << 30, 1, true}},
          {"rate", real_range{1e-5, 3, true}},
          {"mix", real_range{-1, 1}},
          {"mode", {"a", "b"}}};
  s.activate("mix", [](const configuration& c) { return c["mode"] == "b"; }).require("n != 0");
  random_source random(8);
  detail::point at = s.encode(detail::first_valid(s).value()).value();
  for (int i = 0; i < 2000; ++i) {
    at = (i % 10 == 0 ? detail::draw_point(s, random) : detail::draw_near(s, at, random))
             .value_or(at);
    const configuration c = s.decode(at);
    REQUIRE(s.complete(c).value() == c);
    REQUIRE(s.encode(c) == at);
  }
}

TEST_CASE("a bad space says what is wrong") {
  const auto problem = [](const space& s) { return test::problem(detail::first_valid(s)); };
  CHECK(problem({{"x", std::vector<value>{}}}) == "parameter 'x': it has no values");
  CHECK_HAS(problem({{"x", {1, 2, 1}}}), "'1' is listed twice");
  CHECK_HAS(problem({{"x", {1}}, {"x", {2}}}), "two parameters are named 'x'");
  CHECK_HAS(problem({{"x", integer_range{5, 1}}}), "min is above max");
  CHECK_HAS(problem({{"x", real_range{0, 1, true}}}), "positive min");
  CHECK(problem(space{{"x", {1, 2}}}.require("z > 1")) ==
        "constraint 'z > 1': no parameter is named 'z'");
  CHECK_HAS(problem(space{{"x", {"a", "b"}}}.require("x > 1")), "does not apply");
  CHECK_HAS(problem(space{{"x", {1, 2}}}.require("x > 5")), "no configuration");
}

TEST_CASE("a baseline is completed, or refused with the reason") {
  const space s = space{{"x", {1, 2}}, {"y", {0, 4}}}.require("8 / y > x");
  CHECK(s.complete({{"y", 4}}).value().text() == "x=1 y=4");
  CHECK(test::problem(s.complete({{"x", 3}})) == "'3' is not a value of 'x'");
  CHECK(test::problem(s.complete({{"x", 1}})) == "{x=1 y=0} breaks the constraint '8 / y > x'");
}
