// A study's result as data and plots. The formats are in docs/studies.md.
#pragma once

#include <filesystem>
#include <pleach/agent/edits/diff.hpp>
#include <pleach/agent/guidance/policy_file.hpp>
#include <pleach/attribution/display/plots.hpp>
#include <pleach/study/study_text.hpp>
#include <string>

namespace pleach {
namespace detail {

/// A study's own file is often named study.json too, and its result must not replace it.
result<> check_study_folder(const std::filesystem::path& run_dir);

}  // namespace detail

/// What study.json holds, on one line.
std::string json_text(const study_result& r);

/// Writes study.json, episodes.jsonl, policy.json, tables/ and paper/ into `run_dir`, which it
/// makes.
result<> write_study(const std::filesystem::path& run_dir, const study_result& r);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/study/detail/study_files.ipp>
#endif
