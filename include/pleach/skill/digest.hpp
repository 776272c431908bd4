// Short texts that change when files do, for `stage::depends_on`.
#pragma once

#include <filesystem>
#include <pleach/agent/model.hpp>
#include <string>

namespace pleach {

/// 16 hexadecimal digits from the contents of a file, or the names and contents of a folder's
/// files. A missing file has a digest of its own. It is no defence against forgery.
std::string digest_of_path(const std::filesystem::path& path);

namespace detail {

/// The same for files in memory.
std::string digest_of(const source_files& files);

}  // namespace detail
}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/skill/detail/digest.ipp>
#endif
