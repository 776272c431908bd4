// The definitions of all that <pleach/pleach.hpp> declares, for a project with no CMake.
//
// Define PLEACH_COMPILED for every file of the program, include this header in just one of them,
// and link fmt. The other files then compile as they do with pleach::compiled.
#pragma once

#ifndef PLEACH_COMPILED
#error "<pleach/implementation.hpp> needs PLEACH_COMPILED, defined for every file of the program"
#endif

#include <pleach/attribution/detail/attribute.ipp>
#include <pleach/attribution/detail/attribution.ipp>
#include <pleach/attribution/detail/exact.ipp>
#include <pleach/attribution/detail/regression.ipp>
#include <pleach/attribution/detail/sample_reuse.ipp>
#include <pleach/core/detail/clock.ipp>
#include <pleach/core/detail/text.ipp>
#include <pleach/core/detail/value.ipp>
#include <pleach/credit/detail/credit.ipp>
#include <pleach/critic/detail/dead_ends.ipp>
#include <pleach/critic/detail/failure_rules.ipp>
#include <pleach/critic/detail/guardrails.ipp>
#include <pleach/critic/detail/health.ipp>
#include <pleach/critic/detail/introspection.ipp>
#include <pleach/critic/detail/root_cause.ipp>
#include <pleach/gate/detail/numerical_gate.ipp>
#include <pleach/gate/detail/token_gate.ipp>
#include <pleach/io/detail/json.ipp>
#include <pleach/measure/detail/compare.ipp>
#include <pleach/measure/detail/comparison.ipp>
#include <pleach/measure/detail/profile.ipp>
#include <pleach/measure/detail/sequential_rule.ipp>
#include <pleach/memory/detail/credit_file.ipp>
#include <pleach/memory/detail/journal.ipp>
#include <pleach/report/detail/credit_text.ipp>
#include <pleach/report/detail/progress.ipp>
#include <pleach/report/detail/terminal.ipp>
#include <pleach/search/detail/campaign.ipp>
#include <pleach/search/detail/front.ipp>
#include <pleach/search/detail/host.ipp>
#include <pleach/search/detail/options.ipp>
#include <pleach/search/detail/perform.ipp>
#include <pleach/search/detail/priors.ipp>
#include <pleach/search/detail/specialist.ipp>
#include <pleach/space/detail/parameter.ipp>
#include <pleach/space/detail/space.ipp>
#include <pleach/space/detail/space_search.ipp>
#include <pleach/space/detail/tuner.ipp>
#include <pleach/tree/detail/state.ipp>
