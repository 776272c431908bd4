// The default critic's settings, and a user's policy with all four members.
#include <optional>
#include <pleach/critic/critic.hpp>
#include <pleach/critic/failure_rules.hpp>
#include <pleach/search/campaign.hpp>
#include <string>
#include <vector>

#include "formula.hpp"

namespace compatibility {
namespace {

struct house_rules {
  std::string vetoed{};
  bool stops = false;

  static std::optional<std::string> refuse(const pleach::proposal& offer,
                                           const pleach::tree& /*unused*/) {
    if (offer.action.key == "pad") return "no padding";
    return std::nullopt;
  }

  [[nodiscard]] pleach::ruling review(const pleach::trial_evidence& e) const {
    if (!e.would_keep) return pleach::ruling::approve();
    CHECK(e.tree[e.trial.id].action() == e.trial.action());
    CHECK(!e.profile.empty());
    CHECK(e.goal == pleach::goal::min);
    CHECK(e.baseline_checked);
    CHECK(e.baseline.fingerprint == e.candidate.fingerprint);
    CHECK(e.gate.value().pass);
    CHECK(e.first.size() + e.confirmation.size() > 0);
    if (e.trial.action().key == vetoed) return pleach::ruling::reject("not here");
    if (e.audit.empty()) return pleach::ruling::remeasure("every keep is audited");
    return {.says = pleach::ruling::type::approve, .reason = ""};
  }

  static std::optional<pleach::explanation> diagnose(const pleach::failure& f,
                                                     const pleach::node& /*failed*/,
                                                     const pleach::tree& /*unused*/) {
    const pleach::diagnosis why{
        .cause = pleach::cause::dependency, .finding = f.log, .signature = 1};
    return pleach::explanation{.diagnosis = why, .constraint = std::nullopt};
  }

  [[nodiscard]] std::vector<pleach::request> inspect(const pleach::situation& s) const {
    if (!stops || s.tree.trials() == 0) return {};
    return {{.remedy = pleach::remedy::stop,
             .reason = "closing time",
             .nodes = {},
             .seconds = 0,
             .constraint = std::nullopt}};
  }
};
static_assert(pleach::critic_policy<house_rules>);

auto campaign_under(const house_rules& rules) {
  return pleach::campaign{switches(), {}, pleach::critic{rules, pleach::default_critic{}}};
}

TEST_CASE("a user's policy refuses, audits and diagnoses") {
  auto search = campaign_under({});
  expect_fused(search.run(formula{}).value());
  for (const pleach::node& n : search.tree()) {
    CHECK(n.action().key != "pad");
    if (n.action().key == "broken") CHECK(n.diagnosis.cause == pleach::cause::dependency);
  }
}

TEST_CASE("no keep passes a user's veto") {
  auto search = campaign_under({.vetoed = "fuse"});
  const pleach::summary found = search.run(formula{}).value();
  CHECK(!found.best.value_or(pleach::state{}).has("fuse"));
}

TEST_CASE("a user's policy stops a campaign") {
  auto search = campaign_under({.stops = true});
  CHECK(search.run(formula{})->stop == pleach::stop_reason::critic);
}

TEST_CASE("each default policy takes its settings") {
  pleach::default_critic critic;
  critic.get<pleach::novelty_guard>() = {};
  critic.get<pleach::evidence_guard>() = {};
  critic.get<pleach::plausibility_guard>() = {
      .amdahl_slack = 1.5, .max_speedup = 20, .min_wall_speedup = 1.01};
  critic.get<pleach::drift_guard>() = {.max_drift = 1.4};
  critic.get<pleach::root_cause>() = {
      .rules = pleach::default_failure_rules(),
      .dead_ends = {.window = 64, .firm_after = 2, .life_trials = 40}};
  critic.get<pleach::health>() = {.first_pause_s = 0.5,
                                  .max_machine_faults = 4,
                                  .suspicious_failures = 4,
                                  .crash_window = 30,
                                  .max_crash_rate = 0.9,
                                  .max_fault_rate = 0.3,
                                  .min_faults = 2,
                                  .suspect_trials = 100,
                                  .stall_s = 600};
  critic.get<pleach::introspection>() = {.window = 64, .share_growth = 2, .max_trials = 3};
  CHECK(critic.get<pleach::health>().crash_window == 30);
  pleach::campaign search{switches(), {}, critic};
  expect_fused(search.run(formula{}).value());
}

TEST_CASE("the machine's watch asks for a pause when the disk is full") {
  const auto full_disk = [] {
    return pleach::machine_readings{
        .free_disk_mb = 1, .free_memory_mb = 4096, .leftover_processes = 0};
  };
  const pleach::machine_watch watch{.probe = full_disk,
                                    .min_disk_mb = 10,
                                    .min_memory_mb = 10,
                                    .max_leftovers = 4,
                                    .pause_s = 7,
                                    .max_pauses = 2};
  const pleach::tree trials;
  const pleach::profile shares;
  const pleach::situation now{.tree = trials,
                              .profile = shares,
                              .vitals = {.machine_faults = 0,
                                         .pauses = 0,
                                         .restarted_at = 0,
                                         .checked_at = 0,
                                         .longest_job_s = 1},
                              .silent_s = 0,
                              .arrived = false,
                              .exhausted = false};
  const pleach::request asked = watch.inspect(now).at(0);
  CHECK(asked.remedy == pleach::remedy::pause);
  CHECK(asked.seconds == 7);
}

TEST_CASE("failures are classed by rules, and a user's rule comes first") {
  pleach::root_cause causes;
  CHECK(causes.classify({.log = "hipErrorOutOfMemory"}).cause == pleach::cause::resources);
  const pleach::failure late{.message = "too late",
                             .log = "",
                             .exit_status = 0,
                             .signal = 0,
                             .timed_out = true,
                             .machine_fault = false};
  CHECK(causes.classify(late).cause == pleach::cause::hang);

  const pleach::failure_rule licence{.cause = pleach::cause::machine,
                                     .advice = "the licence server is down",
                                     .markers = {"FlexLM"},
                                     .signals = {},
                                     .on_timeout = false};
  causes.rules.insert(causes.rules.begin(), licence);
  CHECK(pleach::blames_machine(causes.classify({.log = "FlexLM"}).cause));
  static_assert(pleach::invites_retry(pleach::cause::implementation));
}

}  // namespace
}  // namespace compatibility
