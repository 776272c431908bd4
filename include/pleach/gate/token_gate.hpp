// Whether a language model still says what its reference says.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <pleach/detail/finite.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <string>
#include <vector>

namespace pleach {
namespace detail {

struct moments;

/// A token that a language model might say next, with the logarithm of its probability.
struct token_choice {
  std::string token{};  ///< Its text, or its id as text.
  double logprob = 0;
};

/// One step of greedy decoding.
struct token_step {
  std::string token{};
  std::vector<token_choice> top{};  ///< The likeliest few, the chosen one among them.
};

}  // namespace detail

/// A language model's output, step by step.
using token_trace = std::vector<detail::token_step>;

/// Compares two greedy continuations of one prompt.
///
/// They may part only at a near tie: where the reference is not sure, and each side's token is
/// among the other's likeliest. Up to there, the probabilities of the chosen tokens must agree.
struct token_gate {
  double max_logprob_error = 0.5;    ///< Of one chosen token.
  double mean_logprob_error = 0.15;  ///< Over all that were compared.
  double sure = 0.5;                 ///< A token with more probability than this must be matched.
  /// Both sides were fed the reference's tokens, so every step can be compared. If not, nothing
  /// after the first difference can; go on from the reference's text to test the rest.
  bool forced = false;

  [[nodiscard]] gate_report operator()(const token_trace& actual,
                                       const token_trace& reference) const;

 private:
  static std::optional<double> logprob(const detail::token_step& step, const std::string& token);

  std::optional<std::string> mismatch(const detail::token_step& actual,
                                      const detail::token_step& reference,
                                      detail::moments& errors) const;
};

/// The greedy step of one row of logits, with tokens named by their ids.
template <class Logits>
detail::token_step greedy_step(const Logits& logits, std::size_t top = 5) {
  const auto* x = std::data(logits);
  const auto n = static_cast<std::size_t>(std::size(logits));
  const auto finite = [](auto v) { return detail::is_finite(static_cast<double>(v)); };
  if (n == 0 || !std::all_of(x, x + n, finite)) return {.token = "NaN"};
  std::vector<std::size_t> order(n);
  std::iota(order.begin(), order.end(), std::size_t{0});
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::clamp<std::size_t>(top, 1, n));
  std::partial_sort(order.begin(), end, order.end(), [&](std::size_t a, std::size_t b) {
    return x[a] != x[b] ? x[a] > x[b] : a < b;
  });
  const auto below_top = [&](std::size_t i) { return static_cast<double>(x[i] - x[order[0]]); };
  double sum = 0;
  for (std::size_t i = 0; i < n; ++i) sum += std::exp(below_top(i));
  detail::token_step step{.token = std::to_string(order[0])};
  for (auto at = order.begin(); at != end; ++at)
    step.top.push_back({std::to_string(*at), below_top(*at) - std::log(sum)});
  return step;
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/gate/detail/token_gate.ipp>
#endif
