// Files that may be compressed. This header needs zlib: link the CMake target pleach::gzip.
#pragma once

#include <filesystem>
#include <functional>
#include <istream>
#include <optional>
#include <pleach/core/result.hpp>
#include <utility>

namespace pleach {
namespace detail {

result<> with_stream_of(const std::filesystem::path& path,
                        const std::function<void(std::istream&)>& read);

}  // namespace detail

/// Hands `read` a file's contents as a stream, decompressed if they are gzip. `read` returns a
/// `result`, and every error begins with the file's name.
template <class Read>
auto read_file(const std::filesystem::path& path, Read read)
    -> decltype(read(std::declval<std::istream&>())) {
  std::optional<decltype(read(std::declval<std::istream&>()))> found;
  PLEACH_DETAIL_TRY(
      detail::with_stream_of(path, [&](std::istream& in) { found.emplace(read(in)); }));
  auto contents = std::move(*found);
  if (!contents) return contents.error().at(path.string());
  return contents;
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/gzip.ipp>
#endif
