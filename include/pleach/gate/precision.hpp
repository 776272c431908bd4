// How finely a type holds numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace pleach {

/// From the finest to the coarsest, so `std::max` of two is the coarser. Integers are `exact`.
enum class precision : std::uint8_t { exact, fp64, fp32, fp16, bf16 };

/// As a spec writes it.
constexpr const char* name(precision p) noexcept {
  switch (p) {
    case precision::exact: return "exact";
    case precision::fp64: return "fp64";
    case precision::fp32: return "fp32";
    case precision::fp16: return "fp16";
    case precision::bf16: break;
  }
  return "bf16";
}

namespace detail {

/// One of the floating-point types.
constexpr std::optional<precision> precision_named(std::string_view text) noexcept {
  for (const precision p : {precision::fp64, precision::fp32, precision::fp16, precision::bf16}) {
    if (text == name(p)) return p;
  }
  return std::nullopt;
}

/// Every library has short types of its own, so those are told apart by what they can hold.
template <class T>
precision precision_of() {
  if constexpr (std::is_integral_v<T>) {
    return precision::exact;
  } else if constexpr (sizeof(T) >= sizeof(float)) {
    return sizeof(T) > sizeof(float) ? precision::fp64 : precision::fp32;
  } else {
    return static_cast<float>(static_cast<T>(1 + 0x1p-10F)) > 1 ? precision::fp16 : precision::bf16;
  }
}

}  // namespace detail
}  // namespace pleach
