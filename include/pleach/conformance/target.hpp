// What a campaign assumes of a target, and cannot check while it searches.
#pragma once

#include <pleach/conformance/detail/violations.hpp>
#include <pleach/search/perform.hpp>
#include <pleach/search/specialist.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace pleach {

/// What `target_violations` tries on a target.
struct target_cases {
  state baseline{};   ///< For a tuner t, `state({t.baseline().value()})`.
  proposals sound{};  ///< Changes that work, each on top of the baseline.
  /// Changes that run and give a wrong answer. Without one, nothing shows that the check can fail.
  std::vector<action> wrong{};
};

namespace detail {

/// Why a survey did not succeed; empty if it did.
inline std::string survey_problem(const job_result& r) {
  if (r.failure) return r.failure->message;
  return r.gate && !r.gate->pass ? "it fails its check: " + r.gate->reason : "";
}

inline void expect_comparable(violations& found, const std::string& subject, const job_result& r,
                              const job_result& baseline) {
  const std::string problem = survey_problem(r);
  expect(found, problem.empty(), subject + " must work, but " + problem);
  if (!problem.empty()) return;
  const auto same = [&](bool holds, const char* what) {
    expect(found, holds, subject + " must have the same " + what + " as the baseline at first");
  };
  same(r.conditions.origin == baseline.conditions.origin, "origin");
  same(r.conditions.workload == baseline.conditions.workload, "workload");
  same(r.conditions.fingerprint == baseline.conditions.fingerprint, "fingerprint");
  same(r.gate.has_value() == baseline.gate.has_value(), "check");
}

/// A target that leaves out `build`, as it is between the two builds of a comparison and its end.
template <class Target>
struct built_already {
  full_target<Target> inner;
  [[nodiscard]] check_result check(const state& s) const { return inner.check(s, {}); }
  [[nodiscard]] auto measure(const state& s, std::uint64_t seed) const {
    return inner.measure(s, seed, {});
  }
};

}  // namespace detail

/// Runs each case a few times. No rule depends on how long anything takes.
template <class Target>
detail::violations target_violations(Target&& subject, const target_cases& cases) {
  detail::violations found;
  const auto survey = [](auto& on, const state& s) {
    return perform(on, {.kind = job_kind::survey, .subject = s});
  };
  const job_result first = survey(subject, cases.baseline);
  if (const std::string problem = detail::survey_problem(first); !problem.empty())
    return {"the baseline must work, but " + problem};

  detail::built_already<std::remove_reference_t<Target>> unbuilt{detail::full_target(subject)};
  const auto expect_baseline_after = [&](const action& a) {
    const std::string other = detail::quote(a.text());
    static_cast<void>(unbuilt.inner.build(cases.baseline.with(a), false));
    const std::string problem = detail::survey_problem(survey(unbuilt, cases.baseline));
    detail::expect(found, problem.empty(),
                   "two states must exist side by side, but once " + other +
                       " is built, the baseline stops working: " + problem);
  };
  for (const proposal& p : cases.sound) {
    const std::string change = detail::quote(p.action.text());
    detail::expect_comparable(found, change, survey(subject, cases.baseline.with(p.action)), first);
    expect_baseline_after(p.action);
    if (first.profile.share_of(p.bottlenecks) == 0)
      found.push_back("the profile has none of the bottlenecks of " + change);
  }
  for (const action& a : cases.wrong) {
    const std::string change = detail::quote(a.text());
    const job_result r = survey(subject, cases.baseline.with(a));
    detail::expect(found, !detail::survey_problem(r).empty(), change + " must fail the check");
    expect_baseline_after(a);
  }
  detail::expect_comparable(found, "the baseline at the end", survey(subject, cases.baseline),
                            first);
  return found;
}

}  // namespace pleach
