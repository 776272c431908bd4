#include <pleach/search/campaign.hpp>
#include <pleach/space/models/points.hpp>
#include <pleach/space/tuner.hpp>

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
  CHECK_HAS(problem(space{{"x", {"a", "b"}}}.require("x > 1")), "text is compared with a number");
  CHECK_HAS(problem(space{{"x", {1, 2}}}.require("x > 5")), "no configuration");
}

TEST_CASE("a baseline is completed, or refused with the reason") {
  const space s = space{{"x", {1, 2}}, {"y", {0, 4}}}.require("8 / y > x");
  CHECK(s.complete({{"y", 4}}).value().text() == "x=1 y=4");
  CHECK(test::problem(s.complete({{"x", 3}})) == "'3' is not a value of 'x'");
  CHECK(test::problem(s.complete({{"x", 1}})) == "{x=1 y=0} breaks the constraint '8 / y > x'");
}

TEST_CASE("one true side of an 'or' is enough, though the other is inactive") {
  space s{{"x", {1, 2}}, {"depth", {3, 4}}, {"kind", {"flat", "tree"}}};
  s.activate("x", "kind == 'flat' or depth == 4").activate("depth", "kind == 'tree'");
  CHECK(detail::list_points(s).value().size() == 5);
}

TEST_CASE("an expression that cannot mean what it says is refused, with the values that exist") {
  const space s{{"width", {"8", "16"}}, {"mode", {"rows", "columns"}}, {"n", {1, 2}}};
  const auto constraint = [&](const char* text) {
    return test::problem(space(s).require(text).validate());
  };
  CHECK_HAS(constraint("width != 8"), "text is compared with a number; width is one of '8', '16'");
  CHECK_HAS(constraint("n in ['1', '2']"), "n is never '1'; n is one of 1, 2");
  CHECK_HAS(constraint("width < '9'"), "text is ordered by its letters");
  CHECK_HAS(constraint("mode == 'rows' or 'columns'"), "by itself is always true");
  CHECK_HAS(constraint("n == 1 or 2"), "by itself is no comparison");
  CHECK_HAS(constraint("mode not in ['row']"), "mode is never 'row'");
  CHECK(constraint("n != 3") == "<no error>");
  CHECK_HAS(test::problem(space(s).activate("n", "mode == 'colums'").validate()),
            "mode is never 'colums'; mode is one of 'rows', 'columns'");
  CHECK_HAS(test::problem(space(s).activate("mode", "n == 3").validate()), "n is never 3");
  CHECK_HAS(
      test::problem(space(s).activate("n", "mode == 'rows'").activate("mode", "n == 1").validate()),
      "in a circle");
}

TEST_CASE("what restrict_to leaves out is refused on every path") {
  space s{{"x", {1, 2, 3}}, {"y", {1, 2}}};
  s.restrict_to({{{"x", 3}, {"y", 2}}, {{"x", 1}, {"y", 1}}, {{"x", 2}, {"y", 2}}})
      .require("x < 3");
  const configuration outside{{"x", 2}, {"y", 1}};
  CHECK_HAS(test::problem(s.complete(outside)), "is not among the configurations");
  CHECK(!s.encode(outside));
  CHECK(detail::first_valid(s).value().text() == "x=1 y=1");
  CHECK(detail::list_points(s).value().size() == 2);

  campaign search{{proposals{{{"tune", "t", outside}}}, tuner{"t", s}}};
  const auto time = [](const state& at) { return at["x"] == 2 && at["y"] == 1 ? 1.0 : 2.0; };
  CHECK(search.run(time)->kept == 0);
}
