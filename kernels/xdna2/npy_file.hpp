// An array of floats as the bytes of a .npy file.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace xdna2 {

/// Version 1 of the format, whose header ends on a multiple of 64 bytes.
inline std::string npy_file(const std::vector<std::size_t>& shape, std::span<const float> values) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::size_t before_header = 10, whole_header = 128;
  const std::string header = fmt::format(
      "{{'descr': '<f4', 'fortran_order': False, 'shape': ({},)}}", fmt::join(shape, ", "));
  std::string bytes =
      fmt::format("\x93NUMPY{:c}{:c}{:c}{:c}{:<{}}\n", 1, 0, whole_header - before_header, 0,
                  header, whole_header - before_header - 1);
  return bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

}  // namespace xdna2
