// A profiler's file by its path. This header needs zlib: link the CMake target pleach::gzip.
#pragma once

#include <filesystem>
#include <pleach/core/result.hpp>
#include <pleach/io/kernel_times.hpp>

namespace pleach {

/// Reads all that `read_profile` does, compressed or not. With the CMake target pleach::sqlite, it
/// also reads rocprofv3's rocpd database. Every error begins with the file's name.
result<kernel_times> read_profile_file(const std::filesystem::path& path);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/profile_file.ipp>
#endif
