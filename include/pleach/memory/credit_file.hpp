// A campaign's credit, stored beside its journal for the report. These keys are a format: add, but
// never rename or remove.
#pragma once

#include <filesystem>
#include <pleach/credit/credit_result.hpp>

namespace pleach {
namespace detail {

result<credit> read_credit(const std::filesystem::path& run_dir);

}  // namespace detail

/// Writes `run_dir`/credit.json. The report shows it for as long as its state is the best one.
result<> write_credit(const std::filesystem::path& run_dir, const credit& earned);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/memory/detail/credit_file.ipp>
#endif
