#pragma once

#include <pleach/agent/feedback.hpp>
#include <pleach/memory/storage/document.hpp>

namespace pleach::detail {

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

}  // namespace pleach::detail
