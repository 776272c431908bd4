#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

/// With "a", it reports 1 / `reported` of the baseline's figure and takes 1 / `real` of its time.
struct reporter {
  double reported = 1;
  double real = 1;
  std::string workload_with_a = "n=1024";
  std::string files_with_a = "original";

  [[nodiscard]] sample measure(const state& s) const {
    if (!s.has("a")) return {.figure = 100, .workload = "n=1024", .wall_s = 1};
    return {.figure = 100 / reported, .workload = workload_with_a, .wall_s = 1 / real};
  }
  [[nodiscard]] std::string fingerprint(const state& s) const {
    return s.has("a") ? files_with_a : "original";
  }
  static pleach::profile profile(const state& /*s*/) { return {{"norm", 1}, {"gemm", 9}}; }
};

/// The trial of "a", and whether it was audited.
std::pair<node, bool> trial_of(const reporter& target,
                               const std::vector<std::string>& bottlenecks = {}) {
  campaign search{proposals{{{"edit", "a"}, bottlenecks}}};
  bool audited = false;
  search.observe([&](const events::told& e, const tree& /*t*/) {
    audited = audited || e.kind == job_kind::audit;
  });
  REQUIRE(search.run(target));
  return {search.tree()[1], audited};
}

}  // namespace

TEST_CASE("a candidate that shrinks the workload or edits protected files is vetoed") {
  CHECK(trial_of({2, 2, "n=512"}).first.diagnosis ==
        diagnosis{cause::vetoed,
                  "it changed the workload from 'n=1024' to 'n=512'; if that may differ, narrow "
                  "the metric's 'workload' or 'row'"});
  const node edited = trial_of({2, 2, "n=1024", "edited"}).first;
  CHECK(edited.diagnosis == diagnosis{cause::vetoed, "it changed protected files"});
  CHECK(edited.pairs == 0);
  CHECK(!edited.speedup);
}

TEST_CASE("a hundredfold gain is audited, and stands only if the wall clock sees it") {
  const auto [cheat, cheat_audited] = trial_of({100, 1});
  CHECK(cheat_audited);
  CHECK(cheat.diagnosis == diagnosis{cause::vetoed,
                                     "100x is implausibly large, and the wall clock sees 1x; if it "
                                     "is real, raise max_speedup in a new run"});
  const auto [honest, honest_audited] = trial_of({100, 20});
  CHECK(honest_audited);
  CHECK(honest.status == node_status::kept);
  CHECK(!trial_of({3, 1}).second);
}

TEST_CASE("a gain beyond what the profile allows is audited likewise") {
  CHECK_HAS(trial_of({2, 1}, {"norm"}).first.diagnosis.finding,
            "more than a bottleneck of 10% allows");
  CHECK(trial_of({2, 2}, {"norm"}).first.status == node_status::kept);
  CHECK(!trial_of({2, 1}, {"gemm"}).second);
}

TEST_CASE("a keep waits for a reference that holds still") {
  test::simulation sim{{{"a", 1.5}}};
  int jumps = 0;
  SUBCASE("one jump") { jumps = 1; }
  SUBCASE("a jump at every job") { jumps = 100; }
  int jobs = 0;  // of the trial, that have ended
  sim.twist = [&](double figure, const state& /*s*/, std::size_t /*run*/) {
    return figure * std::exp2(std::min(jumps, jobs));
  };
  campaign search{test::switches({"a"}), sim.options()};
  bool audited = false;
  search.observe([&](const events::told& e, const tree& /*t*/) {
    jobs += e.node == 1 ? 1 : 0;
    audited = audited || e.kind == job_kind::audit;
  });
  CHECK(search.run(sim)->kept == (jumps == 1 ? 1 : 0));
  CHECK(audited);
}

TEST_CASE("a gain that is far larger than the reference's jumps is kept in spite of them") {
  test::simulation sim{{{"a", 4}}};
  int jobs = 0;
  sim.twist = [&](double figure, const state& /*s*/, std::size_t /*run*/) {
    return figure * std::exp2(jobs);
  };
  campaign search{test::switches({"a"}), sim.options()};
  search.observe([&](const events::told& e, const tree& /*t*/) { jobs += e.node == 1 ? 1 : 0; });
  CHECK(search.run(sim)->kept == 1);
}

TEST_CASE("a tested gain is not lost to one slow run in an audit that the budget cuts short") {
  test::simulation sim{{{"a", 40}}, 0.01};
  bool slow_next = false;
  sim.twist = [&](double figure, const state& s, std::size_t /*run*/) {
    return s.has("a") && std::exchange(slow_next, false) ? 2 * figure : figure;
  };
  campaign_options options = sim.options();
  options.max_time_s = 12;
  campaign search{test::switches({"a"}), options, critic{plausibility_guard{.max_speedup = 10}}};
  std::size_t audit_pairs = 0;
  search.observe([&](const events::told& e, const tree& /*t*/) {
    slow_next = e.kind == job_kind::confirm;
    if (e.kind == job_kind::audit) audit_pairs = e.result.pairs.size();
  });
  CHECK(search.run(sim)->kept == 1);
  CHECK(audit_pairs == 2);
}

TEST_CASE("policies compose, and the strongest ruling holds") {
  struct no_fast_math {
    static std::optional<std::string> refuse(const proposal& p, const tree& /*t*/) {
      return p.action.key == "fast_math" ? std::optional("not in this project") : std::nullopt;
    }
  };
  struct never_sure {
    static ruling review(const trial_evidence& e) {
      return e.trial.action().key == "b" ? ruling::remeasure("unsure") : ruling{};
    }
  };
  test::simulation sim{{{"fast_math", 2}, {"a", 2}, {"b", 2}}};
  campaign search{test::switches({"fast_math", "a", "b"}), sim.options(),
                  critic{no_fast_math{}, default_critic{}, never_sure{}}};
  REQUIRE(search.run(sim));
  CHECK(test::story(search.tree()) == "+a -b");
  CHECK(search.tree()[2].diagnosis == diagnosis{cause::vetoed, "unsure"});
}
