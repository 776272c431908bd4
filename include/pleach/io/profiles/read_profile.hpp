#pragma once

#include <istream>
#include <pleach/io/kernel_times.hpp>
#include <string_view>

namespace pleach::detail {

inline constexpr std::string_view sqlite_mark = "SQLite format 3";

/// Reads the output of rocprof, rocprofv3, nsys, ncu, the PyTorch profiler or perf, telling them
/// apart by content. Traces and tables are streamed. For a file that may be compressed or a
/// database, see `read_profile_file`.
result<kernel_times> read_profile(std::istream& in);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/read_profile.ipp>
#endif
