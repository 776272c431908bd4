// Whether a model's hidden states and logits follow its reference's, layer by layer.
#pragma once

#include <cstddef>
#include <pleach/gate/token_gate.hpp>
#include <span>
#include <string>
#include <vector>

namespace pleach {

/// One prefill, and the decoding steps after it.
struct model_trace {
  std::size_t width = 0;
  std::vector<std::vector<float>>
      layers{};  ///< Each layer's output in the prefill, a row for each position.
  std::vector<std::vector<float>>
      logits{};  ///< After the prefill and each step. Feed both sides the same tokens.
};

/// Cosines cannot see a wrong scale, so norms are compared too. NaN and missing data fail.
struct layer_gate {
  double layer_cosine = 0.85;
  double max_drop = 0.05;       ///< Of the cosine, from one layer to the next.
  double position_cosine = -1;  ///< Of the worst row of any layer.
  double logit_cosine = 0.95;
  /// The relative error of a row's norm, for the median row. In real models the first token's
  /// activations are thousands of times the others, and a norm over all rows would see only them.
  double scale = 0.1;
  std::size_t min_steps = 8;  ///< Rows of logits. One would leave decoding untested.
  token_gate tokens{.max_logprob_error = 1.5, .mean_logprob_error = 0.5, .forced = true};

  struct report {
    bool pass = false;
    std::string reason{};
    double worst_layer = 1, worst_position = 1, worst_logits = 1;
  };

  [[nodiscard]] report operator()(const model_trace& actual, const model_trace& reference) const;

 private:
  /// Returns the cosine, and notes the first fault.
  double compare(std::span<const float> actual, std::span<const float> reference,
                 const std::string& what, double least, report& r,
                 std::size_t width = SIZE_MAX) const;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/gate/detail/layer_gate.ipp>
#endif
