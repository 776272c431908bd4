// A port to any accelerator, from a JSON file of commands.
#pragma once

#include <filesystem>
#include <pleach/skill/pipeline.hpp>

namespace pleach {

/// Runs the file's stages and then an audit, as `run_pipeline` would. The file gives the workspace,
/// and its skills join those of `options`. docs/stages.md has the format. It needs `pleach::tune`.
result<pipeline_record> run_port(const std::filesystem::path& file,
                                 const std::filesystem::path& dir, pipeline_options options = {});

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/skill/detail/port.ipp>
#endif
