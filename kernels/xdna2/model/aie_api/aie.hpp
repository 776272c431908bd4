// The part of AMD's AIE API that the kernels use, computed on the host. It refuses the operands
// that `aie_api` refuses, and has the hardware's errors where AMD has published them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>

#include "../approximations.hpp"
#include "../machine.hpp"

struct accfloat {};

namespace aie {

template <class T, unsigned N>
struct vector {
  static_assert(std::has_single_bit(N) && N * sizeof(T) >= 16,
                "a vector has 128 bits, or a larger power of two");
  std::array<T, N> lanes;

  void set(T x, unsigned i) { lanes.at(i) = x; }
  [[nodiscard]] T get(unsigned i) const { return lanes.at(i); }

  /// The same bits.
  template <class U>
  [[nodiscard]] auto cast_to() const {
    return std::bit_cast<vector<U, N * sizeof(T) / sizeof(U)>>(*this);
  }
};

namespace model {

template <class T>
concept floating = std::same_as<T, float> || std::same_as<T, bfloat16>;

/// The second operand is a vector like the first, or one element of it. Nothing is converted.
template <class B, class T, unsigned N>
concept operand = std::same_as<B, vector<T, N>> || std::same_as<B, T>;

inline xdna2::core& state() { return *xdna2::core::active; }

template <class T, unsigned N, class Lane>
vector<T, N> each(Lane lane) {
  vector<T, N> out;
  const rounding_mode mode = state().rounding;
  for (unsigned i = 0; i < N; ++i) {
    if constexpr (std::is_same_v<T, bfloat16>) {
      out.lanes[i] = T(lane(i), mode);
    } else {
      out.lanes[i] = lane(i);
    }
  }
  return out;
}

/// Arithmetic on bf16 is done in float.
template <class T>
std::conditional_t<floating<T>, float, T> at(T scalar, unsigned /*any*/) {
  return scalar;
}
template <class T, unsigned N>
auto at(const vector<T, N>& v, unsigned i) {
  return at(v.lanes[i], i);
}

/// A product of floats is made of several of bf16, whose infinities cancel.
template <class T>
float product(float a, float b) {
  const float exact = a * b;
  return std::same_as<T, float> && std::isinf(exact) ? std::numeric_limits<float>::quiet_NaN()
                                                     : exact;
}

}  // namespace model

template <class Tag, unsigned N>
struct accum {
  vector<float, N> sums;

  template <model::floating T>
  void from_vector(const vector<T, N>& v) {
    sums = model::each<float, N>([&](unsigned i) { return model::at(v, i); });
  }
  template <model::floating T>
  [[nodiscard]] vector<T, N> to_vector() const {
    return model::each<T, N>([&](unsigned i) { return sums.lanes[i]; });
  }
};

template <unsigned N>
struct mask {
  std::uint32_t bits = 0;

