#include <pleach/gate/numerical_gate.hpp>

#include "kernels/cpu/kernels.hpp"
#include "tests/support/doctest.hpp"

namespace {

// No size is a multiple of any vector width.
constexpr decoder::shape ragged{
    .layers = 2, .heads = 3, .kv_heads = 1, .head_size = 22, .hidden = 77, .vocabulary = 101};

std::vector<float> logits_with(const cpu::choices& choices, bool kv_cache) {
  static const decoder::model model = decoder::seeded_model(ragged, 1);
  const std::vector<std::size_t> tokens{5, 99, 0, 17, 17, 42, 100, 3, 8, 61, 2, 70, 33};
  return decoder::runner(model, cpu::kernels(ragged, choices), kv_cache).run(tokens, 10);
}

}  // namespace

TEST_CASE("the tiled GEMM matches plain loops at ragged sizes, with every epilogue") {
  pleach::random_source random(1);
  for (int i = 0; i < 150; ++i) {
    const decoder::matrix w =
        decoder::seeded_matrix(1 + random.below(90), 1 + random.below(40), random);
    const decoder::matrix x = decoder::seeded_matrix(1 + random.below(20), w.inputs, random);
    const cpu::tiling tiles{1 + random.below(cpu::max_tile_rows),
                            1 + random.below(cpu::max_tile_vectors), 1 + random.below(24)};
    const auto how = static_cast<cpu::epilogue>(i % 3);
    std::vector<float> actual = decoder::seeded_matrix(x.outputs * w.outputs, 1, random).values;
    std::vector<float> expected = actual;
    std::vector<float> product(actual.size());
    cpu::linear_by_rows<cpu::plain_ops>(x.values, w, product);
    if (how == cpu::epilogue::store) expected = product;
    if (how == cpu::epilogue::add)
      cpu::plain_ops::add_scaled(expected.data(), 1, product.data(), product.size());
    if (how == cpu::epilogue::gate)
      cpu::plain_ops::gate(expected.data(), product.data(), product.size());
    cpu::gemm(x.values, cpu::panels<float>(w, tiles.vectors), tiles, how, actual);
    REQUIRE(pleach::numerical_gate::fp32()(actual, expected).reason == "");
  }
}

TEST_CASE("the vector exponential is accurate to a few units in the last place") {
  for (int i = -860; i < 860; ++i) {
    const float x = 0.1003F * static_cast<float>(i);
    REQUIRE(cpu::exp(cpu::floats{} + x)[0] / std::exp(static_cast<double>(x)) ==
            doctest::Approx(1).epsilon(3e-7));
  }
}

TEST_CASE("attention and RoPE match a calculation by hand") {
  const decoder::shape tiny{.heads = 1, .kv_heads = 1, .head_size = 2};
  cpu::kernels k(tiny, {});
  std::vector<float> x{1, 0, 1, 0};
  k.rope(x, 2, 0);
  CHECK(x == std::vector<float>{1, 0, std::cos(1.0F), std::sin(1.0F)});
  // The second query scores 0 and ln 3, so it takes a quarter and three quarters.
  const std::vector<float> queries{9, 9, std::log(3.0F) * std::sqrt(2.0F), 0};
  k.attention(queries, std::vector<float>{0, 1, 1, 0}, std::vector<float>{4, 8, 8, 0}, x);
  CHECK(pleach::numerical_gate::fp32()(x, std::vector{4, 8, 7, 2}).pass);
}

TEST_CASE("any mix of exact changes leaves the decoder's logits alone") {
  const std::vector<float> reference = logits_with({}, false);
  pleach::random_source random(2);
  const auto coin = [&] { return random.chance(0.6); };
  for (int i = 0; i < 24; ++i) {
    const cpu::choices choices{coin(),
                               coin(),
                               coin(),
                               coin(),
                               coin(),
                               coin(),
                               coin(),
                               coin(),
                               cpu::precision::fp32,
                               {1 + random.below(8), 1 + random.below(4), 7}};
    REQUIRE(pleach::numerical_gate::fp32()(logits_with(choices, coin()), reference).reason == "");
  }
}

TEST_CASE("bf16 weights pass the gate, and int8 weights do not") {
  const auto passes = [](cpu::precision p) {
    return pleach::numerical_gate::bf16()(
               logits_with({.tile_gemm = true, .pack_weights = true, .weights = p}, true),
               logits_with({}, false))
        .pass;
  };
  CHECK(passes(cpu::precision::bf16));
  CHECK(!passes(cpu::precision::int8));
}
