// The last stage: an evaluator that takes nothing on trust.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <filesystem>
#include <pleach/agent/source_tree.hpp>
#include <pleach/detail/hash.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/exec/detail/scratch_folder.hpp>
#include <pleach/search/host.hpp>
#include <pleach/skill/pipeline_record.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

struct audit_options {
  /// A program that calls `audit_main` with the folder that is added as its last argument.
  std::vector<std::string> command{};
  double tolerance = 1e-6;  ///< Relative, between a claim and the evaluator's own figure.
  double timeout_s = 3600;
  pleach::host host{};
};

namespace detail {

struct artefacts {
  source_files files{};
  configuration settings{};
};

void describe(const auto& visit, artefacts& x) {
  visit("files", x.files);
  visit("settings", x.settings);
}

inline constexpr document_format artefacts_format{"pleach-artefacts"};
inline constexpr document_format findings_format{"pleach-findings"};

inline stage_evidence audit(const stage_input& in, const audit_options& options) {
  const auto folder = scratch_folder::make().value();
  write_document(folder.path() / "artefacts.json", artefacts_format,
                 artefacts{in.files, in.settings})
      .value();
  std::vector<std::string> argv = options.command;
  argv.push_back(folder.path());
  const process_result ran =
      run_process(argv, {.dir = folder.path(), .timeout_s = options.timeout_s, .cancelled = [&] {
                           return options.host.cancelled();
                         }});
  auto found = read_document<stage_evidence>(folder.path() / "findings.json", findings_format);
  if (!found)
    return {.symptom = "the evaluator gave no findings: " +
                       (ran.failure ? ran.failure->message + "\n" + ran.failure->log
                                    : "it exited with 0")};
  if (found->pass == ran.failure.has_value())
    return {.symptom = "the evaluator's exit status contradicts its findings\n" + found->symptom};
  std::size_t compared = 0;
  for (const auto& [name, own] : found->figures) {
    const auto claim = in.claims.find(name);
    if (claim == in.claims.end() || !found->pass) continue;
    ++compared;
    if (std::abs(claim->second - own) > options.tolerance * std::abs(own))
      return {.symptom =
                  fmt::format("{} was claimed as {:.9g}, and is {:.9g}", name, claim->second, own)};
  }
  if (found->pass && compared == 0)
    return {.symptom = "none of the evaluator's figures was claimed"};
  if (found->pass)
    found->notes.push_back(
        fmt::format("{} claims agree with a fresh process's own figures", compared));
  return std::move(*found);
}

}  // namespace detail

/// A fresh process gets the workspace and the settings, and nothing else: no build, no evidence and
/// no report. Only when it has ended are its figures set beside the claims of the same names.
inline stage audit_stage(audit_options options) {
  return {"independent audit",
          [held = std::move(options)](const stage_input& in) { return detail::audit(in, held); }};
}

/// The evaluator's side. It returns the exit status. `evaluate(input, seed)` should build in
/// `folder`, and draw inputs from the seed, which no one knows before the artefacts are final.
template <class Evaluate>
result<int> audit_main(const std::filesystem::path& folder, Evaluate evaluate) {
  const auto given =
      detail::read_document<detail::artefacts>(folder / "artefacts.json", detail::artefacts_format);
  PLEACH_DETAIL_TRY(given);
  const stage_evidence found = evaluate(stage_input{given->files, given->settings, {}},
                                        detail::hash_text(detail::dump(detail::encode(*given))));
  PLEACH_DETAIL_TRY(
      detail::write_document(folder / "findings.json", detail::findings_format, found));
  return found.pass ? 0 : 1;
}

}  // namespace pleach
