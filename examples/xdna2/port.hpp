// One model beside its FP32 oracle, and the gates between the two.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <pleach/gate/layer_gate.hpp>
#include <pleach/skill/stage.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "examples/xdna2/library.hpp"
#include "kernels/decoder/vocabulary.hpp"
#include "kernels/xdna2/kernel_set.hpp"

namespace xdna2 {

using tokens = std::vector<std::size_t>;

/// Prefills `prompt` tokens of `all`, and decodes to `steps` rows of logits. Where `all` runs out
/// it goes on greedily, and adds what it says.
template <class Runner>
pleach::model_trace trace_of(Runner& runner, const decoder::shape& s, tokens& all,
                             std::size_t prompt, std::size_t steps) {
  pleach::model_trace t{.width = s.stream_width()};
  for (std::size_t end = prompt; end < prompt + std::max<std::size_t>(steps, 1); ++end) {
    const std::size_t first = end == prompt ? 0 : end - 1;
    const auto tap = [&](input x) {
      if (first == 0) t.layers.emplace_back(x.begin(), x.end());
    };
    const std::vector<float>& row =
        t.logits.emplace_back(runner.step(std::span(all).subspan(first, end - first), first, tap));
    if (all.size() == end)
      all.push_back(
          static_cast<std::size_t>(std::max_element(row.begin(), row.end()) - row.begin()));
  }
  return t;
}

/// 48 bits of a hash, so that it can stand among figures.
inline double digest(std::span<const float> x, double so_far = 0) {
  constexpr std::uint64_t fnv_prime = 0x100000001b3;
  auto hash = std::bit_cast<std::uint64_t>(so_far);
  for (const float v : x) hash = (hash ^ std::bit_cast<std::uint32_t>(v)) * fnv_prime;
  return static_cast<double>((hash ^ (hash << 32U)) >> 16U);
}

class port {
 public:
  static constexpr std::size_t steps = 9;

  /// A prompt, the oracle's continuation of it, and the oracle's trace.
  struct example {
    tokens all;
    std::size_t prompt;
    pleach::model_trace oracle{};
  };

  port(decoder::model loaded, const std::filesystem::path& folder, std::size_t context,
       std::filesystem::path builds)
      : model(std::move(loaded)),
        words(folder.empty() ? folder : folder / "tokenizer.json"),
        context_(context),
        builds_(std::move(builds)) {}

  decoder::model model;
  decoder::vocabulary words;

  [[nodiscard]] xdna2::plan plan_for(const pleach::configuration& settings) const {
    return {model.shape, context_, settings};
  }

  [[nodiscard]] pleach::model_trace oracle(tokens& all, std::size_t prompt,
                                           bool plain = false) const {
    decoder::runner runner(
        model,
        cpu::kernels(model.shape, {.vectorise_linear = !plain, .vectorise_attention = !plain}),
        true);
    return trace_of(runner, model.shape, all, prompt, steps);
  }

  /// Seed 0 gives the prompt of the stages, and any other an unseen one.
  [[nodiscard]] example example_for(std::uint64_t seed) const {
    pleach::random_source random(seed);
    constexpr std::array things{"bread", "paper",   "cheese", "glass",
                                "soap",  "candles", "ink",    "rope"};
    tokens all = words.encode(
        seed == 0 ? "The lighthouse keeper climbed the stairs every evening to light the lamp, "
                    "because the ships at sea"
                  : fmt::format("In the year {}, a small town in the north was known for making "
                                "{}. Every morning, the people of the town",
                                1500 + random.below(400), things.at(random.below(things.size()))));
    std::erase_if(all, [&](std::size_t t) { return t >= model.shape.vocabulary; });
    while (all.size() < 20 && (words.empty() || all.size() < 2))
      all.push_back(random.below(model.shape.vocabulary));
    example e{.all = all, .prompt = all.size()};
    e.oracle = oracle(e.all, e.prompt);
    return e;
  }

  const example& usual() {
    if (!usual_) usual_ = example_for(0);
    return *usual_;
  }