  static mask from_uint32(std::uint32_t x) { return {x}; }
};

inline void set_rounding(rounding_mode mode) { model::state().rounding = mode; }

template <unsigned N, class T>
vector<T, N> load_v(const T* p) {
  vector<T, N> v;
  xdna2::core::active->check_access(p, sizeof v);
  std::copy_n(p, N, v.lanes.begin());
  return v;
}

template <class T, unsigned N>
void store_v(T* p, const vector<T, N>& v) {
  xdna2::core::active->check_access(p, sizeof v);
  std::copy_n(v.lanes.begin(), N, p);
}

template <class T, unsigned N>
vector<T, N> broadcast(T x) {
  return model::each<T, N>([&](unsigned i) { return model::at(x, i); });
}

template <class T, unsigned N>
auto zeros() {
  return std::conditional_t<std::is_same_v<T, accfloat>, accum<T, N>, vector<T, N>>{};
}

template <model::floating T, unsigned N, model::operand<T, N> B>
accum<accfloat, N> mac(const accum<accfloat, N>& sum, const vector<T, N>& a, const B& b) {
  model::state().products += N;
  return {model::each<float, N>([&](unsigned i) {
    return sum.sums.lanes[i] + model::product<T>(model::at(a, i), model::at(b, i));
  })};
}
template <model::floating T, unsigned N>
accum<accfloat, N> mac_square(const accum<accfloat, N>& sum, const vector<T, N>& a) {
  return mac(sum, a, a);
}
template <model::floating T, unsigned N, model::operand<T, N> B>
accum<accfloat, N> mul(const vector<T, N>& a, const B& b) {
  return mac({}, a, b);
}

template <class T, unsigned N, model::operand<T, N> B>
vector<T, N> add(const vector<T, N>& a, const B& b) {
  return model::each<T, N>([&](unsigned i) { return model::at(a, i) + model::at(b, i); });
}
template <class T, unsigned N, model::operand<T, N> B>
vector<T, N> sub(const vector<T, N>& a, const B& b) {
  return model::each<T, N>([&](unsigned i) { return model::at(a, i) - model::at(b, i); });
}
template <class T, unsigned N, model::operand<T, N> B>
vector<T, N> max(const vector<T, N>& a, const B& b) {
  return model::each<T, N>([&](unsigned i) { return std::max(model::at(a, i), model::at(b, i)); });
}
template <class T, unsigned N, model::operand<T, N> B>
vector<T, N> min(const vector<T, N>& a, const B& b) {
  return model::each<T, N>([&](unsigned i) { return std::min(model::at(a, i), model::at(b, i)); });
}

template <unsigned N>
vector<std::int32_t, N> upshift(const vector<std::int32_t, N>& v, unsigned bits) {
  return model::each<std::int32_t, N>([&](unsigned i) { return v.lanes[i] << bits; });
}

/// To the nearest, whatever the rounding mode.
template <std::same_as<std::int32_t> T, unsigned N>
vector<T, N> to_fixed(const vector<float, N>& v) {
  return model::each<T, N>([&](unsigned i) { return static_cast<T>(std::lrint(v.lanes[i])); });
}
template <std::same_as<float> T, unsigned N>
vector<T, N> to_float(const vector<std::int32_t, N>& v) {
  return model::each<T, N>([&](unsigned i) { return static_cast<T>(v.lanes[i]); });
}

/// `b` where the mask is set.
template <class T, unsigned N>
vector<T, N> select(const vector<T, N>& a, const vector<T, N>& b, const mask<N>& m) {
  return model::each<T, N>(
      [&](unsigned i) { return model::at((m.bits >> i & 1U) != 0 ? b : a, i); });
}

template <unsigned N>
float reduce_add(const vector<float, N>& v) {
  return std::accumulate(v.lanes.begin(), v.lanes.end(), 0.0F);
}
template <unsigned N>
float reduce_max(const vector<float, N>& v) {
  return *std::max_element(v.lanes.begin(), v.lanes.end());
}

inline float inv(float x) { return 1 / x; }
inline float invsqrt(float x) { return 1 / std::sqrt(x); }

template <unsigned N>
vector<float, N> inv(const vector<float, N>& v) {
  return model::each<float, N>([&](unsigned i) { return inv(v.lanes[i]); });
}

/// These two take floats and give bf16, and nothing else.
template <std::same_as<bfloat16> T, unsigned N>
vector<T, N> exp2(const vector<float, N>& v) {
  return model::each<T, N>([&](unsigned i) -> float { return xdna2::rough_exp2(v.lanes[i]); });
}
template <std::same_as<bfloat16> T, unsigned N>
vector<T, N> tanh(const vector<float, N>& v) {
  return model::each<T, N>([&](unsigned i) -> float { return xdna2::rough_tanh(v.lanes[i]); });
}

/// The fast path: both operands go through bfp16 in blocks along K, and the sums are FP32.
template <unsigned M, unsigned K, unsigned N, std::same_as<bfloat16> A, std::same_as<A> B>
class mmul {
  static_assert(M == 8 && K == 8 && N == 8, "only this shape is modelled");

 public:
  explicit mmul(const vector<float, 64>& start) : sum_{start} {}

  void mac(const vector<A, 64>& a, const vector<B, 64>& b) {
    std::array<float, 64> left, right;  // both with a row for each k
    for (unsigned i = 0; i < 64; ++i) {
      left[i] = a.lanes[i % 8 * 8 + i / 8];
      right[i] = b.lanes[i];
    }
    xdna2::quantise_columns(left, model::state().rounding);
    xdna2::quantise_columns(right, model::state().rounding);
    std::array<float, 64> c = sum_.sums.lanes;
    for (unsigned k = 0; k < 64; k += 8) {
      for (unsigned i = 0; i < 8; ++i) {
        for (unsigned j = 0; j < 8; ++j) c[i * 8 + j] += left[k + i] * right[k + j];
      }
    }
    sum_.sums.lanes = c;
    model::state().products += 512;
  }

  template <class T>
  [[nodiscard]] vector<T, 64> to_vector() const {
    return sum_.to_vector<T>();
  }

 private:
  accum<accfloat, 64> sum_;
};

}  // namespace aie
