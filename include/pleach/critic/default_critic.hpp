#pragma once

#include <pleach/critic/critic.hpp>
#include <pleach/critic/guardrails.hpp>
#include <pleach/critic/health.hpp>
#include <pleach/critic/introspection.hpp>
#include <pleach/critic/root_cause.hpp>

namespace pleach {

/// What a campaign uses unless it is given another. To add a policy, nest this one:
/// `critic{my_policy{}, default_critic{}}`.
using default_critic = critic<novelty_guard, plausibility_guard, drift_guard, root_cause, health,
                              machine_watch, introspection>;

}  // namespace pleach
