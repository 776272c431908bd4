// What one core does to a row. Every length is a multiple of 32.
#include <aie_api/aie.hpp>

#include "accurate.hpp"

extern "C" void rms_norm_row(const bfloat16* x, const bfloat16* gain, float epsilon, bfloat16* y,
                             unsigned n) {
  aie::set_rounding(aie::rounding_mode::conv_even);
  auto squares = aie::zeros<accfloat, 32>();
  for (unsigned i = 0; i < n; i += 32) squares = aie::mac_square(squares, aie::load_v<32>(x + i));
  const float mean = aie::reduce_add(squares.to_vector<float>()) / static_cast<float>(n);
  const float scale = aie::invsqrt(mean + epsilon);
  for (unsigned i = 0; i < n; i += 32) {
    const auto weighted = aie::mul(aie::load_v<32>(x + i), aie::load_v<32>(gain + i));
    aie::store_v(y + i, aie::mul(weighted.to_vector<float>(), scale).to_vector<bfloat16>());
  }
}

/// Turns element i with element i + `half`. `turn` has the cosines, and then the sines.
extern "C" void rope_head(bfloat16* x, const bfloat16* turn, unsigned half) {
  aie::set_rounding(aie::rounding_mode::conv_even);
  for (unsigned i = 0; i < half; i += 32) {
    const auto a = aie::load_v<32>(x + i), b = aie::load_v<32>(x + half + i);
    const auto cosine = aie::load_v<32>(turn + i), sine = aie::load_v<32>(turn + half + i);
    const auto minus_sine = aie::sub(aie::zeros<bfloat16, 32>(), sine);
    aie::store_v(x + i, aie::mac(aie::mul(a, cosine), b, minus_sine).to_vector<bfloat16>());
    aie::store_v(x + half + i, aie::mac(aie::mul(a, sine), b, cosine).to_vector<bfloat16>());
  }
}

/// silu(g) = h + h tanh(h) with h = g / 2, which needs no division.
extern "C" void silu_mul_row(const bfloat16* gate, const bfloat16* up, bfloat16* y, unsigned n) {
  aie::set_rounding(aie::rounding_mode::conv_even);
  for (unsigned i = 0; i < n; i += 32) {
    const auto half = aie::mul(aie::load_v<32>(gate + i), bfloat16(0.5F));
    const auto silu =
        aie::mac(half, half.to_vector<bfloat16>(), accurate_tanh(half.to_vector<float>()));
    aie::store_v(
        y + i, aie::mul(silu.to_vector<bfloat16>(), aie::load_v<32>(up + i)).to_vector<bfloat16>());
  }
}

extern "C" void add_row(const bfloat16* a, const bfloat16* b, bfloat16* y, unsigned n) {
  aie::set_rounding(aie::rounding_mode::conv_even);
  for (unsigned i = 0; i < n; i += 32)
    aie::store_v(y + i, aie::add(aie::load_v<32>(a + i), aie::load_v<32>(b + i)));
}

extern "C" void begin_attention(float* running, float* mixed, unsigned size) {
  running[0] = -1e30F;
  running[1] = 0;
  for (unsigned i = 0; i < size; i += 16) aie::store_v(mixed + i, aie::zeros<float, 16>());
}

/// One step of an online softmax: a query against `count` keys, of up to 32. `running` holds the
/// largest score so far and the sum of the weights, and `mixed` the weighted sum of the values.
extern "C" void attend(const bfloat16* query, const bfloat16* keys, const bfloat16* values,
                       unsigned count, unsigned size, float* running, float* mixed) {
  aie::set_rounding(aie::rounding_mode::conv_even);
  const float scale = 1.442695F * aie::invsqrt(static_cast<float>(size));  // in powers of two
  auto scores = aie::zeros<float, 32>();
  for (unsigned p = 0; p < count; ++p) {
    auto dot = aie::zeros<accfloat, 32>();
    for (unsigned i = 0; i < size; i += 32)
      dot = aie::mac(dot, aie::load_v<32>(query + i), aie::load_v<32>(keys + (p * size + i)));
    scores.set(scale * aie::reduce_add(dot.to_vector<float>()), p);
  }
  scores = aie::select(aie::broadcast<float, 32>(-1e30F), scores,
                       aie::mask<32>::from_uint32(~0U >> (32 - count)));
  const float top = aie::reduce_max(aie::max(scores, running[0]));
  const auto weights = accurate_exp2(aie::sub(scores, top));
  const float fade = accurate_exp2(aie::broadcast<float, 32>(running[0] - top)).get(0);
  running[0] = top;
  running[1] =
      running[1] * fade + aie::reduce_add(aie::mul(weights, bfloat16(1.0F)).to_vector<float>());
  for (unsigned i = 0; i < size; i += 32) {
    auto sum = aie::mul(aie::load_v<32>(mixed + i), fade);
    for (unsigned p = 0; p < count; ++p)
      sum = aie::mac(sum, aie::load_v<32>(values + (p * size + i)), weights.get(p));
    aie::store_v(mixed + i, sum.to_vector<float>());
  }
}

extern "C" void finish_attention(const float* running, const float* mixed, bfloat16* y,
                                 unsigned size) {
  aie::set_rounding(aie::rounding_mode::conv_even);
  const float scale = aie::inv(running[1]);
  for (unsigned i = 0; i < size; i += 32)
    aie::store_v(y + i, aie::mul(aie::load_v<32>(mixed + i), scale).to_vector<bfloat16>());
}
