// What stands in for HIP's device headers when a kernel is compiled for the host.
#pragma once

namespace pleach::detail {

inline constexpr const char* host_prelude = R"prelude(
struct pleach_index { unsigned x, y, z; };
struct pleach_place { pleach_index thread, block, block_size, grid_size; };
extern pleach_place pleach_here;
void pleach_barrier();
void pleach_count(unsigned operations);
const char* pleach_exchange(const void* mine, unsigned bytes);  // the wave's values, 64 bytes apart
unsigned pleach_lane();

#define threadIdx pleach_here.thread
#define blockIdx pleach_here.block
#define blockDim pleach_here.block_size
#define gridDim pleach_here.grid_size
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __syncthreads pleach_barrier
#ifdef PLEACH_ASAN
#define __shared__ static
#else
#define __shared__ static __attribute__((section("pleach_lds")))
#endif
extern "C" char pleach_dynamic_lds[];
struct pleach_lds_address {
  template <class T> operator T*() const { return reinterpret_cast<T*>(pleach_dynamic_lds); }
};
#define HIP_DYNAMIC_SHARED(type, name) type* const name = pleach_lds_address{};
#define __align__(n) __attribute__((aligned(n)))
constexpr int warpSize = PLEACH_WAVE;
using size_t = decltype(sizeof 0);

#define PLEACH_VECTORS(name, T)                                 \
  struct alignas(8) name##2 { T x, y; };                        \
  struct alignas(16) name##4 { T x, y, z, w; };                 \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }    \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
PLEACH_VECTORS(float, float)
PLEACH_VECTORS(int, int)
PLEACH_VECTORS(uint, unsigned)
template <class A, class B> auto min(A a, B b) { return a < b ? a : b; }
template <class A, class B> auto max(A a, B b) { return a < b ? b : a; }
template <class T> T __ldg(const T* p) { return *p; }
template <class T> T pleach_counted(unsigned n, T x) {
  pleach_count(n);
  return x;
}
#define fmaf(a, b, c) pleach_counted(1, float(a) * float(b) + float(c))
#define fmaxf(a, b) pleach_counted(1, __builtin_fmaxf(a, b))
#define fminf(a, b) pleach_counted(1, __builtin_fminf(a, b))
#define fabsf(x) __builtin_fabsf(x)
#define sqrtf(x) pleach_counted(4, __builtin_sqrtf(x))
#define rsqrtf(x) (1 / sqrtf(x))
#define expf(x) pleach_counted(8, __builtin_expf(x))
#define __expf expf
#define logf(x) pleach_counted(8, __builtin_logf(x))
#define __logf logf
#define exp2f(x) pleach_counted(4, __builtin_exp2f(x))
#define log2f(x) pleach_counted(4, __builtin_log2f(x))
#define powf(a, b) pleach_counted(16, __builtin_powf(a, b))
#define erff(x) pleach_counted(16, __builtin_erff(x))
#define floorf(x) __builtin_floorf(x)
#define rintf(x) __builtin_rintf(x)
#ifndef INFINITY
#define INFINITY __builtin_inff()
#endif
#define tanhf(x) pleach_counted(16, __builtin_tanhf(x))
#define sinf(x) pleach_counted(16, __builtin_sinf(x))
#define cosf(x) pleach_counted(16, __builtin_cosf(x))
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
template <class T> __attribute__((no_sanitize("thread"))) T atomicAdd(T* p, decltype(T{}) x) { const T old = *p; *p += x; return old; }
#define unsafeAtomicAdd atomicAdd

template <class T> T pleach_from(T x, unsigned lane) { return *reinterpret_cast<const T*>(pleach_exchange(&x, sizeof x) + 64 * lane); }
template <class T> T __shfl(T x, int lane, int width = warpSize) { return pleach_from(x, pleach_lane() / width * width + lane % width); }
template <class T> T __shfl_xor(T x, int mask, int width = warpSize) { return pleach_from(x, mask < width ? pleach_lane() ^ mask : pleach_lane()); }
template <class T> T __shfl_down(T x, unsigned by, int width = warpSize) { return pleach_from(x, pleach_lane() + (pleach_lane() % width + by < width ? by : 0)); }
template <class T> T __shfl_up(T x, unsigned by, int width = warpSize) { return pleach_from(x, pleach_lane() - (pleach_lane() % width >= by ? by : 0)); }

// For a tile of T by T, with E values of each operand in a lane: lane l holds A[l % T][E (l / T) + i]
// and B[E (l / T) + i][l % T]. It holds column l % T of D, whose rows go to the groups of T lanes in turn, four at a time.
template <unsigned T, unsigned E, class Halves, class Floats>
__attribute__((no_sanitize("thread"))) Floats pleach_mfma(Halves a, Halves b, Floats c, int, int, int) {
  static_assert(warpSize == 64 || T == 0, "MFMA is not supported in waves of 32");
  static_assert(sizeof a == 2 * E && sizeof c == T * T / 16, "these operands are not this instruction's");
  struct operands { float a[8], b[8]; } mine{};
  for (unsigned i = 0; i < E; ++i) {
    mine.a[i] = a[i];
    mine.b[i] = b[i];
  }
  const auto* wave = reinterpret_cast<const operands*>(pleach_exchange(&mine, sizeof mine));
  constexpr unsigned groups = 64 / T;
  const unsigned lane = pleach_lane();
  for (unsigned i = 0; i < T / groups; ++i) {
    const unsigned row = (i / 4 * groups + lane / T) * 4 + i % 4;
    for (unsigned k = 0; k < E * groups; ++k) c[i] += wave[k / E * T + row].a[k % E] * wave[k / E * T + lane % T].b[k % E];
  }
  return pleach_counted(T * E / 8, c);
}
#define __builtin_amdgcn_mfma_f32_16x16x16f16 pleach_mfma<16, 4>
#define __builtin_amdgcn_mfma_f32_32x32x8f16 pleach_mfma<32, 4>
#define __builtin_amdgcn_mfma_f32_16x16x32_f16 pleach_mfma<16, 8>
#define __builtin_amdgcn_mfma_f32_32x32x16_f16 pleach_mfma<32, 8>

template <class... Parameters>
void pleach_call(void (*kernel)(Parameters...), void* const* values) {
  struct call { call(void (*k)(Parameters...), Parameters... each) { k(each...); } };
  call{kernel, *static_cast<const Parameters*>(*values++)...};  // braces fix the order
}
template <class... Parameters>
const unsigned* pleach_sizes(void (*)(Parameters...)) {
  static const unsigned sizes[] = {sizeof(Parameters)..., 0};
  return sizes;
}
)prelude";

}  // namespace pleach::detail
