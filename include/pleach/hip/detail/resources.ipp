#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/hip/resources.hpp>
#include <string>
#include <string_view>

namespace pleach::hip {

PLEACH_DETAIL_INLINE std::size_t resources::occupancy(std::size_t threads) const {
  const std::size_t by_registers = 512 / std::max<std::size_t>((vector_registers + 7) / 8 * 8, 8);
  const std::size_t by_lds =
      lds_bytes == 0 ? 8
                     : std::max<std::size_t>(
                           65536 / lds_bytes * ((threads + wave_size - 1) / wave_size) / 4, 1);
  return std::min({by_registers, by_lds, std::size_t{8}});
}

PLEACH_DETAIL_INLINE std::string resources::text() const {
  return fmt::format(
      "{} vector and {} scalar registers, {} bytes of LDS, {} bytes of scratch, {} spills, "
      "occupancy {} with {} threads",
      vector_registers, scalar_registers, lds_bytes, scratch_bytes, spills, occupancy(max_threads),
      max_threads);
}

PLEACH_DETAIL_INLINE std::optional<failure> resource_limits::check(const resources& r,
                                                                   const geometry& g) const {
  const char* broken = g.threads() > r.max_threads                ? "its launch bounds"
                       : r.spills > max_spills                    ? "the limit on spills"
                       : r.occupancy(g.threads()) < min_occupancy ? "the least occupancy"
                                                                  : nullptr;
  if (broken == nullptr) return std::nullopt;
  return failure{.message =
                     fmt::format("out of resources: it breaks {}, with {}", broken, r.text())};
}

namespace detail {

PLEACH_DETAIL_INLINE std::optional<resources> resources_in(std::string_view code,
                                                           const std::string& kernel) {
  const auto at = code.find(std::string_view("\x20\0\0\0AMDGPU\0\0", 12));  // NT_AMDGPU_METADATA
  if (at == std::string_view::npos || at < 4) return std::nullopt;
  const auto note = nlohmann::json::from_msgpack(
      code.substr(at + 12, pleach::detail::unsigned_at(code.substr(at - 4, 4))), false, false);
  if (!note.contains("amdhsa.kernels")) return std::nullopt;
  for (const auto& k : note["amdhsa.kernels"]) {
    const auto count = [&](const char* key) { return k.value(key, std::size_t{0}); };
    if (k.value(".name", "") != kernel) continue;
    return resources{.vector_registers = count(".vgpr_count"),
                     .scalar_registers = count(".sgpr_count"),
                     .lds_bytes = count(".group_segment_fixed_size"),
                     .scratch_bytes = count(".private_segment_fixed_size"),
                     .spills = count(".vgpr_spill_count"),
                     .wave_size = count(".wavefront_size"),
                     .max_threads = count(".max_flat_workgroup_size")};
  }
  return std::nullopt;
}

}  // namespace detail
}  // namespace pleach::hip
