// Each kernel against the FP32 oracle, at a ragged shape.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <pleach/gate/numerical_gate.hpp>
#include <string>
#include <vector>

#include "kernels/hip/kernel_set.hpp"
#include "kernels/hip/matrix_gemm.hpp"

namespace hip_kernels {

inline configuration drawn_from(const pleach::space& space, pleach::random_source& random) {
  for (;;) {
    configuration c;
    for (const pleach::parameter& p : space.parameters()) c.set(p.name(), p.at(p.draw(random)));
    if (space.complete(c)) return c;
  }
}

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
    if (any_settings) ours.settings[name] = drawn_from(space, random);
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

/// The same for the matrix cores' GEMM, at a point that the seed draws.
template <class Device>
std::string check_mfma(Device& on, const std::string& source, std::uint64_t seed) {
  pleach::random_source random(seed);
  return fault_in(check_matrix_gemm(on, source, drawn_from(matrix_space(on.architecture()), random),
                                    seed % 2 == 0));
}

}  // namespace hip_kernels
