#pragma once

#include <istream>
#include <pleach/io/kernel_times.hpp>

namespace pleach {

/// Reads the output of rocprof, rocprofv3, nsys, ncu, the PyTorch profiler or perf, telling them
/// apart by content. Traces and tables are streamed. For a file that may be compressed, see
/// `read_file` in gzip.hpp.
result<kernel_times> read_profile(std::istream& in);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/read_profile.ipp>
#endif
