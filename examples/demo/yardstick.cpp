#include "examples/demo/yardstick.hpp"

#include <fmt/format.h>

#include "examples/demo/eigen_kernels.hpp"

namespace demo {
namespace {

/// The time of `ours` over that of `theirs`.
template <class Ours, class Theirs>
std::string ratio(Ours ours, Theirs theirs) {
  const auto taken = pleach::compare(ours, theirs, {.warmup = 5, .max_pairs = 60, .fixed = true});
  return pleach::speedup_text(pleach::speedup_of(taken.pairs, pleach::goal::min));
}

/// Both sides work in fp32 here, whatever precision the search chose.
std::string gemm_ratio(const decoder::shape& shape, cpu::choices choices,
                       const decoder::matrix& w) {
  choices.weights = cpu::precision::fp32;
  cpu::kernels ours(shape, choices);
  const auto our_weight = ours.prepare(w);
  const auto their_weight = eigen_kernels::prepare(w);
  pleach::random_source random(1);
  const std::vector<float> x = decoder::seeded_matrix(prompt_tokens, w.inputs, random).values;
  std::vector<float> y(prompt_tokens * w.outputs);
  return ratio(
      [&](auto /*seed*/) { return pleach::seconds_of([&] { ours.linear(x, our_weight, y); }); },
      [&](auto /*seed*/) {
        return pleach::seconds_of([&] { eigen_kernels::linear(x, their_weight, y); });
      });
}

}  // namespace

pleach::result<std::string> beside_eigen(const decoder::model& model, decoder_target& target,
                                         const pleach::state& best) {
  decoder::runner eigen(model, eigen_kernels(model.shape), true);
  if (const auto report = target.verify(eigen); !report.pass) {
    return pleach::error{"the decoder on Eigen is wrong: " + report.reason};
  }
  std::string text =
      "Time of the best state over Eigen's, one thread each (measured; below 1 is faster)\n";
  text += fmt::format("  {:<24}{}\n", "whole decoder",
                      ratio([&](std::uint64_t seed) { return target.measure(best, seed); },
                            [&](std::uint64_t seed) { return target.time(eigen, seed); }));
  if (best.has("weights"))
    text +=
        fmt::format("  (the best state's weights are {}, and Eigen's fp32)\n", best["type"].text());
  const auto& layer = model.layers.front();
  for (const decoder::matrix* w : {&layer.query, &layer.key, &layer.up, &layer.down}) {
    text += fmt::format("  {:<24}{}\n",
                        fmt::format("fp32 GEMM {}x{}x{}", prompt_tokens, w->outputs, w->inputs),
                        gemm_ratio(model.shape, choices_of(best), *w));
  }
  return text;
}

}  // namespace demo
