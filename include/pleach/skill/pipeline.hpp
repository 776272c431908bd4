// Gated stages, with skills that repair what fails (after "agent skills for spatial NPUs").
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <pleach/agent/prompting/prompts.hpp>
#include <pleach/agent/source_tree.hpp>
#include <pleach/exec/processes/process_options.hpp>
#include <pleach/memory/knowledge_base.hpp>
#include <pleach/skill/detail/skill_files.hpp>
#include <pleach/skill/pipeline_record.hpp>
#include <string>
#include <vector>

namespace pleach {

/// What a pipeline starts from, and what may mend a stage that fails.
struct pipeline_options {
  source_files workspace{};  ///< Written to RUN/work when the run begins, and never again.
  std::vector<detail::debug_skill> skills{};
  /// A knowledge base. Lessons go into it, and its folder `skills` holds the skills that were
  /// learned. Without one, they are kept in the run's folder.
  std::optional<std::filesystem::path> knowledge{};
  knowledge_key key{};
  pleach::model
      specialist{};  ///< Gets the evidence and the matching skills, when those have failed.
  std::size_t max_remedies = 6;  ///< For one failure of a gate.
  std::size_t model_tries = 2;
  std::optional<std::size_t> last_stage{};  ///< Stop after this one.
  detail::prompt_texts prompts{};
  std::function<void(const std::string&)> say = [](const std::string& /*line*/) {};
  pleach::host host{};
  /// With a specialist, or with code that one has written, each command that a stage starts through
  /// `run_process` is confined, and can write only its `dir`.
  detail::sandbox_options sandbox{};
  /// The stages load the workspace's code into this process, where no sandbox can hold it.
  bool loads_code = false;
};

/// Runs the stages in order, none before the gate of the last has passed, and stops at one that
/// nothing repairs. Call it again to go on: evidence stands until what it rests on changes. If a
/// person has mended RUN/work meanwhile, the fix becomes a skill.
///
/// A gate that fails is no error, so the result converts to true all the same. Ask its `passed()`.
result<pipeline_record> run_pipeline(const std::vector<stage>& stages,
                                     const std::filesystem::path& dir,
                                     pipeline_options options = {});

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/skill/detail/pipeline.ipp>
#endif
