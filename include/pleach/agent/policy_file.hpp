// A feedback policy as a file: what a study hands to a campaign's specialists.
#pragma once

#include <filesystem>
#include <pleach/agent/feedback.hpp>
#include <pleach/memory/detail/document.hpp>

namespace pleach {
namespace detail {

void describe(const auto& visit, measured_program& x) {
  visit("files", x.files);
  visit("worth", x.worth);
}

void describe(const auto& visit, feedback_policy& x) {
  visit("min_similarity", x.min_similarity);
  visit("min_worth", x.min_worth);
  visit("programs", x.programs);
}

inline constexpr document_format policy_format{"pleach-policy"};

}  // namespace detail

/// Reads a study's policy.json.
inline result<feedback_policy> read_policy(const std::filesystem::path& path) {
  return detail::read_document<feedback_policy>(path, detail::policy_format);
}

}  // namespace pleach
