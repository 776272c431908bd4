#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <pleach/detail/half.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/hip/launch.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach::hip {

PLEACH_DETAIL_INLINE std::vector<std::string> kernel_source::options() const {
  std::vector<std::string> all;
  for (const setting& s : defines) {
    if (!s.value.is_none())
      all.push_back(
          "-D" + s.name + "=" +
          (s.value.is_whole() ? std::to_string(s.value.as<std::int64_t>()) : s.value.text()));
  }
  return all;
}

PLEACH_DETAIL_INLINE std::uint64_t kernel_source::hash() const {
  std::uint64_t h = pleach::detail::hash_text(name + '\0' + text, defines.hash());
  for (const auto& [path, header] : headers)
    h = pleach::detail::hash_text(header, pleach::detail::hash_text(path, h));
  return h;
}

PLEACH_DETAIL_INLINE argument::argument(use how, std::span<const float> numbers,
                                        argument::element as)
    : role(how), type(as), bytes(numbers.size() * width(), '\0') {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const float x = numbers[i];
    const std::uint32_t bits = as == argument::element::f32   ? std::bit_cast<std::uint32_t>(x)
                               : as == argument::element::f16 ? pleach::detail::to_f16(x)
                               : as == argument::element::bf16
                                   ? pleach::detail::to_bf16(x)
                                   : static_cast<std::uint32_t>(static_cast<std::int32_t>(x));
    std::memcpy(&bytes[i * width()], &bits, width());
  }
}

PLEACH_DETAIL_INLINE argument argument::random(std::size_t count, random_source& source,
                                               argument::element as, use how) {
  std::vector<float> numbers(count);
  for (float& x : numbers) x = static_cast<float>(source.normal());
  return {how, numbers, as};
}

PLEACH_DETAIL_INLINE argument argument::output(std::size_t count, argument::element as) {
  argument a(use::output, {}, as);
  a.bytes.assign(count * a.width(), '\xff');
  return a;
}

PLEACH_DETAIL_INLINE std::vector<float> argument::values() const {
  std::vector<float> numbers(bytes.size() / width());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &bytes[i * width()], width());
    const auto half = static_cast<std::uint16_t>(bits);
    numbers[i] = type == argument::element::f32   ? std::bit_cast<float>(bits)
                 : type == argument::element::f16 ? pleach::detail::from_f16(half)
                 : type == argument::element::bf16
                     ? pleach::detail::from_bf16(half)
                     : static_cast<float>(static_cast<std::int32_t>(bits));
  }
  return numbers;
}

}  // namespace pleach::hip
