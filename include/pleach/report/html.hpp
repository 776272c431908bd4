// A run's folder as one HTML file that needs nothing else.
#pragma once

#include <filesystem>
#include <pleach/core/result.hpp>

namespace pleach {
namespace detail {

/// Where a report goes. The tables and the tree are written only if they are given a path.
struct report_files {
  std::filesystem::path html{};  ///< By default report.html in the run's folder.
  std::filesystem::path csv{};   ///< A campaign's trials, a study's episodes, or the stages.
  std::filesystem::path dot{};   ///< A campaign's tree, for Graphviz.
};

}  // namespace detail

/// Writes the report of the campaign, the pipeline or the study in `run_dir`, and returns the
/// page's path. It takes no lock and changes none of the run's files, so the run may be going on.
/// A campaign's journal must be `run_dir`/journal.jsonl; see also `write_credit`.
result<std::filesystem::path> write_report(const std::filesystem::path& run_dir,
                                           detail::report_files to = {});

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/report/detail/html.ipp>
#endif
