#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "kernels/xdna2/learned_costs.hpp"
#include "kernels/xdna2/model/aie_api/aie.hpp"
#include "kernels/xdna2/plan.hpp"
#include "tests/support/doctest.hpp"

TEST_CASE("illegal tilings, layouts and transfers are refused by the name of their rule") {
  using namespace xdna2;
  CHECK(check_gemm({2048, 2048, 896}, {32, 256, 32, 128}) == "tile_n x herd_n must divide N");
  CHECK_HAS(check_gemm({2048, 2048, 11008}, {32, 256, 32, 64}), "tile_k_l2 x N");
  CHECK(check_gemm({2048, 2048, 11008}, {32, 128, 32, 64}) == "");
  CHECK_HAS(check_gemm({2048, 2048, 2048}, {64, 256, 32, 128}), "overflow the 64 KiB");
  CHECK_HAS(check_gemm({128, 32, 64}, {}, 1056), "not aligned");
  CHECK_HAS(check_gemv(2048, 8192, {8, 1}), "L2");
  CHECK_HAS(check_dma(memory_dma, {{8, 1}, {8, 8}}, 2), "multiples of 4 bytes");
  CHECK_HAS(check_dma(core_dma, {{256, 2}, {2, 1}}, 2), "wraps at 255");
}

TEST_CASE("a bfp16 buffer of one byte for eight values is caught by the bounds check") {
  using namespace xdna2;
  machine m;
  core tile(m, 1024);
  const std::vector<unsigned char> packed(bfp16_bytes(512));
  const auto send = [&](std::size_t bytes) {
    dma({packed.data(), packed.size()}, tile.allocate<unsigned char>(bytes), packed.size());
  };
  CHECK_NOTHROW(send(576));
  CHECK_THROWS_WITH(send(512 / 8), "out of bounds: a DMA reaches 576 elements into a buffer of 64");
}

TEST_CASE(
    "the tiling that is found for any shape is legal once padded, and no slower than the "
    "smallest") {
  using namespace xdna2;
  pleach::random_source random(1);
  for (int i = 0; i < 30; ++i) {
    const gemm_shape s{1 + random.below(4096), 32 * (1 + random.below(400)),
                       32 * (1 + random.below(400))};
    const gemm_tiling t = best_tiling(s);
    CHECK(check_gemm(padded(s, t), t) == "");
    CHECK(modelled_us(gemm_launch(padded(s, t), t)) <= modelled_us(gemm_launch(padded(s, {}), {})));
  }
}

TEST_CASE("the model's exp2 is as far off as AMD measured the hardware's to be") {
  const auto worst_from = [](float lowest) {
    constexpr int steps = 100'000;
    double worst = 0;
    for (int i = 0; i <= steps; ++i) {
      const float x = lowest * static_cast<float>(i) / steps;
      worst =
          std::max(worst, std::abs(xdna2::rough_exp2(x) / std::exp2(static_cast<double>(x)) - 1));
    }
    return worst;
  };
  CHECK(std::abs(worst_from(-1) - 0.061) < 0.002);
  CHECK(std::abs(worst_from(-100) - 0.491) < 0.015);
}

namespace {

template <class A, class B>
constexpr bool multiplies = requires(A a, B b) { aie::mul(a, b); };
template <class A, class B>
constexpr bool adds = requires(A a, B b) { aie::add(a, b); };

}  // namespace

TEST_CASE("the model refuses operands of mixed types, as aie_api does") {
  using narrow = aie::vector<bfloat16, 32>;
  using wide = aie::vector<float, 32>;
  CHECK((multiplies<narrow, narrow> && multiplies<narrow, bfloat16> && adds<wide, float>));
  CHECK_FALSE((multiplies<narrow, wide> || multiplies<narrow, float> || multiplies<wide, double>));
  CHECK_FALSE((adds<wide, narrow> || adds<narrow, float>));
}

TEST_CASE("a device's times correct the cost model for a shape that it has not seen") {
  using namespace xdna2;
  std::vector<double> truth = fitted_weights().at("gemm");
  for (double& weight : truth) weight *= 3;
  truth.back() *= 4;  // the strided rows of B
  const auto launch_of = [](const gemm_shape& s, const gemm_tiling& t) {
    return gemm_launch(padded(s, t), t);
  };

  learned_costs costs;
  const gemm_shape seen{512, 576, 1536}, unseen{2048, 1536, 576};
  for (const gemm_tiling& t :
       {gemm_tiling{}, gemm_tiling{32, 64, 32, 32}, gemm_tiling{64, 64, 32, 96}})
    costs.learn(launch_of(seen, t), modelled_us(launch_of(seen, t), truth));
  for (const auto& [before, t] : gemm_tilings(unseen)) {
    const launch l = launch_of(unseen, t);
    CHECK(modelled_us(l, truth) / before > 3);
    CHECK(std::abs(std::log(costs.predict_us(l) / modelled_us(l, truth))) < 0.25);
  }
}
