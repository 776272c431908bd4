// NumPy's .npy files of floating-point numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <pleach/core/result.hpp>
#include <string_view>
#include <vector>

namespace pleach {

/// An array of any shape, with its elements widened to `double`.
struct npy_array {
  std::vector<std::size_t> shape{};
  std::vector<double>
      values{};  ///< With the last index changing fastest, whatever the file's order.
};

namespace detail {

std::uint64_t unsigned_at(std::string_view bytes, bool big_endian = false);

}  // namespace detail

/// Of f16, f32 or f64, in either byte order and either index order, with at most 2^28 elements.
result<npy_array> read_npy(std::istream& in);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/npy.ipp>
#endif
