#include <fmt/format.h>

#include <pleach/spec/detail/printed_outputs.hpp>
#include <string>

#include "tests/support/doctest.hpp"

namespace {

bool prints_alike(const std::string& actual, const std::string& reference,
                  const pleach::numerical_gate& gate = pleach::numerical_gate::fp32()) {
  return pleach::detail::printed_comparison(gate, actual, reference).report().pass;
}

}  // namespace

TEST_CASE("printed words and integers must be equal") {
  CHECK(prints_alike("OK 14695981039346656037 0.5", "OK 14695981039346656037 0.5000001"));
  CHECK(!prints_alike("OK 14695981039346656038 0.5", "OK 14695981039346656037 0.5"));
  CHECK(!prints_alike("FAIL 0.5", "OK 0.5"));
  CHECK(!prints_alike("md5 1234567e1", "md5 1234568e1"));
  CHECK(!prints_alike("1 2", "1 2 3"));
  CHECK(!prints_alike("", ""));
  CHECK(prints_alike("-0 4", "0 4.000001"));
}

TEST_CASE("a tolerance is for printed integers only where there are no reals") {
  const pleach::numerical_gate loose{.absolute = 1, .precision = pleach::precision::fp32};
  CHECK(prints_alike("101 7", "100 7", loose));
  CHECK(!prints_alike("101 7.5", "100 7.5", loose));
}

TEST_CASE("a large printed number does not set the scale for a small one beside it") {
  CHECK(!prints_alike("sum 123456.5 loss 0.31", "sum 123456.5 loss 0.25"));
  CHECK(!prints_alike("2000.5 0.26", "2000.5 0.25"));

  // In an array, one that is small by chance carries the error of the others.
  std::string actual = "y 0.000002", reference = "y 0.000001";
  for (int i = 1; i < 100; ++i) {
    actual += fmt::format(" {:.6f}", 0.0371 * i);
    reference += fmt::format(" {:.6f}", 0.0371 * i);
  }
  CHECK(prints_alike(actual, reference));
  CHECK(!prints_alike(actual + " error 0.002", reference + " error 0.001"));
}
