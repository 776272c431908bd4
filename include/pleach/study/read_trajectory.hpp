// Trajectories from pleach's journal, OpenEvolve and LLM4AD.
#pragma once

#include <cstddef>
#include <filesystem>
#include <pleach/agent/source_tree.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/study/trajectory.hpp>

namespace pleach {

/// `path` is a run's folder, a checkpoint, or one file of either; all that lies below it counts.
/// LLM4AD's samples have no generation, so every `bucket` of them in order make one. A file may
/// take 256 MiB. A folder with no such record is read as plain programs, which have no scores.
result<trajectory> read_trajectory(const std::filesystem::path& path, std::size_t bucket = 0);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/study/detail/read_trajectory.ipp>
#endif
