// The matrix products among a PyTorch trace's operators.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/core/configuration.hpp>
#include <pleach/io/profiles/trace_events.hpp>
#include <string_view>

namespace pleach::detail {

/// Its `batch`, `m`, `n`, `k` and `type`. Only the innermost operators count, since `linear` and
/// `matmul` call one of them. One that is not batched has the batch 1.
inline std::optional<configuration> product_sizes(std::string_view name, const traced_inputs& in) {
  struct product {
    std::string_view name;
    std::size_t left;  ///< The place of its left operand among its inputs.
    std::size_t rank;
  };
  constexpr std::array<product, 7> products{{{"aten::mm", 0, 2},
                                             {"aten::addmm", 1, 2},
                                             {"aten::_addmm_activation", 1, 2},
                                             {"aten::_scaled_mm", 0, 2},
                                             {"aten::_int_mm", 0, 2},
                                             {"aten::bmm", 0, 3},
                                             {"aten::baddbmm", 1, 3}}};
  const auto* const op = std::find_if(products.begin(), products.end(),
                                      [&](const product& p) { return p.name == name; });
  if (op == products.end() || in.dimensions.size() < op->left + 2) return std::nullopt;
  const std::vector<std::int64_t>& left = in.dimensions[op->left];
  const std::vector<std::int64_t>& right = in.dimensions[op->left + 1];
  if (left.size() != op->rank || right.size() != op->rank) return std::nullopt;
  return configuration{{"batch", op->rank == 3 ? left[0] : 1},
                       {"m", left[op->rank - 2]},
                       {"n", right.back()},
                       {"k", left.back()},
                       {"type", op->left < in.types.size() ? in.types[op->left] : "unknown"}};
}

}  // namespace pleach::detail
