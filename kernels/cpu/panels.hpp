// Weights laid out for the tiled GEMM.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "kernels/cpu/simd.hpp"
#include "kernels/decoder/model.hpp"

namespace cpu {

/// The outputs are cut into panels `vectors` vectors wide, the last padded with zeros. Within a
/// panel the weights of one input lie together, so the GEMM reads it once from end to end.
///
/// `Element` is float, uint16_t for bf16, or int8_t with one scale for the whole matrix.
template <class Element>
class panels {
 public:
  panels() = default;
  panels(const decoder::matrix& w, std::size_t vectors) { pack(w, vectors); }

  void pack(const decoder::matrix& w, std::size_t vectors) {
    outputs_ = w.outputs;
    inputs_ = w.inputs;
    vectors_ = vectors;
    if constexpr (std::is_same_v<Element, std::int8_t>) {
      float peak = 1e-30F;
      for (const float v : w.values) peak = std::max(peak, std::abs(v));
      scale_ = peak / 127;
    }
    const std::size_t count = (outputs_ + width() - 1) / width();
    rows_.resize(count * inputs_ * vectors);
    for (std::size_t n = 0; n < count * width(); n += lanes) {
      row* const to = &rows_[n / width() * inputs_ * vectors + n % width() / lanes];
      for (std::size_t k = 0; k < inputs_; ++k) {
        for (std::size_t i = 0; i < lanes; ++i) {
          to[k * vectors].values[i] =
              n + i < outputs_ ? narrow(w.values[(n + i) * inputs_ + k]) : Element{};
        }
      }
    }
  }

  /// One vector's worth, aligned so that no load straddles two cache lines.
  struct alignas(lanes * sizeof(Element)) row {
    std::array<Element, lanes> values;
  };

  [[nodiscard]] std::size_t outputs() const noexcept { return outputs_; }
  [[nodiscard]] std::size_t inputs() const noexcept { return inputs_; }
  [[nodiscard]] std::size_t vectors() const noexcept { return vectors_; }
  [[nodiscard]] std::size_t width() const noexcept { return vectors_ * lanes; }
  [[nodiscard]] float scale() const noexcept { return scale_; }

  /// The panel that begins at output `n`.
  [[nodiscard]] const row* panel(std::size_t n) const { return &rows_[n / lanes * inputs_]; }

 private:
  [[nodiscard]] Element narrow(float v) const {
    if constexpr (std::is_same_v<Element, std::uint16_t>) {
      const auto bits = std::bit_cast<std::uint32_t>(v);
      return static_cast<Element>((bits + 0x7fffU + ((bits >> 16U) & 1U)) >>
                                  16U);  // to nearest even
    } else if constexpr (std::is_same_v<Element, std::int8_t>) {
      return static_cast<Element>(std::lround(v / scale_));
    } else {
      return v;
    }
  }

  std::size_t outputs_ = 0;
  std::size_t inputs_ = 0;
  std::size_t vectors_ = 1;
  float scale_ = 1;
  std::vector<row> rows_;
};

}  // namespace cpu
