// The last stage: an evaluator that takes nothing on trust.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <pleach/agent/source_tree.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/search/host.hpp>
#include <pleach/skill/pipeline_record.hpp>
#include <string>
#include <vector>

namespace pleach {
namespace detail {

/// How an audit's evaluator is started, and how closely it must agree.
struct audit_options {
  /// A program that calls `audit_main` with the folder that is added as its last argument.
  std::vector<std::string> command{};
  double tolerance = 1e-6;  ///< Relative, between a claim and the evaluator's own figure.
  double timeout_s = 3600;
  pleach::host host{};
};

result<int> audit_folder(
    const std::filesystem::path& folder,
    const std::function<stage_evidence(const stage_input&, std::uint64_t)>& evaluate);

}  // namespace detail

/// A fresh process gets the workspace and the settings, and nothing else: no build, no evidence and
/// no report. Only when it has ended are its figures set beside the claims of the same names.
stage audit_stage(detail::audit_options options);

/// The evaluator's side. It returns the exit status. `evaluate(input, seed)` should build in
/// `folder`, and draw inputs from the seed, which no one knows before the artefacts are final.
template <class Evaluate>
result<int> audit_main(const std::filesystem::path& folder, Evaluate evaluate) {
  return detail::audit_folder(folder, std::ref(evaluate));
}

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/skill/detail/audit.ipp>
#endif
