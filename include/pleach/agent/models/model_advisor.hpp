#pragma once

#include <optional>
#include <pleach/agent/model.hpp>
#include <pleach/agent/prompting/prompts.hpp>
#include <pleach/critic/root_cause.hpp>

namespace pleach::detail {

/// A critic policy that asks a model about the failures that no rule explains. It has no `review`,
/// so it has no say in a keep; nor can it excuse a candidate by blaming the machine. Put it before
/// the default critic. With no model, or no usable answer, it says nothing.
struct model_advisor {
  pleach::model model{};
  prompt_texts prompts{};

  [[nodiscard]] std::optional<explanation> diagnose(const failure& f, const node& failed,
                                                    const tree& /*unused*/) const;
};

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/model_advisor.ipp>
#endif
