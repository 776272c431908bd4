// Reads a recorded space: parameter columns, `status` and `time_ms`.
#pragma once

#include <istream>
#include <pleach/space/recorded_space.hpp>
#include <string>
#include <vector>

namespace pleach {

/// Reads a table, a Kernel Tuner cache or a T4 file, of at most 256 MiB. For a file that may be
/// compressed, see `read_file` in gzip.hpp.
result<recorded_space> read_recorded_space(std::istream& in);

namespace detail {

/// The same for a table with further `columns` that are no parameters, such as GFLOP/s.
result<recorded_space> read_recorded_space_without(std::istream& in,
                                                   const std::vector<std::string>& columns);

}  // namespace detail
}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/recorded_table.ipp>
#endif
