#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/memory/storage/document.hpp>
#include <pleach/skill/audit.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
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
                 artefacts{.files = in.files, .settings = in.settings})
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

PLEACH_DETAIL_INLINE result<int> audit_folder(
    const std::filesystem::path& folder,
    const std::function<stage_evidence(const stage_input&, std::uint64_t)>& evaluate) {
  const auto given = read_document<artefacts>(folder / "artefacts.json", artefacts_format);
  PLEACH_DETAIL_TRY(given);
  const stage_evidence found =
      evaluate(stage_input{.files = given->files, .settings = given->settings, .claims = {}},
               hash_text(dump(encode(*given))));
  PLEACH_DETAIL_TRY(write_document(folder / "findings.json", findings_format, found));
  return found.pass ? 0 : 1;
}

}  // namespace detail

PLEACH_DETAIL_INLINE stage audit_stage(detail::audit_options options) {
  return {
      .name = "independent audit",
      .run = [held = std::move(options)](const stage_input& in) { return detail::audit(in, held); },
      .always = true};
}

}  // namespace pleach
