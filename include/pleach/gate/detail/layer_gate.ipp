#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <pleach/detail/linkage.hpp>
#include <pleach/gate/layer_gate.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE layer_gate::report layer_gate::operator()(const model_trace& actual,
                                                               const model_trace& reference) const {
  report r;
  if (reference.layers.empty() || reference.width == 0 || reference.logits.size() < min_steps)
    return {.reason = "the reference has too few layers or tokens"};
  if (actual.layers.size() != reference.layers.size() ||
      actual.logits.size() != reference.logits.size())
    return {.reason = "the output has other numbers of layers or tokens than the reference"};
  double before = 1;
  for (std::size_t i = 0; i < actual.layers.size(); ++i) {
    const std::string what = "layer " + std::to_string(i);
    const double cosine = compare(actual.layers[i], reference.layers[i], what,
                                  std::max(layer_cosine, before - max_drop), r, reference.width);
    r.worst_layer = std::min(r.worst_layer, before = cosine);
    for (std::size_t at = 0; r.reason.empty() && position_cosine > -1 &&
                             at + reference.width <= actual.layers[i].size();
         at += reference.width) {
      const auto row = [&](const model_trace& t) {
        return std::span(t.layers[i]).subspan(at, reference.width);
      };
      r.worst_position = std::min(
          r.worst_position,
          compare(row(actual), row(reference),
                  what + ", position " + std::to_string(at / reference.width), position_cosine, r));
    }
  }
  token_trace ours, theirs;
  for (std::size_t i = 0; i < actual.logits.size(); ++i) {
    r.worst_logits = std::min(
        r.worst_logits,
        compare(actual.logits[i], reference.logits[i],
                i == 0 ? "prefill logits" : "decode step " + std::to_string(i), logit_cosine, r));
    ours.push_back(greedy_step(actual.logits[i]));
    theirs.push_back(greedy_step(reference.logits[i]));
  }
  if (r.reason.empty() && !theirs.empty()) r.reason = tokens(ours, theirs).reason;
  r.pass = r.reason.empty();
  return r;
}

PLEACH_DETAIL_INLINE double layer_gate::compare(std::span<const float> actual,
                                                std::span<const float> reference,
                                                const std::string& what, double least, report& r,
                                                std::size_t width) const {
  const auto fault = [&](const std::string& why) {
    if (r.reason.empty()) r.reason = what + ": " + why;
  };
  const auto found = detail::agreement_of(actual, reference);
  if (!found) {
    fault(found.error().message);
    return -1;
  }
  const auto norm = [](std::span<const float> x) {
    return std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
  };
  if (found->cosine < least)
    fault("cosine " + detail::short_text(found->cosine, 4) + " is below " +
          detail::short_text(least, 4));
  width = std::min(width, actual.size());
  std::vector<double> ratios;
  for (std::size_t at = 0; at + width <= actual.size(); at += width)
    ratios.push_back((norm(actual.subspan(at, width)) + 1e-30) /
                     (norm(reference.subspan(at, width)) + 1e-30));
  const double ratio = detail::median(std::move(ratios));
  if (std::abs(ratio - 1) > scale)
    fault("its norm is " + detail::short_text(ratio) + " of the reference's");
  return found->cosine;
}

}  // namespace pleach
