// What one core does for a matrix product.
#include <aie_api/aie.hpp>

/// The depth of the tiles that `gemm_tile` is built for.
constexpr unsigned tile_k = 32;

/// c += a b. Each is a grid of 8 by 8 blocks, by rows. Four sums are kept, so that each block that
/// is loaded is used twice.
extern "C" void gemm_tile(const bfloat16* a, const bfloat16* b, float* c, unsigned m, unsigned n) {
  aie::set_rounding(aie::rounding_mode::conv_even);  // for the operands' way into bfp16
  using product = aie::mmul<8, 8, 8, bfloat16, bfloat16>;
  for (unsigned i = 0; i < m; i += 16) {
    for (unsigned j = 0; j < n; j += 16) {
      float* const upper = c + (i * n + j * 8);
      float* const lower = upper + std::size_t{8} * n;
      product c00(aie::load_v<64>(upper));
      product c01(aie::load_v<64>(upper + 64));
      product c10(aie::load_v<64>(lower));
      product c11(aie::load_v<64>(lower + 64));
      for (unsigned k = 0; k < tile_k; k += 8) {
        const auto a0 = aie::load_v<64>(a + (i * tile_k + k * 8));
        const auto a1 = aie::load_v<64>(a + ((i + 8) * tile_k + k * 8));
        const auto b0 = aie::load_v<64>(b + (k * n + j * 8));
        const auto b1 = aie::load_v<64>(b + (k * n + j * 8 + 64));
        c00.mac(a0, b0);
        c01.mac(a0, b1);
        c10.mac(a1, b0);
        c11.mac(a1, b1);
      }
      aie::store_v(upper, c00.to_vector<float>());
      aie::store_v(upper + 64, c01.to_vector<float>());
      aie::store_v(lower, c10.to_vector<float>());
      aie::store_v(lower + 64, c11.to_vector<float>());
    }
  }
}

/// y = scale x, in bf16. `count` is a multiple of 32.
extern "C" void drain(const float* x, float scale, bfloat16* y, unsigned count) {
  aie::set_rounding(aie::rounding_mode::conv_even);
  for (unsigned i = 0; i < count; i += 32)
    aie::store_v(y + i, aie::mul(aie::load_v<32>(x + i), scale).to_vector<bfloat16>());
}

/// y = w x for `m` rows of `k`, which is a multiple of 64.
extern "C" void gemv_rows(const bfloat16* w, const bfloat16* x, float* y, unsigned m, unsigned k) {
  for (unsigned row = 0; row < m; ++row, w += k) {
    auto sum = aie::zeros<accfloat, 64>();
    for (unsigned i = 0; i < k; i += 64)
      sum = aie::mac(sum, aie::load_v<64>(w + i), aie::load_v<64>(x + i));
    y[row] = aie::reduce_add(sum.to_vector<float>());
  }
}
