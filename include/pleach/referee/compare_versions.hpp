// Judging one change against a base: what `pleach compare` does.
#pragma once

#include <filesystem>
#include <pleach/referee/verdict.hpp>
#include <pleach/spec/read_spec.hpp>
#include <string>

namespace pleach {
namespace detail {

/// What else `compare_versions` does.
struct versions_options {
  /// Also judge each commit from the base to the candidate, which must both be revisions.
  bool commits = false;
  /// For the builds, `verdict.json` and `verdict.md`. A comparison that was cut short goes on from
  /// there. By default a temporary folder.
  std::filesystem::path dir{};
};

}  // namespace detail

/// `base` and `candidate` are each a folder, or a git revision of the spec's sources. `candidate`
/// may also be a patch on `base`. None of them is changed. It is an error if the base fails.
result<change_verdict> compare_versions(spec source, const std::string& base,
                                        const std::string& candidate,
                                        const detail::versions_options& options = {});

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/referee/detail/compare_versions.ipp>
#endif
