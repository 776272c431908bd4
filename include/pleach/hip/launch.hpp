// One launch of one kernel, as data, and the concept of what can run it.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <pleach/agent/model.hpp>
#include <pleach/core/configuration.hpp>
#include <pleach/core/estimate.hpp>
#include <pleach/core/failure.hpp>
#include <pleach/core/random.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace pleach::hip {

/// All that the compiler needs to build one kernel.
struct kernel_source {
  std::string name{};  ///< Of a function that is `extern "C" __global__`.
  std::string text{};  ///< Of HIP's headers, it may include the runtime's, fp16's and bf16's.
  source_files headers{};
  configuration defines{};  ///< Each setting is a macro. One that is none stays undefined.

  [[nodiscard]] std::vector<std::string> options() const;

  [[nodiscard]] std::uint64_t hash() const;
};

/// The blocks of a launch, and the threads of a block.
struct geometry {
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  unsigned lds_bytes = 0;  ///< Dynamic LDS for each block: the kernel's `extern __shared__`.

  /// The blocks that cover `size` elements with `each` in one.
  static unsigned cover(double size, double each) {
    return static_cast<unsigned>(std::ceil(size / each));
  }
  [[nodiscard]] std::size_t threads() const noexcept {
    return std::size_t{block[0]} * block[1] * block[2];
  }
};

/// A scalar, or a buffer as the kernel's own bytes.
struct argument {
  /// The type of a buffer's numbers on the device.
  enum class element : std::uint8_t { f32, f16, bf16, i32 };

  enum class use : std::uint8_t { scalar, input, output, in_out };

  use role = use::scalar;
  element type = element::f32;
  std::string bytes{};

  template <class T>
    requires std::is_arithmetic_v<T>
  argument(T scalar) : bytes(reinterpret_cast<const char*>(&scalar), sizeof scalar) {}

  argument(use how, std::span<const float> numbers, element as = element::f32);

  /// Standard normal values.
  static argument random(std::size_t count, random_source& source, element as = element::f32,
                         use how = use::input);

  /// It starts as NaN, so that a kernel which skips an element is seen.
  static argument output(std::size_t count, element as = element::f32);

  [[nodiscard]] std::size_t width() const noexcept {
    return type == element::f16 || type == element::bf16 ? 2 : 4;
  }
  [[nodiscard]] bool is_written() const noexcept {
    return role == use::output || role == use::in_out;
  }

  [[nodiscard]] std::vector<float> values() const;
};

namespace detail {

/// The time of one launch, or why it failed.
struct launch_result {
  std::optional<pleach::failure> failure{};
  double seconds = 0;
  pleach::origin origin = origin::measured;
};

/// Such as a vendor library's call. It gets the address of each argument on the device, or of a
/// scalar on the host, and the stream to use.
using device_callable = std::function<void(std::span<void* const> arguments, void* stream)>;

}  // namespace detail

/// `prepare` compiles, and refuses what could not be launched. `run` leaves in every buffer what
/// the device has there afterwards.
template <class D>
concept device = requires(D& d, const kernel_source& source, const geometry& g,
                          std::vector<argument>& arguments) {
  { d.architecture() } -> std::convertible_to<std::string>;
  { d.prepare(source, g) } -> std::same_as<std::optional<failure>>;
  { d.run(source, g, arguments) } -> std::same_as<detail::launch_result>;
};

}  // namespace pleach::hip

#ifndef PLEACH_COMPILED
#include <pleach/hip/detail/launch.ipp>
#endif
