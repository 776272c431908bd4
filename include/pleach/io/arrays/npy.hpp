// NumPy's .npy files of numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <pleach/core/result.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <string_view>
#include <vector>

namespace pleach::detail {

/// An array of any shape, with its elements widened to `double`.
struct npy_array {
  std::vector<std::size_t> shape{};
  std::vector<double>
      values{};  ///< With the last index changing fastest, whatever the file's order.
  pleach::precision precision = precision::fp64;  ///< Of the file's type.
  std::vector<std::uint64_t>
      integers{};  ///< For 64-bit integers, which `values` round: their bits.
};

std::uint64_t unsigned_at(std::string_view bytes, bool big_endian = false);

/// Of f16, f32, f64, integers or truth values, in either byte order and either index order, with at
/// most 2^28 elements.
result<npy_array> read_npy(std::istream& in);

/// Limits that `gate` does not give are those of the coarser type.
gate_report gate_arrays(const numerical_gate& gate, const npy_array& actual,
                        const npy_array& reference);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/npy.ipp>
#endif
