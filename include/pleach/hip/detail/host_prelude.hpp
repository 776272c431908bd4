// What stands in for HIP's device headers when a kernel is compiled for the host.
#pragma once

namespace pleach::detail {

inline constexpr const char* host_prelude = R"prelude(
struct pleach_index { unsigned x, y, z; };
struct pleach_place { pleach_index thread, block, block_size, grid_size; };
extern pleach_place pleach_here;
void pleach_barrier();
void pleach_count(unsigned operations);
const char* pleach_exchange(const void* mine, unsigned bytes);  // the wave's values, 16 bytes apart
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
constexpr int warpSize = PLEACH_WAVE;
using size_t = decltype(sizeof 0);

struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
inline float2 make_float2(float x, float y) { return {x, y}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
template <class T> T min(T a, T b) { return a < b ? a : b; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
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
#define tanhf(x) pleach_counted(16, __builtin_tanhf(x))
#define sinf(x) pleach_counted(16, __builtin_sinf(x))
#define cosf(x) pleach_counted(16, __builtin_cosf(x))
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
template <class T> __attribute__((no_sanitize("thread"))) T atomicAdd(T* p, T x) { const T old = *p; *p += x; return old; }

template <class T> T pleach_from(T x, unsigned lane) { return *reinterpret_cast<const T*>(pleach_exchange(&x, sizeof x) + 16 * lane); }
template <class T> T __shfl(T x, int lane, int width = warpSize) { return pleach_from(x, pleach_lane() / width * width + lane % width); }
template <class T> T __shfl_xor(T x, int mask, int width = warpSize) { return pleach_from(x, mask < width ? pleach_lane() ^ mask : pleach_lane()); }
template <class T> T __shfl_down(T x, unsigned by, int width = warpSize) { return pleach_from(x, pleach_lane() + (pleach_lane() % width + by < width ? by : 0)); }
template <class T> T __shfl_up(T x, unsigned by, int width = warpSize) { return pleach_from(x, pleach_lane() - (pleach_lane() % width >= by ? by : 0)); }

// Lane l holds A[l % 16][4 (l / 16) + i], B[4 (l / 16) + i][l % 16] and D[4 (l / 16) + i][l % 16].
template <class Halves, class Floats>
Floats pleach_mfma(Halves a, Halves b, Floats c, int, int, int) {
  static_assert(warpSize == 64 || sizeof(Halves) == 0, "MFMA is not supported in waves of 32");
  const Halves mine[2] = {a, b};
  const auto* wave = reinterpret_cast<const Halves*>(pleach_exchange(mine, 16));
  for (unsigned i = 0, l = pleach_lane(); i < 4; ++i)
    for (unsigned k = 0; k < 16; ++k)
      c[i] += float(wave[2 * (k / 4 * 16 + l / 16 * 4 + i)][k % 4]) * float(wave[2 * (k / 4 * 16 + l % 16) + 1][k % 4]);
  return pleach_counted(8, c);
}
#define __builtin_amdgcn_mfma_f32_16x16x16f16 pleach_mfma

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
