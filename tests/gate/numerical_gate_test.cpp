#include <limits>
#include <pleach/core/random.hpp>
#include <pleach/gate/accuracy_gate.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <vector>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

std::vector<double> normal_values(std::size_t count, double scale = 1) {
  random_source random(4);
  std::vector<double> values(count);
  for (double& v : values) v = scale * random.normal();
  return values;
}

template <class Change>
gate_report gate_after(Change change, double scale = 1) {
  const std::vector<double> reference = normal_values(4096, scale);
  std::vector<double> actual = reference;
  for (double& v : actual) v = change(v);
  return numerical_gate::bf16()(actual, reference);
}

}  // namespace

TEST_CASE("agreement matches a calculation by hand") {
  const pleach::detail::agreement a =
      pleach::detail::agreement_of(std::vector{1.0, -2.5, 3.0, 5.0},
                                   std::vector{1.0F, -2.0F, 4.0F, 5.0F})
          .value();
  CHECK(a.max_abs == doctest::Approx(1));
  CHECK(a.max_rel == doctest::Approx(0.25));
  CHECK(a.mean_rel_l1 == doctest::Approx(1.5 / 12));
  CHECK(a.bias == doctest::Approx(-1.5 / 12));
  CHECK(a.scale_bias == doctest::Approx(-0.5 / 12));
  CHECK(a.cosine == doctest::Approx(43 / std::sqrt(41.25 * 46)));
  CHECK(a.pearson == doctest::Approx(30 / std::sqrt(30.6875 * 30)));
}

TEST_CASE("NaN, infinity, an empty reference and a wrong size fail, with the reason") {
  const numerical_gate gate;
  const std::vector<double> none;
  const std::vector good{1.0, 2.0};
  CHECK_HAS(gate(std::vector{1.0, std::numeric_limits<double>::quiet_NaN()}, good).reason,
            "output is NaN or infinite at element 1");
  CHECK_HAS(gate(good, std::vector{std::numeric_limits<double>::infinity(), 2.0}).reason,
            "reference is NaN");
  CHECK_HAS(gate(none, none).reason, "empty");
  CHECK_HAS(gate(none, good).reason, "has 0 elements");
  CHECK(!gate_report{}.pass);
}

TEST_CASE("the gate's answer does not depend on the scale of the data") {
  for (const double scale : {1e-200, 1e-9, 1.0, 1e200}) {
    CAPTURE(scale);
    CHECK(gate_after([](double v) { return v * 1.001; }, scale).pass);
    CHECK(!gate_after([](double /*v*/) { return 0.0; }, scale).pass);
  }
}

TEST_CASE("bf16 rounding passes only where bf16 is asked for") {
  const std::vector<double> reference = normal_values(4096);
  std::vector<double> rounded = reference;
  for (double& v : rounded) {
    int exponent = 0;
    const double fraction = std::frexp(v, &exponent);
    v = std::ldexp(std::round(fraction * 256) / 256, exponent);
  }
  CHECK(numerical_gate::bf16()(rounded, reference).pass);
  CHECK_HAS(numerical_gate{}(std::vector<float>(rounded.begin(), rounded.end()), reference).reason,
            "by fp32's limits");
  CHECK(!numerical_gate::fp32()(rounded, reference).pass);
}

TEST_CASE("errors that correlation cannot see are caught") {
  CHECK_HAS(gate_after([](double v) { return v * 1.01; }).reason, "scale bias");
  CHECK_HAS(gate_after([](double v) { return v - 0.007; }).reason, "signed bias");
  int index = 0;
  CHECK_HAS(gate_after([&](double v) { return index++ == 77 ? v + 0.5 : v; }).reason, "element 77");
}

TEST_CASE("a constant reference passes when it is matched, and only then") {
  CHECK(numerical_gate::bf16()(std::vector{3.0, 3.001, 3.0}, std::vector{3.0, 3.0, 3.0}).pass);
  CHECK(numerical_gate{}(std::vector{0.0, 0.0}, std::vector{0.0, 0.0}).pass);
  CHECK(!numerical_gate{}(std::vector{0.0, 1e-6}, std::vector{0.0, 0.0}).pass);
}

TEST_CASE("integers must be equal, to the last of 64 bits, unless a limit is given") {
  constexpr std::uint64_t checksum = 14695981039346656037U;
  CHECK(numerical_gate{}(checksum, checksum).pass);
  CHECK_HAS(numerical_gate::bf16()(checksum + 1, checksum).reason, "is 14695981039346656038");
  CHECK(!numerical_gate{}(std::vector{100'000, 7}, std::vector{100'001, 7}).pass);
  CHECK(numerical_gate{.absolute = 1}(std::vector{100'000, 7}, std::vector{100'001, 7}).pass);
}

TEST_CASE("infinities pass only where the reference has the same") {
  constexpr double inf = std::numeric_limits<double>::infinity();
  CHECK(numerical_gate{}(std::vector{-inf, 1.0, 2.0}, std::vector{-inf, 1.0, 2.0}).pass);
  CHECK(!numerical_gate{}(std::vector{inf, 1.0, 2.0}, std::vector{-inf, 1.0, 2.0}).pass);
  CHECK(!numerical_gate{}(std::vector{-inf, 0.0, 0.0}, std::vector{-inf, 1.0, 2.0}).pass);
}

TEST_CASE("rounding at the ends of a type's range is no error, but losing the output is") {
  constexpr double inf = std::numeric_limits<double>::infinity();
  const auto in_fp16 = [](const std::vector<double>& actual, const std::vector<double>& reference) {
    return numerical_gate{}(actual, reference, precision::fp16).pass;
  };
  CHECK(in_fp16({-inf, 1, 2}, {-1e9, 1, 2}));
  CHECK(!in_fp16({-inf, 1, 2}, {-1e4, 1, 2}));
  CHECK(!in_fp16({inf, 1, 2}, {-1e9, 1, 2}));
  CHECK(in_fp16({17 * 0x1p-24, 34 * 0x1p-24}, {1e-6, 2e-6}));
  CHECK(!in_fp16({0, 0}, {1e-8, 2e-8}));
}

TEST_CASE("with no goal, a score may move by its tolerance and no further, either way") {
  const accuracy_gate unsaid{.tolerance = 0.1};
  CHECK(unsaid(2.05, 2).pass);
  CHECK(!unsaid(1.8, 2).pass);
  CHECK_HAS(unsaid(2.2, 2).reason, "give the goal");
  CHECK(accuracy_gate{.tolerance = 0.1, .goal = goal::max}(2.2, 2).pass);
}
