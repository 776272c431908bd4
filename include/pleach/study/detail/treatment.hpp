// Which episodes a study needs, before any of them runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <pleach/core/random.hpp>
#include <pleach/study/design.hpp>

namespace pleach::detail {

/// All that an episode's prompts depend on, beside its program and its repeat.
struct treatment {
  enum class source : std::uint8_t { none, dummy, planner };

  source plan = source::planner;
  std::size_t planner = 0;  ///< Indices of models.
  std::size_t coder = 0;
  coalition tools = 0;
  bool summarised = false;
  bool borrowed = false;

  friend auto operator<=>(const treatment&, const treatment&) = default;
};

}  // namespace pleach::detail
