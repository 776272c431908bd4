// Kernel Tuner's T1 input files.
#pragma once

#include <istream>
#include <pleach/space/space.hpp>

namespace pleach::detail {

/// The parameters and conditions of a T1 file of at most 4 MiB.
result<space> read_t1_space(std::istream& in);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/t1_space.ipp>
#endif
