// A campaign's trade-off, stored beside its journal for the report. These keys are a format: add,
// but never rename or remove.
#pragma once

#include <filesystem>
#include <pleach/tradeoff/tradeoff_result.hpp>

namespace pleach {
namespace detail {

result<tradeoff> read_tradeoff(const std::filesystem::path& run_dir);

}  // namespace detail

/// Writes `run_dir`/tradeoff.json, which the report shows as a plot and a table.
result<> write_tradeoff(const std::filesystem::path& run_dir, const tradeoff& found);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/memory/detail/tradeoff_file.ipp>
#endif
