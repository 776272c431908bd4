#pragma once

#include <cstdint>
#include <filesystem>
#include <pleach/detail/hash.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/text.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/skill/digest.hpp>
#include <string>

namespace pleach {

PLEACH_DETAIL_INLINE std::string digest_of_path(const std::filesystem::path& path) {
  return detail::hex_text(detail::hash_contents(path, {}));
}

PLEACH_DETAIL_INLINE std::string detail::digest_of(const source_files& files) {
  std::uint64_t sum = 0;
  for (const auto& [path, text] : files)
    sum += detail::combine(detail::hash_text(path), detail::hash_text(text));
  return detail::hex_text(sum);
}

}  // namespace pleach
