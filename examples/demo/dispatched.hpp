// The decoder's matrix products, with a tiling that is chosen for each call.
#pragma once

#include <array>
#include <cstdint>
#include <pleach/pleach.hpp>
#include <utility>
#include <vector>

#include "kernels/cpu/kernels.hpp"

namespace demo {

/// m, n and k.
using product_shape = std::array<std::int64_t, 3>;

inline pleach::configuration sizes_of(const product_shape& s) {
  return {{"m", s[0]}, {"n", s[1]}, {"k", s[2]}};
}

inline cpu::tiling tiling_of(const pleach::configuration& c) {
  return {.rows = c["rows"].as<std::size_t>(),
          .vectors = c["vectors"].as<std::size_t>(),
          .row_block = c["row_block"].as<std::size_t>()};
}

/// Weights in panels of every width, so that any tiling can run at once.
struct any_width {
  std::array<cpu::panels<float>, cpu::max_tile_vectors> by_vectors;

  explicit any_width(const decoder::matrix& w) {
    for (std::size_t i = 0; i < by_vectors.size(); ++i) by_vectors[i].pack(w, i + 1);
  }

  void multiply(decoder::input x, const cpu::tiling& tiles, cpu::epilogue how,
                decoder::output y) const {
    cpu::gemm(x, by_vectors[tiles.vectors - 1], tiles, how, y);
  }
};

/// One product on seeded numbers, with the plain loops' result.
class product_trial {
 public:
  explicit product_trial(const product_shape& s,
                         pleach::random_source random = pleach::random_source(1))
      : product_trial(seeded(s[0], s[2], random), seeded(s[1], s[2], random)) {}

  [[nodiscard]] pleach::gate_report check(const cpu::tiling& tiles) {
    std::fill(y_.begin(), y_.end(), NAN);
    w_.multiply(x_, tiles, cpu::epilogue::store, y_);
    return pleach::numerical_gate::fp32()(y_, expected_);
  }

  /// The mean of some calls, in microseconds.
  [[nodiscard]] double time(const cpu::tiling& tiles) {
    constexpr int calls = 16;
    w_.multiply(x_, tiles, cpu::epilogue::store, y_);
    return 1e6 / calls * pleach::seconds_of([&] {
             for (int i = 0; i < calls; ++i) w_.multiply(x_, tiles, cpu::epilogue::store, y_);
           });
  }

 private:
  product_trial(decoder::matrix x, const decoder::matrix& w)
      : x_(std::move(x.values)), w_(w), y_(x.outputs * w.outputs), expected_(y_) {
    cpu::linear_by_rows<cpu::plain_ops>(x_, w, expected_);
  }

  static decoder::matrix seeded(std::int64_t rows, std::int64_t columns,
                                pleach::random_source& random) {
    return decoder::seeded_matrix(static_cast<std::size_t>(rows), static_cast<std::size_t>(columns),
                                  random);
  }

  std::vector<float> x_;
  any_width w_;
  std::vector<float> y_;
  std::vector<float> expected_;
};

/// The vectorised kernels. For each product, `dispatch(shape, run)` must call `run(tiling)`.
template <class Dispatch>
class dispatched_kernels : public cpu::kernels {
 public:
  using weight = any_width;

  dispatched_kernels(const decoder::shape& s, Dispatch dispatch)
      : cpu::kernels(s, {.vectorise_attention = true,
                         .vectorise_pointwise = true,
                         .rope_table = true,
                         .reuse_buffers = true}),
        dispatch_(std::move(dispatch)) {}

  static weight prepare(const decoder::matrix& m) { return weight(m); }

  void linear(decoder::input x, const weight& w, decoder::output y) {
    product(x, w, cpu::epilogue::store, y);
  }
  void linear_add(decoder::input x, const weight& w, decoder::output y) {
    product(x, w, cpu::epilogue::add, y);
  }
  void gated_linear(decoder::input x, const weight& gate, const weight& up, decoder::output y) {
    product(x, gate, cpu::epilogue::store, y);
    product(x, up, cpu::epilogue::gate, y);
  }

 private:
  void product(decoder::input x, const weight& w, cpu::epilogue how, decoder::output y) {
    const auto k = static_cast<std::int64_t>(w.by_vectors[0].inputs());
    const product_shape shape{std::ssize(x) / k,
                              static_cast<std::int64_t>(w.by_vectors[0].outputs()), k};
    dispatch_(shape, [&](const cpu::tiling& tiles) { w.multiply(x, tiles, how, y); });
  }

  Dispatch dispatch_;
};

}  // namespace demo
