// A device's commands, as they build, run and gate exported designs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <pleach/skill/devices/device_contest.hpp>
#include <string>
#include <utility>

#include "kernels/xdna2/design_files.hpp"

namespace xdna2 {

using device = pleach::detail::device;
using pleach::detail::device_contest;
using pleach::detail::device_job;
using pleach::detail::or_throw;
using pleach::detail::read_device;
using pleach::detail::time_on;

/// A design's inputs and reference. They serve every tiling of its shape.
inline device_job job_inputs(const design& d, std::uint64_t seed) {
  design_sample sample = sample_for(d, seed);
  return {.name = d.name(),
          .files = std::move(sample.inputs),
          .reference = {.shape = d.output.shape,
                        .values = {sample.reference.begin(), sample.reference.end()}},
          .gate = gate_of(d.kernel)};
}

inline device_job with_program(device_job job, const design& d,
                               const pleach::source_files& workspace) {
  job.files.merge(program_of(d, workspace));
  return job;
}

/// From a folder that `export` wrote, and that may have been edited since.
inline pleach::result<device_job> job_in(const std::filesystem::path& folder) {
  const auto kernel = pleach::detail::read_description(
      folder / "plan.json", [](const pleach::detail::field& plan, const auto& /*folder*/) {
        return plan["kernel"].as<std::string>();
      });
  if (!kernel) return kernel.error();
  auto job = pleach::detail::job_from_folder(*kernel, folder, "build");
  if (job) job->gate = gate_of(*kernel);
  return job;
}

}  // namespace xdna2
