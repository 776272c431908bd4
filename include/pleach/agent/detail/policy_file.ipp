#pragma once

#include <filesystem>
#include <pleach/agent/detail/policy_format.hpp>
#include <pleach/agent/policy_file.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/memory/detail/document.hpp>

namespace pleach {

PLEACH_DETAIL_INLINE result<feedback_policy> read_policy(const std::filesystem::path& path) {
  return detail::read_document<feedback_policy>(path, detail::policy_format);
}

}  // namespace pleach
