// Kernels as people write them, on the host.
#include <cmath>
#include <pleach/hip/host_device.hpp>

#include "tests/support/doctest.hpp"

namespace {

using pleach::hip::argument;
using element = pleach::hip::argument::element;

/// Scales each row of halves by its largest value, into bf16.
constexpr const char* row_scale = R"(
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include <hip/hip_bf16.h>
#include <cmath>
#include <cstdint>

template <class T> __device__ T* scratch() {
  extern __shared__ __align__(16) unsigned char bytes[];  // an extern __shared__ in a template
  return reinterpret_cast<T*>(bytes);
}

extern "C" __global__ void row_scale(const __half2* x, __hip_bfloat16* y, float* sums) {
  HIP_DYNAMIC_SHARED(float, peaks)
  static __shared__ half total;
  const uint32_t t = threadIdx.x;
  const half2 pair = x[t];
  scratch<float>()[t] = __half2float(__hmax(pair.x, __high2half(pair)));
  if (t == 0) total = __hadd(__float2half(2048.0f), 1) * half(0.5f);
  __syncthreads();
  float peak = -INFINITY;
  for (int i = 0; i < min(blockDim.x, 4); ++i) peak = fmaxf(peak, peaks[i]);
  const float2 both = __half22float2(pair);
  y[2 * t] = __float2bfloat16(both.x / peak);
  y[2 * t + 1] = both.y / peak;
  sums[t] = total;
})";

}  // namespace

TEST_CASE("a kernel with dynamic LDS, fp16 and bf16 runs unedited, and its LDS is watched") {
  auto host = pleach::hip::host_device::open().value();
  std::vector<argument> arguments;
  const auto run = [&](const std::string& text, unsigned lds_bytes) {
    arguments = {
        {argument::use::input, std::vector<float>{1, -2, 3, 0.5, 0, 1, 2, 1.5}, element::f16},
        argument::output(8, element::bf16),
        argument::output(4)};
    const auto failed =
        host.run({"row_scale", text}, {.block = {4, 1, 1}, .lds_bytes = lds_bytes}, arguments)
            .failure;
    return failed ? failed->message + failed->log : "";
  };
  REQUIRE(run(row_scale, 16) == "");
  // A third rounds up to 171 / 512 in bf16, and in fp16 2048 + 1 rounds to the even 2048.
  const float third = 171.0F / 512;
  CHECK(arguments[1].values() ==
        std::vector<float>{third, -2 * third, 1, third / 2, 0, third, 2 * third, 0.5});
  CHECK(arguments[2].values() == std::vector<float>(4, 1024));

  CHECK_HAS(run(row_scale, 12), "beyond the launch's 12 bytes of dynamic LDS");
  CHECK_HAS(run(row_scale, 65540), "the limit on local memory");
  CHECK_HAS(run(row_scale, 65536), "local memory (65538) exceeds limit");
  std::string racing = row_scale;
  pleach::detail::replace_all(racing, "__syncthreads();", "");
  CHECK_HAS(run(racing, 16), "a missing barrier");
}
