#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/gate/token_gate.hpp>
#include <string>

namespace pleach {

PLEACH_DETAIL_INLINE gate_report token_gate::operator()(const token_trace& actual,
                                                        const token_trace& reference) const {
  if (reference.empty()) return {.reason = "the reference has no tokens"};
  detail::moments errors;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const std::string at = "token " + std::to_string(i);
    if (i == actual.size()) {
      return {.reason = "the output has " + std::to_string(i) + " tokens, and the reference " +
                        std::to_string(reference.size())};
    }
    if (auto why = mismatch(actual[i], reference[i], errors)) return {.reason = at + *why};
    if (!forced && actual[i].token != reference[i].token) break;
  }
  if (errors.mean <= mean_logprob_error) return {.pass = true};
  return {.reason = "log-probabilities are off by " + detail::short_text(errors.mean) +
                    " on average, which is above " + detail::short_text(mean_logprob_error)};
}

PLEACH_DETAIL_INLINE std::optional<double> token_gate::logprob(const detail::token_step& step,
                                                               const std::string& token) {
  for (const detail::token_choice& c : step.top) {
    if (c.token == token) return c.logprob;
  }
  return std::nullopt;
}

PLEACH_DETAIL_INLINE std::optional<std::string> token_gate::mismatch(
    const detail::token_step& actual, const detail::token_step& reference,
    detail::moments& errors) const {
  const auto expected = logprob(reference, reference.token);
  const auto found = logprob(actual, reference.token);
  const bool same = actual.token == reference.token;
  if (!expected || (same && !found)) return " has no log-probability";
  if (!same && (!found || !logprob(reference, actual.token) || std::exp(*expected) > sure))
    return " is " + detail::quote(actual.token) + ", and should be " +
           detail::quote(reference.token);
  if (!detail::is_finite(*found) || !detail::is_finite(*expected))
    return " has a log-probability that is NaN or infinite";
  errors.add(std::abs(*found - *expected));
  if (std::abs(*found - *expected) <= max_logprob_error) return std::nullopt;
  return " has log-probability " + detail::short_text(*found) + ", and should have " +
         detail::short_text(*expected);
}

}  // namespace pleach
