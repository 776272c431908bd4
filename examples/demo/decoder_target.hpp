// The decoder as a target, and the specialists that know what can be done to it.
#pragma once

#include <algorithm>
#include <list>
#include <pleach/pleach.hpp>
#include <utility>
#include <vector>

#include "kernels/cpu/kernels.hpp"
#include "kernels/decoder/timed.hpp"

namespace demo {

inline constexpr std::size_t prompt_tokens = 48;
inline constexpr std::size_t decoded_tokens = 8;

inline pleach::proposals propose_changes(const pleach::brief& b) {
  const std::vector<std::string> products{"gemm", "gemv"};
  pleach::proposals offers{
      {.action = {.kind = "framework", .key = "kv_cache"}},
      {.action = {.kind = "kernel", .key = "vectorise_linear"}, .bottlenecks = products},
      {.action = {.kind = "kernel", .key = "tile_gemm"}, .bottlenecks = {"gemm"}},
      {.action = {.kind = "layout", .key = "pack_weights"}, .bottlenecks = products},
      {.action = {.kind = "kernel", .key = "vectorise_attention"}, .bottlenecks = {"attention"}},
      {.action = {.kind = "kernel", .key = "vectorise_pointwise"},
       .bottlenecks = {"norm", "gemm", "gemv"}},
      {.action = {.kind = "kernel", .key = "rope_table"}, .bottlenecks = {"rope"}},
      {.action = {.kind = "framework", .key = "reuse_buffers"},
       .bottlenecks = {"buffers", "gemm"}}};
  // New branches: these have nothing to act on until other changes are in.
  if (b.state.has("tile_gemm"))
    offers.push_back(
        {.action = {.kind = "fusion", .key = "fuse_epilogues"}, .bottlenecks = products});
  if (b.state.has("tile_gemm") && b.state.has("pack_weights")) {
    for (const char* type : {"bf16", "int8"})
      offers.push_back(
          {.action = {.kind = "precision", .key = "weights", .payload = {{"type", type}}},
           .bottlenecks = products});
  }
  return offers;
}

inline pleach::space tile_space() {
  pleach::space tiles{
      {"rows", {2, 3, 4, 5, 6, 8}}, {"vectors", {1, 2, 3, 4}}, {"row_block", {16, 24, 48}}};
  // The sums, a row of weights and one input must fit the registers.
  tiles.require(
      [](const auto& c) { return (c["rows"] + 1) * c["vectors"] < cpu::vector_registers; });
  return tiles;
}

inline pleach::tuner tile_tuner() {
  return {"tiles",
          tile_space(),
          {.baseline = {{"rows", 4}},
           .bottlenecks = {"gemm", "gemv"},
           .needs = {"tile_gemm", "pack_weights"}}};
}

inline cpu::choices choices_of(const pleach::state& s) {
  cpu::choices c{.vectorise_linear = s.has("vectorise_linear"),
                 .vectorise_attention = s.has("vectorise_attention"),
                 .vectorise_pointwise = s.has("vectorise_pointwise"),
                 .tile_gemm = s.has("tile_gemm"),
                 .pack_weights = s.has("pack_weights"),
                 .fuse_epilogues = s.has("fuse_epilogues"),
                 .rope_table = s.has("rope_table"),
                 .reuse_buffers = s.has("reuse_buffers"),
                 .tiles = {.rows = s["rows"].as<std::size_t>(),
                           .vectors = s["vectors"].as<std::size_t>(),
                           .row_block = s["row_block"].as<std::size_t>()}};
  if (s.has("weights"))
    c.weights = s["type"] == "bf16" ? cpu::precision::bf16 : cpu::precision::int8;
  return c;
}

/// The figure is the time of one prefill and the decode steps after it, in milliseconds.
class decoder_target {
 public:
  explicit decoder_target(const decoder::model& model)
      : model_(&model),
        reference_(decoder::runner(model, cpu::kernels(model.shape, {}), false)
                       .run(tokens(0), prompt_tokens)) {}

  double measure(const pleach::state& s, std::uint64_t seed) { return time(built(s), seed); }
  pleach::gate_report check(const pleach::state& s) { return verify(built(s)); }

  pleach::profile profile(const pleach::state& s) const {
    decoder::runner timed(*model_, decoder::timed(cpu::kernels(model_->shape, choices_of(s))),
                          s.has("kv_cache"));
    timed.run(tokens(0), prompt_tokens);
    timed.kernels().take_profile();  // of the warm-up
    timed.run(tokens(1), prompt_tokens);
    return timed.kernels().take_profile();
  }

  template <class Runner>
  double time(Runner& runner, std::uint64_t seed) const {
    const std::vector<std::size_t> fresh = tokens(seed);
    return 1e3 * pleach::seconds_of([&] { runner.run(fresh, prompt_tokens); });
  }

  /// Always against the plain loops, so that small losses cannot add up.
  template <class Runner>
  pleach::gate_report verify(Runner& runner) const {
    return pleach::numerical_gate::bf16()(runner.run(tokens(0), prompt_tokens), reference_);
  }

 private:
  using cpu_runner = decoder::runner<cpu::kernels>;

  [[nodiscard]] std::vector<std::size_t> tokens(std::uint64_t seed) const {
    pleach::random_source random(seed);
    std::vector<std::size_t> ids(prompt_tokens + decoded_tokens);
    for (std::size_t& id : ids) id = random.below(model_->shape.vocabulary);
    return ids;
  }

  /// Keeps the few states used last.
  cpu_runner& built(const pleach::state& s) {
    const auto found = std::find_if(cache_.begin(), cache_.end(),
                                    [&](const auto& e) { return e.first == s.hash(); });
    if (found != cache_.end()) {
      cache_.splice(cache_.begin(), cache_, found);
    } else {
      cache_.emplace_front(s.hash(), cpu_runner(*model_, cpu::kernels(model_->shape, choices_of(s)),
                                                s.has("kv_cache")));
      if (cache_.size() > 3) cache_.pop_back();
    }
    return cache_.front().second;
  }

  const decoder::model* model_;
  std::vector<float> reference_;
  std::list<std::pair<std::uint64_t, cpu_runner>> cache_;
};

}  // namespace demo
