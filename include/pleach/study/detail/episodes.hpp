// Running a study's episodes: freeze the feedback, plan, code, evaluate.
#pragma once

#include <cstddef>
#include <map>
#include <pleach/study/detail/treatment.hpp>
#include <vector>

namespace pleach::detail {

/// One plan for one frozen program, and the samples that were coded from it.
struct episode {
  std::size_t program = 0;  ///< In its checkpoint.
  std::size_t repeat = 0;
  pleach::detail::treatment treatment{};
  reply plan{};
  /// Empty if a call before them failed. The episode then counts as failed; it is never dropped.
  std::vector<code_sample> samples{};
  pleach::rung rung = rung::fail;  ///< The best of the samples.
};

/// The calls to models, by how they ended.
using call_counts = std::map<reply_status, std::size_t>;

}  // namespace pleach::detail
