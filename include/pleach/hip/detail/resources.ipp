#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/hip/resources.hpp>
#include <string>
#include <string_view>

namespace pleach::hip {
namespace detail {

/// What the waves of a compute unit share. On RDNA, the unit is a pair of them.
struct unit_limits {
  static constexpr std::size_t simds = 4;

  std::size_t waves = 8;               ///< For each SIMD,
  std::size_t vector_registers = 512;  ///< and for each of its lanes,
  std::size_t granule = 8;             ///< which are handed out in such blocks.
  std::size_t lds_bytes = 64U << 10U;
  std::size_t barriers = 16;
  bool shares_scalar_registers = true;

  static unit_limits of(std::string_view architecture, std::size_t wave_size) {
    if (architecture == "gfx950") return {.lds_bytes = lds_limit(architecture)};
    if (architecture.starts_with("gfx90") && architecture != "gfx90a")
      return {.waves = 10, .vector_registers = 256, .granule = 4};
    if (!architecture.starts_with("gfx1")) return {};
    const bool large_file = architecture == "gfx1100" || architecture == "gfx1101" ||
                            architecture == "gfx1151" || architecture.starts_with("gfx120");
    const std::size_t granule = (large_file ? 12UL : 8UL) * (wave_size == 32 ? 2 : 1);
    const bool single_unit = architecture.starts_with("gfx125");
    return {.waves = 16,
            .vector_registers = 64 * granule,
            .granule = granule,
            .lds_bytes = (single_unit ? 1U : 2U) * lds_limit(architecture),
            .barriers = single_unit ? 16U : 32U,
            .shares_scalar_registers = false};
  }
};

PLEACH_DETAIL_INLINE std::size_t lds_limit(std::string_view architecture) {
  if (architecture.starts_with("gfx125")) return 320U << 10U;
  return architecture == "gfx950" ? 160U << 10U : 64U << 10U;
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::size_t resources::occupancy(std::size_t threads) const {
  using detail::unit_limits;
  const unit_limits unit = unit_limits::of(architecture, wave_size);
  const auto blocks_of = [](std::size_t count, std::size_t size) {
    return count == 0 ? 1 : (count - 1) / std::max<std::size_t>(size, 1) + 1;
  };
  // Only whole work-groups are resident, and each of more than one wave takes a barrier.
  const std::size_t waves_in_group = blocks_of(threads, wave_size);
  std::size_t groups = unit.waves * unit_limits::simds / waves_in_group;
  if (waves_in_group > 1) groups = std::min(groups, unit.barriers);
  groups = std::min(groups, unit.lds_bytes / std::max<std::size_t>(lds_bytes, 1));
  const std::size_t by_groups = blocks_of(groups * waves_in_group, unit_limits::simds);

  const std::size_t by_vector =
      unit.vector_registers / unit.granule / blocks_of(vector_registers, unit.granule);
  const std::size_t by_scalar = !unit.shares_scalar_registers ? unit.waves
                                : scalar_registers <= 80      ? 10
                                : scalar_registers <= 88      ? 9
                                : scalar_registers <= 100     ? 8
                                                              : 7;
  return std::clamp<std::size_t>(std::min({by_groups, by_vector, by_scalar}), 1, unit.waves);
}

PLEACH_DETAIL_INLINE std::string resources::text() const {
  return fmt::format(
      "{} vector and {} scalar registers, {} bytes of LDS, {} bytes of scratch, {} spills, "
      "occupancy {} with {} threads",
      vector_registers, scalar_registers, lds_bytes, scratch_bytes, spills, occupancy(max_threads),
      max_threads);
}

PLEACH_DETAIL_INLINE std::optional<failure> resource_limits::check(const resources& compiled,
                                                                   const geometry& g) const {
  resources r = compiled;
  r.lds_bytes += g.lds_bytes;
  const char* broken = g.threads() > r.max_threads ? "its launch bounds"
                       : r.lds_bytes > detail::lds_limit(r.architecture)
                           ? "the limit on local memory"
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
  // "amdgcn-amd-amdhsa--gfx90a:xnack-"
  const nlohmann::json target = note.value("amdhsa.target", nlohmann::json());
  const std::string triple = target.is_string() ? target.get<std::string>() : "";
  const std::string named = triple.substr(std::min(triple.find("gfx"), triple.size()));
  for (const auto& k : note["amdhsa.kernels"]) {
    if (!k.contains(".name") || k[".name"] != kernel) continue;
    const auto count = [&](const char* key) {
      return k.contains(key) && k[key].is_number_unsigned() ? k[key].get<std::size_t>() : 0;
    };
    return resources{.vector_registers = count(".vgpr_count"),
                     .scalar_registers = count(".sgpr_count"),
                     .lds_bytes = count(".group_segment_fixed_size"),
                     .scratch_bytes = count(".private_segment_fixed_size"),
                     .spills = count(".vgpr_spill_count"),
                     .wave_size = count(".wavefront_size"),
                     .max_threads = count(".max_flat_workgroup_size"),
                     .architecture = named.substr(0, named.find(':'))};
  }
  return std::nullopt;
}

}  // namespace detail
}  // namespace pleach::hip
