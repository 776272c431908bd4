// A feedback policy as a file: what a study hands to a campaign's specialists.
#pragma once

#include <filesystem>
#include <pleach/agent/feedback.hpp>

namespace pleach::detail {

/// Reads a study's policy.json.
result<feedback_policy> read_policy(const std::filesystem::path& path);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/policy_file.ipp>
#endif
