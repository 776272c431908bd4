// `exp2` and `tanh` to the precision of bf16. The hardware's own are wrong by several percent,
// which no gate lets through.
#pragma once

#include <aie_api/aie.hpp>
#include <cstdint>

/// 2^x = 2^whole 2^part. The first is packed into a float's exponent, and the second, with `part`
/// within a half, is Taylor's series up to the fourth power: wrong by 6e-5 at most.
inline aie::vector<float, 32> exp2_in_float(aie::vector<float, 32> x) {
  x = aie::min(aie::max(x, -100.0F), 100.0F);  // a product that overflows is NaN
  const auto whole = aie::to_fixed<std::int32_t>(x);
  const auto part = aie::sub(x, aie::to_float<float>(whole));
  auto series = aie::add(aie::mul(part, 0.00961813F).to_vector<float>(), 0.05550411F);
  series = aie::add(aie::mul(series, part).to_vector<float>(), 0.24022651F);
  series = aie::add(aie::mul(series, part).to_vector<float>(), 0.69314718F);
  series = aie::add(aie::mul(series, part).to_vector<float>(), 1.0F);
  const auto power = aie::upshift(aie::add(whole, std::int32_t{127}), 23).cast_to<float>();
  return aie::mul(series, power).to_vector<float>();
}

inline aie::vector<bfloat16, 32> rounded(const aie::vector<float, 32>& x) {
  aie::accum<accfloat, 32> sums;
  sums.from_vector(x);
  return sums.to_vector<bfloat16>();
}

inline aie::vector<bfloat16, 32> accurate_exp2(const aie::vector<float, 32>& x) {
  return rounded(exp2_in_float(x));
}

/// tanh(x) = 1 - 2 / (e^2x + 1)
inline aie::vector<bfloat16, 32> accurate_tanh(const aie::vector<float, 32>& x) {
  const auto grown = exp2_in_float(aie::mul(x, 2.88539008F).to_vector<float>());
  const auto rest = aie::mul(aie::inv(aie::add(grown, 1.0F)), -2.0F).to_vector<float>();
  return rounded(aie::add(rest, 1.0F));
}
