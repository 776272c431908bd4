// A campaign whose patches come from outside, one at a time: what `pleach next`, `pleach try` and
// `pleach credit` do. Several processes may share a run, and take turns.
#pragma once

#include <filesystem>
#include <pleach/credit/credit_result.hpp>
#include <pleach/referee/verdict.hpp>
#include <pleach/spec/read_spec.hpp>
#include <string>

namespace pleach::detail {

/// A change for `try_change`.
struct offered_change {
  std::filesystem::path patch{};  ///< With none, it is the spec's sources as they are now.
  std::string message{};     ///< One line. By default the patch's subject, or the files' names.
  std::string bottleneck{};  ///< The profile's entry that it works on, or a part of its name.
};

/// Where the time goes and where to work, what has been tried, and the rules, as Markdown. The
/// first call fixes the baseline and measures it.
result<std::string> next_brief(const spec& source, const std::filesystem::path& run_dir);

/// Judges a change against the best state so far. One that is `faster` is kept, and joins the
/// series in `run_dir`/patches.
result<change_verdict> try_change(const spec& source, const std::filesystem::path& run_dir,
                                  const offered_change& change = {});

/// Measures what each kept change is worth beside the others, and adds that to the series.
result<credit> credit_changes(const spec& source, const std::filesystem::path& run_dir);

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/referee/detail/trials.ipp>
#endif
