// Jobs done by a user's own code: by hand, by an executor, and under another stopping rule.
#include <cstddef>
#include <optional>
#include <pleach/conformance/executor.hpp>
#include <pleach/conformance/specialist.hpp>
#include <pleach/conformance/target.hpp>
#include <pleach/search/campaign.hpp>
#include <span>
#include <utility>
#include <vector>

#include "formula.hpp"

namespace compatibility {
namespace {

std::vector<pleach::sample_pair> pairs_by_hand(const pleach::job& work) {
  const double reference = formula::measure(work.reference, work.seed).figure;
  const double candidate = formula::measure(work.subject, work.seed).figure;
  std::vector<pleach::sample_pair> pairs;
  pairs.reserve(work.plan.max_pairs);
  for (std::size_t i = 0; i < work.plan.max_pairs; ++i) {
    pairs.push_back({.reference = reference,
                     .candidate = candidate,
                     .reference_wall_s = reference / 1000,
                     .candidate_wall_s = candidate / 1000,
                     .candidate_first = i % 2 == 1});
  }
  return pairs;
}

/// It knows only the release's kinds of job, and does for each only what the release asks.
pleach::job_result work_by_hand(const pleach::job& work) {
  pleach::job_result done;
  done.cost_s = 1;
  done.place = "by hand";
  done.reference_failed = false;
  done.failure = formula::build(work.subject);
  if (done.failure) return done;

  done.conditions = {
      .origin = pleach::origin::modelled, .fingerprint = "unchanged", .workload = "one size"};
  const pleach::gate_report gate{.pass = formula::check(work.subject)};
  switch (work.kind) {
    case pleach::job_kind::survey:
      done.gate = gate;
      done.figure = formula::ms(work.subject);
      done.metrics = formula::measure(work.subject, work.seed).metrics;
      done.profile = formula::profile(work.subject);
      break;
    case pleach::job_kind::profile: done.profile = formula::profile(work.subject); break;
    case pleach::job_kind::screen: done.gate = gate; break;
    case pleach::job_kind::compare:
    case pleach::job_kind::confirm:
    case pleach::job_kind::audit:
    case pleach::job_kind::final: done.pairs = pairs_by_hand(work); break;
  }
  return done;
}

TEST_CASE("a worker does the jobs by hand, and may tell each twice") {
  pleach::campaign search{switches()};
  for (pleach::step next = *search.ask(); !next.done; next = *search.ask()) {
    if (!next.job) {
      REQUIRE(next.pause_s > 0);
      continue;
    }
    const pleach::job& work = *next.job;
    CHECK(work.node < search.tree().size());
    for (const auto& [place, figure] : work.known) CHECK_MESSAGE(figure > 0, place);
    const pleach::job_result done = work_by_hand(work);
    search.tell(work.id, done).value();
    search.tell(work.id, done).value();
  }
  expect_fused(search.summary());
  CHECK(search.summary().stop == pleach::stop_reason::exhausted);

  const pleach::job_id never_asked = 1'000'000;
  CHECK(!search.tell(never_asked, {}));
}

/// Has several jobs out, and answers the newest first.
class newest_first {
 public:
  static std::size_t capacity() { return 3; }
  void submit(pleach::job work) { waiting_.push_back(std::move(work)); }
  std::optional<pleach::finished_job> collect() {
    if (waiting_.empty()) return std::nullopt;
    const pleach::job work = std::move(waiting_.back());
    waiting_.pop_back();
    return pleach::finished_job{.id = work.id, .result = pleach::perform(formula{}, work)};
  }
  void abandon() { waiting_.clear(); }

 private:
  std::vector<pleach::job> waiting_;
};
static_assert(pleach::executor<newest_first>);

TEST_CASE("a user's executor conforms, and runs a campaign") {
  newest_first workers;
  const pleach::executor_cases cases{.baseline = {}, .patience_s = 60, .host = {}};
  CHECK(pleach::executor_violations(workers, cases) == pleach::violations{});
  pleach::campaign search{switches()};
  expect_fused(search.run(workers).value());
}

/// Trusts the mean once it has the fewest pairs that the plan allows.
struct hasty_rule {
  pleach::verdict operator()(std::span<const pleach::sample_pair> pairs,
                             const pleach::comparison_plan& plan) const {
    if (pairs.size() < plan.min_pairs) return pleach::verdict::undecided;
    const bool gains = pleach::speedup_of(pairs, plan.goal).value > 1 + plan.min_gain;
    return gains ? pleach::verdict::better : pleach::verdict::not_better;
  }
};
static_assert(pleach::stopping_rule<hasty_rule>);

TEST_CASE("a campaign takes a user's heuristic and stopping rule") {
  const auto greedy = [](const pleach::action_estimate& a, const pleach::search_context& c) {
    return c.urgency * a.gain / a.cost;
  };
  static_assert(pleach::heuristic<decltype(greedy)>);
  pleach::campaign search{switches(), {}, pleach::default_critic{}, greedy, hasty_rule{}};
  for (pleach::step next = *search.ask(); !next.done; next = *search.ask()) {
    if (!next.job) continue;
    const pleach::job_result done =
        pleach::perform(formula{}, *next.job, pleach::host{}, hasty_rule{});
    search.tell(next.job->id, done).value();
  }
  expect_fused(search.summary());
}

TEST_CASE("a sound target and a sound specialist conform") {
  const pleach::target_cases cases{
      .baseline = {}, .sound = {{{"kernel", "fuse"}}}, .wrong = {{"precision", "sloppy"}}};
  CHECK(pleach::target_violations(formula{}, cases).empty());
  CHECK(!pleach::target_violations(formula{}, {.wrong = {{"layout", "pad"}}}).empty());
  CHECK(pleach::specialist_violations(switches, formula{}, {.max_trials = 6}).empty());
}

}  // namespace
}  // namespace compatibility
