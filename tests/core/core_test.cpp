#include <pleach/core/configuration.hpp>
#include <pleach/core/random.hpp>
#include <pleach/detail/statistics.hpp>

#include "tests/support/doctest.hpp"

using namespace pleach;

TEST_CASE("reading a failed result throws its message") {
  const result<int> failed = error{"no luck"}.at("here");
  CHECK(!failed);
  CHECK_THROWS_WITH(static_cast<void>(*failed), "pleach: here: no luck");
}

TEST_CASE("the random source is SplitMix64") {
  random_source random(0);  // the reference implementation's first outputs from state 0
  CHECK(random.bits() == 0xe220a8397b1dcdafULL);
  CHECK(random.bits() == 0x6e789e6aa1b965f4ULL);
}

TEST_CASE("normal draws have mean 0 and variance 1") {
  random_source random(3);
  detail::moments m;
  for (int i = 0; i < 40000; ++i) m.add(random.normal());
  CHECK(std::abs(m.mean) < 0.02);
  CHECK(m.variance() == doctest::Approx(1).epsilon(0.015));
}

TEST_CASE("Student quantiles match the printed tables") {
  CHECK(detail::student_quantile(0.025, 1) == doctest::Approx(12.7062));
  CHECK(detail::student_quantile(0.025, 2) == doctest::Approx(4.30265));
  CHECK(detail::student_quantile(0.025, 9) == doctest::Approx(2.26216));
  CHECK(detail::student_quantile(0.001, 30) == doctest::Approx(3.38518));
  CHECK(detail::student_quantile(0.025, 1000) == doctest::Approx(1.96234));
}

TEST_CASE("values compare as in Python, and equal ones hash alike") {
  CHECK(value(2) == value(2.0));
  CHECK(value(2).hash() == value(2.0).hash());
  CHECK(value(true) == 1);
  CHECK(value("2") != 2);
  CHECK(value("row") == "row");
  CHECK(value() != 0);
  CHECK(value(0.1).text() == "0.1");
  CHECK_THROWS(static_cast<void>(value("row").as<int>()));
}

TEST_CASE("a configuration is the same in any order, and names what it lacks") {
  const configuration ab{{"a", 1}, {"b", 2}};
  CHECK(ab == configuration{{"b", 2}, {"a", 1}});
  CHECK(ab.hash() == configuration{{"b", 2}, {"a", 1}}.hash());
  CHECK(ab.hash() != configuration{{"a", 2}, {"b", 1}}.hash());
  CHECK_THROWS_WITH(ab["c"], "pleach: no parameter is named 'c'");
}

TEST_CASE("a whole real number is written without an exponent, which atoi would drop") {
  CHECK(pleach::value(100000.0).text() == "100000.0");
}
