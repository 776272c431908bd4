// What stands in for HIP's headers of 16-bit numbers when a kernel is compiled for the host.
#pragma once

namespace pleach::detail {

/// hip_fp16.h, hip_bf16.h and hip_bfloat16.h all lead here. Each operation works in float and
/// rounds its result to nearest, as the device's own do.
inline constexpr const char* host_halves = R"halves(
#pragma once

struct pleach_fp16 {
  static unsigned short bits(double x) { return __builtin_bit_cast(unsigned short, _Float16(x)); }
  static float value(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
};
struct pleach_bf16 {
  static unsigned short bits(float x) {
    const unsigned all = __float_as_uint(x);
    return x != x ? 0x7fc0 : (all + 0x7fff + (all >> 16 & 1)) >> 16;
  }
  static float value(unsigned short bits) { return __uint_as_float(unsigned(bits) << 16); }
};

#define PLEACH_OPERATOR(type, op, result)                      \
  friend type operator op(type a, type b) { return result; } \
  type& operator op##=(type b) { return *this = *this op b; }

template <class Format> struct pleach_narrow {
  unsigned short data;
  pleach_narrow() = default;
  template <class T, class = decltype(T{} + 1.0), class = decltype(T{0.0F > 0})>
  pleach_narrow(T x) : data(Format::bits(x)) {}
  operator float() const { return Format::value(data); }
  static pleach_narrow of_bits(unsigned short bits) { return __builtin_bit_cast(pleach_narrow, bits); }
  pleach_narrow operator-() const { return of_bits(data ^ 0x8000); }
  PLEACH_OPERATOR(pleach_narrow, +, float(a) + float(b))
  PLEACH_OPERATOR(pleach_narrow, -, float(a) - float(b))
  PLEACH_OPERATOR(pleach_narrow, *, float(a) * float(b))
  PLEACH_OPERATOR(pleach_narrow, /, float(a) / float(b))
};

template <class Format> struct alignas(4) pleach_narrow2 {
  pleach_narrow<Format> x, y;
  pleach_narrow2() = default;
  pleach_narrow2(pleach_narrow<Format> low, pleach_narrow<Format> high) : x(low), y(high) {}
  pleach_narrow2 operator-() const { return {-x, -y}; }
  PLEACH_OPERATOR(pleach_narrow2, +, pleach_narrow2(a.x + b.x, a.y + b.y))
  PLEACH_OPERATOR(pleach_narrow2, -, pleach_narrow2(a.x - b.x, a.y - b.y))
  PLEACH_OPERATOR(pleach_narrow2, *, pleach_narrow2(a.x * b.x, a.y * b.y))
  PLEACH_OPERATOR(pleach_narrow2, /, pleach_narrow2(a.x / b.x, a.y / b.y))
};

using __half = pleach_narrow<pleach_fp16>;
using __half2 = pleach_narrow2<pleach_fp16>;
using half = __half;
using half2 = __half2;
using __hip_bfloat16 = pleach_narrow<pleach_bf16>;
using __hip_bfloat162 = pleach_narrow2<pleach_bf16>;
using hip_bfloat16 = __hip_bfloat16;

#define PLEACH_FUNCTIONS(one, two, name)                                                          \
  inline one __float2##name(float x) { return x; }                                                \
  inline one __float2##name##_rn(float x) { return x; }                                           \
  inline one __int2##name##_rn(int x) { return x; }                                               \
  inline float __##name##2float(one x) { return x; }                                              \
  inline one __ushort_as_##name(unsigned short bits) { return one::of_bits(bits); }               \
  inline unsigned short __##name##_as_ushort(one x) { return x.data; }                            \
  inline two make_##name##2(one low, one high) { return {low, high}; }                            \
  inline two __halves2##name##2(one low, one high) { return {low, high}; }                        \
  inline two __##name##2##name##2(one x) { return {x, x}; }                                       \
  inline two __float2##name##2_rn(float x) { return {x, x}; }                                     \
  inline two __floats2##name##2_rn(float low, float high) { return {low, high}; }                 \
  inline two __float22##name##2_rn(float2 v) { return {v.x, v.y}; }                               \
  inline float2 __##name##22float2(two v) { return {v.x, v.y}; }                                  \
  inline one __low2##name(two v) { return v.x; }                                                  \
  inline one __high2##name(two v) { return v.y; }                                                 \
  inline float __low2float(two v) { return v.x; }                                                 \
  inline float __high2float(two v) { return v.y; }                                                \
  inline one __hadd(one a, one b) { return a + b; }                                               \
  inline one __hsub(one a, one b) { return a - b; }                                               \
  inline one __hmul(one a, one b) { return a * b; }                                               \
  inline one __hdiv(one a, one b) { return a / b; }                                               \
  inline one __hfma(one a, one b, one c) { return pleach_counted(1, double(a) * double(b) + double(c)); } \
  inline one __hneg(one a) { return -a; }                                                         \
  inline one __habs(one a) { return fabsf(a); }                                                   \
  inline one __hmax(one a, one b) { return fmaxf(a, b); }                                         \
  inline one __hmin(one a, one b) { return fminf(a, b); }                                         \
  inline bool __heq(one a, one b) { return float(a) == float(b); }                                \
  inline bool __hlt(one a, one b) { return float(a) < float(b); }                                 \
  inline bool __hle(one a, one b) { return float(a) <= float(b); }                                \
  inline bool __hgt(one a, one b) { return float(a) > float(b); }                                 \
  inline bool __hge(one a, one b) { return float(a) >= float(b); }                                \
  inline bool __hisnan(one a) { return float(a) != float(a); }                                    \
  inline one hexp(one a) { return expf(a); }                                                      \
  inline one hlog(one a) { return logf(a); }                                                      \
  inline one hsqrt(one a) { return sqrtf(a); }                                                    \
  inline one hrsqrt(one a) { return rsqrtf(a); }                                                  \
  inline two __hadd2(two a, two b) { return a + b; }                                              \
  inline two __hsub2(two a, two b) { return a - b; }                                              \
  inline two __hmul2(two a, two b) { return a * b; }                                              \
  inline two __h2div(two a, two b) { return a / b; }                                              \
  inline two __hneg2(two a) { return -a; }                                                        \
  inline two __hfma2(two a, two b, two c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }
PLEACH_FUNCTIONS(__half, __half2, half)
PLEACH_FUNCTIONS(__hip_bfloat16, __hip_bfloat162, bfloat16)
)halves";

}  // namespace pleach::detail
