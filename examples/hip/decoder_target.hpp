// The whole decoder as a campaign's target, on any device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <pleach/gate/layer_gate.hpp>
#include <pleach/search/target.hpp>
#include <pleach/space/tuner.hpp>
#include <string>
#include <utility>
#include <vector>

#include "kernels/hip/checks.hpp"

namespace hip_kernels {

inline pleach::team specialists() {
  pleach::team all{pleach::proposals{{.action = {.kind = "fusion", .key = "fuse epilogues"},
                                      .bottlenecks = {"pointwise", "gemm", "gemv"}}}};
  for (const auto& [name, space] : spaces())
    all.members.emplace_back(pleach::tuner(name, space, {.bottlenecks = {name}}));
  return all;
}

/// As one flat list, which is how stages hand settings on: "gemm.BM".
inline configuration flatten(const pleach::state& s) {
  configuration flat{{"fuse", s.has("fuse epilogues")}};
  for (const auto& [name, unused] : spaces()) {
    for (const pleach::setting& each : s.settings(name))
      flat.set(name + "." + each.name, each.value);
  }
  return flat;
}

inline std::map<std::string, configuration> by_kernel(const configuration& flat) {
  std::map<std::string, configuration> all;
  for (const pleach::setting& s : flat) {
    if (const auto dot = s.name.find('.'); dot != std::string::npos)
      all[s.name.substr(0, dot)].set(s.name.substr(dot + 1), s.value);
  }
  return all;
}

template <class Device>
class decoder_target {
 public:
  struct outcome {
    kernel_set<Device> kernels;
    pleach::gate_report report;
  };

  std::map<std::string, pleach::dispatch_table> tables;  ///< As in `kernel_set`.

  /// The host runs a kernel some thousand times slower than a GPU, so it gets a smaller model.
  decoder_target(Device& on, pleach::source_files sources, bool small)
      : device_(&on),
        sources_(std::move(sources)),
        prompt_(small ? 24 : 256),
        model_(decoder::seeded_model(small ? decoder::shape{.layers = 1,
                                                            .heads = 2,
                                                            .kv_heads = 1,
                                                            .head_size = 64,
                                                            .hidden = 224,
                                                            .vocabulary = 200}
                                           : decoder::shape{.layers = 2,
                                                            .heads = 8,
                                                            .kv_heads = 4,
                                                            .head_size = 64,
                                                            .hidden = 1408,
                                                            .vocabulary = 4096},
                                     1)) {}

  /// A prefill and two decoding steps, beside the oracle's. Throws `launch_failed`.
  outcome run(const configuration& flat, std::uint64_t seed, bool gated = true) const {
    pleach::random_source random(seed);
    std::vector<std::size_t> tokens(prompt_ + 2);
    for (std::size_t& t : tokens) t = random.below(model_.shape.vocabulary);
    decoder::runner ours(model_, kernel_set(model_.shape, *device_, sources_), true);
    for (const auto& [name, settings] : by_kernel(flat)) ours.kernels().settings[name] = settings;
    ours.kernels().tables = tables;
    ours.kernels().fuse = flat.holds({"fuse", true});
    const std::vector<float> logits = ours.run(tokens, prompt_);
    if (!gated) return {ours.kernels(), {}};
    const auto expected =
        decoder::runner(model_, cpu::kernels(model_.shape, {.vectorise_linear = true}), true)
            .run(tokens, prompt_);
    return {ours.kernels(), pleach::numerical_gate::fp32()(logits, expected)};
  }

  pleach::check_result check(const pleach::state& s) const try {
    return run(flatten(s), 0).report;
  } catch (const launch_failed& thrown) {
    return thrown.failure;
  }

  /// Modelled times do not depend on the inputs.
  pleach::sample measure(const pleach::state& s, std::uint64_t seed) try {
    if (modelled_.contains(s.hash())) return modelled_[s.hash()];
    const kernel_set<Device> k = run(flatten(s), modelled_.empty() ? seed : 0, false).kernels;
    pleach::sample total{0, k.origin};
    for (const auto& [unused, seconds] : k.seconds) total.figure += 1e6 * seconds;
    if (k.origin == pleach::origin::modelled) modelled_[s.hash()] = total;
    return total;
  } catch (const launch_failed& thrown) {
    return {.failure = thrown.failure};
  }

  pleach::result<pleach::profile> profile(const pleach::state& s) const try {
    std::vector<pleach::bottleneck> times;
    const outcome o = run(flatten(s), 0, false);
    times.reserve(o.kernels.seconds.size());
    for (const auto& [name, seconds] : o.kernels.seconds) times.push_back({name, seconds});
    return pleach::profile(times);
  } catch (const launch_failed& thrown) {
    return pleach::error{thrown.failure.message};
  }

 private:
  Device* device_;
  pleach::source_files sources_;
  std::size_t prompt_;
  decoder::model model_;
  std::map<std::uint64_t, pleach::sample> modelled_;
};

}  // namespace hip_kernels
