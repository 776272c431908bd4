// A spec's jobs on Slurm: the driver's side, and the worker's.
#pragma once

#include <filesystem>
#include <pleach/exec/slurm.hpp>
#include <pleach/spec/detail/command_target.hpp>
#include <pleach/spec/read_spec.hpp>

namespace pleach::detail {

result<slurm> open_slurm(const spec& source, const std::filesystem::path& run_dir);

/// What `pleach work` does. Each node keeps builds of its own, since nodes may differ.
result<> work_on_spec(const std::filesystem::path& spec_file, const std::filesystem::path& job_file,
                      const host& around = {});

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/spec/detail/spec_on_slurm.ipp>
#endif
