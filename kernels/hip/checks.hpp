// Each kernel against the FP32 oracle, at a ragged shape.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <pleach/gate/numerical_gate.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/hip/kernel_set.hpp"

namespace hip_kernels {

/// The seed draws the shape, and with `any_settings` each kernel's settings too. It returns the
/// first fault; empty if there is none. Throws `launch_failed`.
template <class Device>
std::string check_kernels(Device& on, const pleach::source_files& sources, std::uint64_t seed,
                          bool any_settings,
                          const std::map<std::string, configuration>& settings = {}) {
  pleach::random_source random(seed);
  const auto size = [&](std::size_t least, std::size_t most) {
    return least + random.below(most - least + 1);
  };
  const decoder::shape s{
      .heads = 2 * size(1, 2), .kv_heads = size(1, 2), .head_size = 2 * size(3, 70)};
  kernel_set ours(s, on, sources);
  cpu::kernels oracle(s, {});
  for (const auto& [name, space] : spaces()) {
    for (bool found = !any_settings; !found;) {
      configuration c;
      for (const pleach::parameter& p : space.parameters()) c.set(p.name(), p.at(p.draw(random)));
      found = static_cast<bool>(space.complete(ours.settings[name] = c));
    }
    if (settings.contains(name)) ours.settings[name] = settings.at(name);
  }
  const auto draw = [&](std::size_t count) { return argument::random(count, random).values(); };
  std::string fault;
  const auto check = [&](const std::string& what, std::size_t outputs, auto call) {
    std::vector<float> found = draw(outputs), expected = found;
    call(ours, found);
    call(oracle, expected);
    const auto report = pleach::numerical_gate::fp32()(found, expected);
    if (fault.empty() && !report.pass) fault = what + ": " + report.reason;
  };
  for (const std::size_t rows : {size(2, 40), std::size_t{1}}) {
    const std::size_t earlier = rows == 1 ? size(60, 300) : 0;
    const decoder::matrix w =
        decoder::seeded_matrix(size(5, 150), size(1, 40) * size(3, 4), random);
    const auto x = draw(rows * w.inputs), gain = draw(w.inputs), q = draw(rows * s.width()),
               k = draw((earlier + rows) * s.kv_width()), v = draw(k.size());
    const std::string product = rows == 1 ? "gemv" : "gemm";
    for (const bool fuse : {false, true}) {
      ours.fuse = fuse;
      check(product + " and add", rows * w.outputs,
            [&](auto& set, output y) { set.linear_add(x, set.prepare(w), y); });
      check(product + " and SiLU", rows * w.outputs,
            [&](auto& set, output y) { set.gated_linear(x, set.prepare(w), set.prepare(w), y); });
    }
    check("rms_norm", x.size(), [&](auto& set, output y) { set.rms_norm(x, gain, y); });
    check("rope", q.size(), [&](auto& set, output y) { set.rope(y, s.width(), earlier); });
    check("attention", q.size(), [&](auto& set, output y) { set.attention(q, k, v, y); });
  }
  return fault;
}

/// Whether it has the instruction that mfma_gemm.hip uses.
inline bool has_matrix_cores(std::string_view architecture) {
  return architecture == "gfx908" || architecture == "gfx90a" ||
         architecture.starts_with("gfx94") || architecture.starts_with("gfx95");
}

/// The same for the matrix cores' GEMM.
template <class Device>
std::string check_mfma(Device& on, const pleach::source_files& sources, std::uint64_t seed) {
  pleach::random_source random(seed);
  configuration c;
  const pleach::space space = mfma_space();
  for (const pleach::parameter& p : space.parameters()) c.set(p.name(), p.at(p.draw(random)));
  const std::size_t m = 1 + random.below(70), n = 1 + random.below(70),
                    k = (5 + random.below(20)) * (3 + seed % 2);
  std::vector<argument> a{argument::random(m * k, random, pleach::hip::element::f16),
                          argument::random(n * k, random, pleach::hip::element::f16),
                          argument::output(m * n),
                          static_cast<int>(m),
                          static_cast<int>(n),
                          static_cast<int>(k)};
  std::vector<float> expected(m * n);
  cpu::linear_by_rows<cpu::plain_ops>(a[0].values(), {n, k, a[1].values()}, expected);
  const geometry g{{geometry::cover(static_cast<double>(n), 32 * c["WN"]),
                    geometry::cover(static_cast<double>(m), 32 * c["WM"]), 1},
                   {256, 1, 1}};
  if (const auto failed = on.run({"mfma_gemm", sources.at("mfma_gemm.hip"), {}, c}, g, a).failure)
    throw launch_failed{*failed};
  return pleach::numerical_gate::fp32()(a[2].values(), expected).reason;
}

}  // namespace hip_kernels
