// Whatever the scale, the mask, the type and the nesting, honest rounding passes the numerical gate
// and a planted error fails it.
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <pleach/core/random.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <tuple>
#include <vector>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

/// A short type as a library would define it.
template <int Bits>
struct short_float {
  explicit short_float(double x) {
    int exponent = 0;
    const double fraction = std::frexp(x, &exponent);
    const double rounded = std::ldexp(std::round(std::ldexp(fraction, Bits)), exponent - Bits);
    code = static_cast<std::uint16_t>(values().size());
    values().push_back(std::isinf(x) ? x : rounded);
  }
  explicit operator double() const { return values()[code]; }
  explicit operator float() const { return static_cast<float>(values()[code]); }

  /// Two bytes cannot hold the range that is tested, so they point into this.
  static std::vector<double>& values() {
    static std::vector<double> all;
    return all;
  }
  std::uint16_t code;
};

struct drawn_output {
  std::vector<double> values;
  std::vector<std::size_t> visible;
  double scale = 1;
};

drawn_output draw_output(random_source& random, double least_scale) {
  drawn_output out{.values = {},
                   .visible = {},
                   .scale = least_scale * std::pow(1e3 / least_scale, random.uniform())};
  const std::array fills{-1e9, -1e30, 1e12, -std::numeric_limits<double>::infinity()};
  const double fill = fills[random.below(fills.size())];
  const std::size_t size = 1 + random.below(random.below(2) == 0 ? 20 : 2000);
  const double hidden = std::array{0.0, 0.01, 0.5, 0.99}[random.below(4)];
  const double mean = std::array{0.0, 0.0, 3.0}[random.below(3)];
  for (std::size_t i = 0; i < size; ++i) {
    const bool shown = i == 0 || random.uniform() >= hidden;
    if (shown) out.visible.push_back(i);
    out.values.push_back(shown ? out.scale * (mean + random.normal()) : fill);
  }
  return out;
}

enum class planted : std::uint8_t { zeros, one_element, factor, sign };

std::vector<double> with_error(const drawn_output& right, planted kind, random_source& random) {
  std::vector<double> wrong = right.values;
  if (kind == planted::one_element) {
    wrong[right.visible[random.below(right.visible.size())]] += 2 * right.scale;
    return wrong;
  }
  for (const std::size_t i : right.visible)
    wrong[i] *= kind == planted::zeros ? 0 : kind == planted::factor ? 1.05 : -1;
  return wrong;
}

template <class T>
void check_property(double least_scale = 1e-20) {
  const auto held = [](const std::vector<double>& values) {
    std::vector<T> out;
    out.reserve(values.size());
    for (const double x : values) out.push_back(static_cast<T>(x));
    return out;
  };
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    if constexpr (sizeof(T) == 2) T::values().clear();
    random_source random(seed);
    const drawn_output own = draw_output(random, least_scale),
                       beside = draw_output(random, least_scale);
    const auto passes = [&](const std::vector<double>& actual) {
      const numerical_gate gate;
      const bool alone = gate(held(actual), own.values).pass;
      CHECK(gate(std::tuple(held(beside.values), 7, std::vector{held(actual), held(beside.values)}),
                 std::tuple(beside.values, 7, std::vector{own.values, beside.values}))
                .pass == alone);
      return alone;
    };
    CHECK(passes(own.values));
    for (const planted kind :
         {planted::zeros, planted::one_element, planted::factor, planted::sign})
      CHECK(!passes(with_error(own, kind, random)));
  }
}

}  // namespace

TEST_CASE("honest rounding passes the gate and a planted error fails it, in each type") {
  check_property<double>();
  check_property<float>();
  check_property<short_float<11>>(1e-3);  // fp16 underflows not far below that
  check_property<short_float<8>>();
}

TEST_CASE("sums in another order pass the gate, though some cancel") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    random_source random(seed);
    std::vector<float> forward(1 + random.below(300)), backward(forward.size()), terms(256);
    for (std::size_t i = 0; i < forward.size(); ++i) {
      for (float& x : terms) x = static_cast<float>(random.normal());
      for (std::size_t k = 0; k < terms.size(); ++k) {
        forward[i] += terms[k];
        backward[i] += terms[terms.size() - 1 - k];
      }
    }
    CHECK(numerical_gate{}(backward, forward).reason == "");
  }
}

TEST_CASE("a type's limits are its own") {
  const auto off_by = [](auto type, double error) {
    using T = decltype(type);
    return numerical_gate{}(std::vector{T(1 + error), T(2 + 2 * error)}, std::vector{1.0, 2.0})
        .pass;
  };
  CHECK(!off_by(0.0, 1e-6));
  CHECK(off_by(0.0F, 1e-6));
  CHECK(!off_by(0.0F, 1e-3));
  CHECK(!off_by(short_float<11>(0), 4e-3));
  CHECK(off_by(short_float<8>(0), 3e-3));
}
