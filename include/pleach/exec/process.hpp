// Running one command to its end, within a deadline, a memory cap and a bound on its logs.
#pragma once

#include <pleach/core/clock.hpp>
#include <pleach/core/failure.hpp>
#include <pleach/exec/processes/process_options.hpp>
#include <string>
#include <vector>

namespace pleach {

/// Runs `argv` with no shell. When this returns, the child and all it started are gone.
/// Thread-safe.
detail::process_result run_process(const std::vector<std::string>& argv,
                                   const detail::process_options& options = {});

namespace detail {

/// `text` with the environment's secrets, and those of any spec that has been read, struck out.
std::string without_secrets(std::string text);

}  // namespace detail
}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/exec/detail/process.ipp>
#endif
