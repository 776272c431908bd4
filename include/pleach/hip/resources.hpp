// What a compiled kernel needs of a compute unit.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <pleach/hip/launch.hpp>
#include <pleach/io/detail/json.hpp>
#include <pleach/io/npy.hpp>
#include <string>
#include <string_view>

namespace pleach::hip {

struct resources {
  std::size_t vector_registers = 0;  ///< With the accumulation registers.
  std::size_t scalar_registers = 0;
  std::size_t lds_bytes = 0;
  std::size_t scratch_bytes = 0;  ///< For each thread.
  std::size_t spills = 0;         ///< Of vector registers.
  std::size_t wave_size = 64;
  std::size_t max_threads = 1024;

  /// Waves for each SIMD, by the compiler's own rule for gfx90a and gfx942. Elsewhere it is a
  /// guess.
  [[nodiscard]] std::size_t occupancy(std::size_t threads) const {
    const std::size_t by_registers = 512 / std::max<std::size_t>((vector_registers + 7) / 8 * 8, 8);
    const std::size_t by_lds =
        lds_bytes == 0 ? 8
                       : std::max<std::size_t>(
                             65536 / lds_bytes * ((threads + wave_size - 1) / wave_size) / 4, 1);
    return std::min({by_registers, by_lds, std::size_t{8}});
  }

  [[nodiscard]] std::string text() const {
    return fmt::format(
        "{} vector and {} scalar registers, {} bytes of LDS, {} bytes of scratch, {} spills, "
        "occupancy {} with {} threads",
        vector_registers, scalar_registers, lds_bytes, scratch_bytes, spills,
        occupancy(max_threads), max_threads);
  }
};

struct resource_limits {
  std::size_t max_spills = 0;
  std::size_t min_occupancy = 1;

  [[nodiscard]] std::optional<failure> check(const resources& r, const geometry& g) const {
    const char* broken = g.threads() > r.max_threads                ? "its launch bounds"
                         : r.spills > max_spills                    ? "the limit on spills"
                         : r.occupancy(g.threads()) < min_occupancy ? "the least occupancy"
                                                                    : nullptr;
    if (broken == nullptr) return std::nullopt;
    return failure{fmt::format("out of resources: it breaks {}, with {}", broken, r.text())};
  }
};

struct compiled_kernel {
  std::optional<pleach::failure> failure{};
  std::string code{};
  std::optional<hip::resources> resources{};
};

using compile_function = std::function<compiled_kernel(const kernel_source&)>;

namespace detail {

/// From the note in which the compiler describes each kernel of a code object.
inline std::optional<resources> resources_in(std::string_view code, const std::string& kernel) {
  const auto at = code.find(std::string_view("\x20\0\0\0AMDGPU\0\0", 12));  // NT_AMDGPU_METADATA
  if (at == std::string_view::npos || at < 4) return std::nullopt;
  const auto note = nlohmann::json::from_msgpack(
      code.substr(at + 12, pleach::detail::unsigned_at(code.substr(at - 4, 4))), false, false);
  if (!note.contains("amdhsa.kernels")) return std::nullopt;
  for (const auto& k : note["amdhsa.kernels"]) {
    const auto count = [&](const char* key) { return k.value(key, std::size_t{0}); };
    if (k.value(".name", "") != kernel) continue;
    return resources{count(".vgpr_count"),
                     count(".sgpr_count"),
                     count(".group_segment_fixed_size"),
                     count(".private_segment_fixed_size"),
                     count(".vgpr_spill_count"),
                     count(".wavefront_size"),
                     count(".max_flat_workgroup_size")};
  }
  return std::nullopt;
}

}  // namespace detail

}  // namespace pleach::hip
