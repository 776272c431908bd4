#pragma once

#include <filesystem>
#include <pleach/agent/guidance/policy_file.hpp>
#include <pleach/agent/guidance/policy_format.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/memory/storage/document.hpp>

namespace pleach {

PLEACH_DETAIL_INLINE result<detail::feedback_policy> detail::read_policy(
    const std::filesystem::path& path) {
  return detail::read_document<detail::feedback_policy>(path, detail::policy_format);
}

}  // namespace pleach