  [[nodiscard]] kernel_set fresh_kernels(const pleach::source_files& files,
                                         const pleach::configuration& settings) const {
    kernel_set k(model.shape, load_backend(files, builds_));
    k.plan = plan_for(settings);
    return k;
  }

  /// Weights are uploaded once for each version of the workspace, or again if `fresh`.
  decoder::runner<kernel_set>& runner(const pleach::source_files& files,
                                      const pleach::configuration& settings, bool fresh = false) {
    if (fresh || !runner_ || files != runner_files_) {
      runner_.reset();
      runner_.emplace(model, fresh_kernels(files, settings), true);
      runner_files_ = files;
    }
    runner_->kernels().plan = plan_for(settings);
    return *runner_;
  }

  /// Both sides are fed the oracle's tokens, so that one near tie cannot end the test.
  pleach::model_trace follow(decoder::runner<kernel_set>& r, example e) const {
    return trace_of(r, model.shape, e.all, e.prompt, steps);
  }

  /// The gate of stage 3. It also fails a back end whose cores did too little of the work.
  pleach::stage_evidence all_layers(const pleach::source_files& files,
                                    const pleach::configuration& settings, const example& e) {
    auto& r = runner(files, settings);
    r.kernels().device().products = 0;
    const pleach::layer_gate gate;
    const auto report = gate(follow(r, e), e.oracle);
    const auto done = static_cast<double>(r.kernels().device().products);
    const double head =
        r.kernels().plan.has("head_on_npu")
            ? 1e6 * millions({steps, model.shape.vocabulary, model.shape.stream_width()})
            : 0;
    const double needed =
        r.kernels().plan.block_weights() * static_cast<double>(e.prompt + steps - 1) + head;
    if (report.pass && done < needed)
      return {.symptom =
                  fmt::format("the cores did {:.0f}% of the products; the rest ran on the CPU",
                              100 * done / needed)};
    return {
        .pass = report.pass,
        .symptom = report.reason,
        .figures = {{"layer_cosine", report.worst_layer},
                    {"logit_cosine", report.worst_logits},
                    {"tokens", steps},
                    {"limit_layer_cosine", gate.layer_cosine},
                    {"limit_logit_cosine", gate.logit_cosine},
                    {"reference_digest", digest(e.oracle.logits.back())}},
        .notes = {fmt::format("worst cosine {:.4f} in {} layers, and {:.4f} in {} rows of logits",
                              report.worst_layer, model.shape.layers, report.worst_logits, steps)}};
  }

  /// Swaps each kernel for the oracle's, and names those with which the gate passes.
  std::string localise(const pleach::source_files& files, const pleach::configuration& settings) {
    auto& r = runner(files, settings);
    std::string found;
    for (const char* kernel :
         {"gemm", "gemv", "rms_norm", "head_norm", "rope", "attention", "silu_mul", "add"}) {
      r.kernels().on_cpu = kernel;
      if (pleach::layer_gate{}(follow(r, usual()), usual().oracle).pass)
        found += fmt::format("\nit passes with the oracle's {}", kernel);
    }
    r.kernels().on_cpu.clear();
    return found.empty() ? "\nno one kernel is at fault" : found;
  }

  [[nodiscard]] double weights_digest() const {
    double d = digest(model.final_norm, digest(model.head.values, digest(model.embedding.values)));
    for (const auto& l : model.layers) {
      for (const auto* m : {&l.query, &l.key, &l.value, &l.output, &l.gate, &l.up, &l.down})
        d = digest(m->values, d);
      for (const auto* v : {&l.attention_norm, &l.mlp_norm, &l.query_norm, &l.key_norm,
                            &l.query_bias, &l.key_bias, &l.value_bias})
        d = digest(*v, d);
    }
    return d;
  }

 private:
  std::size_t context_;
  std::filesystem::path builds_;
  std::optional<example> usual_;
  std::optional<decoder::runner<kernel_set>> runner_;
  pleach::source_files runner_files_;
};

}  // namespace xdna2
