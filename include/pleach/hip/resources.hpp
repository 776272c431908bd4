// What a compiled kernel needs of a compute unit.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <pleach/hip/launch.hpp>
#include <pleach/io/arrays/npy.hpp>
#include <string>
#include <string_view>

namespace pleach::hip {

/// The registers and memory that a kernel uses, as the compiler reports them.
struct resources {
  std::size_t vector_registers = 0;  ///< With the accumulation registers.
  std::size_t scalar_registers = 0;
  std::size_t lds_bytes = 0;
  std::size_t scratch_bytes = 0;  ///< For each thread.
  std::size_t spills = 0;         ///< Of vector registers.
  std::size_t wave_size = 64;
  std::size_t max_threads = 1024;
  std::string architecture{};  ///< Such as "gfx942". With none, it counts as gfx90a.

  /// Waves for each SIMD, by LLVM's rule, for the Instinct GPUs from gfx908 and for RDNA 2 to 4.
  [[nodiscard]] std::size_t occupancy(std::size_t threads) const;

  [[nodiscard]] std::string text() const;
};

/// A kernel beyond these is refused without being launched.
struct resource_limits {
  std::size_t max_spills = 0;
  std::size_t min_occupancy = 1;

  [[nodiscard]] std::optional<failure> check(const resources& compiled, const geometry& g) const;
};

namespace detail {

/// A code object, or why there is none.
struct compiled_kernel {
  std::optional<pleach::failure> failure{};
  std::string code{};
  std::optional<hip::resources> resources{};
};

/// Anything that compiles a kernel, such as a `compiler`.
using compile_function = std::function<compiled_kernel(const kernel_source&)>;

/// The bytes of LDS that one block may have.
std::size_t lds_limit(std::string_view architecture);

/// From the note in which the compiler describes each kernel of a code object.
std::optional<resources> resources_in(std::string_view code, const std::string& kernel);

}  // namespace detail
}  // namespace pleach::hip

#ifndef PLEACH_COMPILED
#include <pleach/hip/detail/resources.ipp>
#endif
