// Writing unified diffs, by the `diff` of diffutils.
#pragma once

#include <pleach/agent/model.hpp>
#include <pleach/exec/process.hpp>
#include <string>

namespace pleach::detail {

/// As `patch -p1` and `git apply` take it. Empty if nothing differs. It runs `diff` from the PATH
/// once for each file that differs, and throws `std::logic_error` with the cause if that fails.
std::string unified_diff(const source_files& before, const source_files& after);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/diff.ipp>
#endif
