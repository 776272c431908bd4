#pragma once

#include <pleach/measure/comparison.hpp>
#include <span>

namespace pleach {

/// The default stopping rule: a group-sequential Student's test of the log speed-ups, with a
/// Bonferroni bound. One look has most of `alpha`, and all looks share the rest. So a
/// candidate that is no better is called better with a chance of at most `alpha`, wherever one look
/// alone keeps its level. Whatever else the rule does can only withhold that verdict.
struct sequential_rule {
  verdict operator()(std::span<const sample_pair> pairs, const comparison_plan& plan) const;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/measure/detail/sequential_rule.ipp>
#endif
