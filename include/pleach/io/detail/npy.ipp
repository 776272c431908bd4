#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <pleach/detail/half.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/io/arrays/npy.hpp>
#include <pleach/io/text/file.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {
namespace detail {

struct npy_header {
  std::vector<std::size_t> shape{};
  char kind = 'f';  ///< As NumPy has it: f, i, u or b.
  std::size_t item_bytes = 0;
  bool big_endian = false;
  bool fortran = false;
};

inline result<npy_header> parse_npy_header(std::string text) {
  std::erase(text, ' ');
  std::replace(text.begin(), text.end(), '"', '\'');
  const auto between = [&](std::string_view key, char end) {
    const auto at = text.find(key);
    const std::string_view rest =
        at == std::string::npos ? "" : std::string_view(text).substr(at + key.size());
    return rest.substr(0, rest.find(end));
  };
  const std::string_view type = between("'descr':'", '\'');
  constexpr std::array known{"f2", "f4", "f8", "i1", "i2", "i4",
                             "i8", "u1", "u2", "u4", "u8", "b1"};
  if (type.size() != 3 || (type[0] != '<' && type[0] != '>' && type[0] != '|') ||
      std::find(known.begin(), known.end(), type.substr(1)) == known.end())
    return error{"its type " + quote(type) + " is not f16, f32, f64, an integer or a truth value"};
  if (text.find("'shape':(") == std::string::npos) return error{"its header has no shape"};
  npy_header h{.shape = {},
               .kind = type[1],
               .item_bytes = static_cast<std::size_t>(type[2] - '0'),
               .big_endian = type[0] == '>',
               .fortran = between("'fortran_order':", ',').starts_with("True")};
  for (const std::string_view size : split(between("'shape':(", ')'), ',')) {
    const auto n = parse_number<std::size_t>(size.substr(0, size.find('L')));
    if (!size.empty() && (!n || h.shape.size() == 64)) return error{"its shape is damaged"};
    if (n) h.shape.push_back(*n);
  }
  return h;
}

PLEACH_DETAIL_INLINE std::uint64_t unsigned_at(std::string_view bytes, bool big_endian) {
  std::uint64_t x = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    x = x << 8U | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  return x;
}

/// An item's bits as a 64-bit integer's, with the sign carried up.
inline std::uint64_t widened_bits(const npy_header& h, std::uint64_t bits) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * h.item_bytes - 1);
  return h.kind == 'i' ? (bits ^ sign) - sign : bits;
}

inline double item_value(const npy_header& h, std::uint64_t bits) {
  if (h.kind == 'i') return static_cast<double>(static_cast<std::int64_t>(widened_bits(h, bits)));
  if (h.kind != 'f') return static_cast<double>(bits);
  if (h.item_bytes == 8) return std::bit_cast<double>(bits);
  return h.item_bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                           : from_f16(static_cast<std::uint16_t>(bits));
}

inline precision item_precision(const npy_header& h) {
  if (h.kind != 'f') return precision::exact;
  if (h.item_bytes == 8) return precision::fp64;
  return h.item_bytes == 4 ? precision::fp32 : precision::fp16;
}

}  // namespace detail

PLEACH_DETAIL_INLINE gate_report detail::gate_arrays(const numerical_gate& gate,
                                                     const detail::npy_array& actual,
                                                     const detail::npy_array& reference) {
  if (actual.shape != reference.shape)
    return {.reason = fmt::format("the shape is ({}), and the reference's ({})",
                                  fmt::join(actual.shape, ", "), fmt::join(reference.shape, ", "))};
  const gate_report report =
      gate(actual.values, reference.values, std::max(actual.precision, reference.precision));
  const bool has_more_digits = !actual.integers.empty() && !reference.integers.empty();
  return report.pass && has_more_digits && actual.integers != reference.integers
             ? gate(actual.integers, reference.integers)
             : report;
}

PLEACH_DETAIL_INLINE result<detail::npy_array> detail::read_npy(std::istream& in) {
  const auto take = [&](std::size_t count) {
    std::string bytes(count, '\0');
    bytes.resize(static_cast<std::size_t>(
        in.read(bytes.data(), static_cast<std::streamsize>(count)).gcount()));
    return bytes;
  };
  const std::string start = take(8);
  if (start.starts_with("PK"))
    return error{"it is an archive, such as .npz; save one array with numpy.save"};
  if (start.size() < 8 || !start.starts_with("\x93NUMPY")) return error{"it is not a .npy file"};
  const std::uint64_t header_bytes = detail::unsigned_at(take(start[6] == 1 ? 2 : 4));
  if (header_bytes > 1U << 16U) return error{"its header is damaged"};
  const auto h = detail::parse_npy_header(take(header_bytes));
  PLEACH_DETAIL_TRY(h);
  double product = 1;
  for (const std::size_t size : h->shape) product *= static_cast<double>(size);
  if (!(product <= 0x1p28)) return error{"it has more than 2^28 elements"};
  const auto count = static_cast<std::size_t>(product);
  const auto data = detail::read_bytes(in, 2049);
  PLEACH_DETAIL_TRY(data);
  if (data->size() < count * h->item_bytes)
    return error{fmt::format("it is cut short: its shape needs {} bytes, and it has {}",
                             count * h->item_bytes, data->size())};

  detail::npy_array out{.shape = h->shape,
                        .values = std::vector<double>(count),
                        .precision = detail::item_precision(*h)};
  if (h->kind != 'f' && h->item_bytes == 8) out.integers.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    std::size_t place = h->fortran ? 0 : i;
    for (std::size_t d = 0, rest = i; h->fortran && d < h->shape.size(); rest /= h->shape[d++])
      place = place * h->shape[d] + rest % h->shape[d];
    const std::uint64_t bits = detail::unsigned_at(
        std::string_view(*data).substr(i * h->item_bytes, h->item_bytes), h->big_endian);
    out.values[place] = detail::item_value(*h, bits);
    if (!out.integers.empty()) out.integers[place] = bits;
  }
  return out;
}

}  // namespace pleach
