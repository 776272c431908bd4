// A campaign's events: visited exhaustively, observed, recorded and replayed.
#include <pleach/search/campaign.hpp>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "formula.hpp"

namespace compatibility {
namespace {

/// It has no catch-all, so it stops compiling if `event::body` gains an alternative.
struct record_name {
  std::string operator()(const pleach::events::started& e) const {
    CHECK(e.seed == 3);
    CHECK(e.goal == pleach::goal::min);
    CHECK(e.baseline.empty());
    CHECK(e.priors.empty());
    CHECK(e.metric == "ms");
    return "started";
  }
  std::string operator()(const pleach::events::proposed& e) const {
    CHECK(e.specialist == 0);
    for (const pleach::proposal& p : e.accepted) CHECK(!p.action.key.empty());
    for (const pleach::refusal& r : e.refused) CHECK(!r.reason.empty());
    return "proposed";
  }
  std::string operator()(const pleach::events::chosen& e) const {
    CHECK(e.node != pleach::tree::root);
    CHECK(!e.action.key.empty());
    CHECK(e.terms.estimate.cost > 0);
    CHECK(e.score == doctest::Approx(e.score));  // not NaN
    return "chosen";
  }
  std::string operator()(const pleach::events::told& e) const {
    CAPTURE(e.job);
    CAPTURE(e.node);
    const pleach::decision& d = e.decision;
    if (e.kind == pleach::job_kind::final) CHECK(!e.result.pairs.empty());
    if (d.outcome == pleach::outcome::advanced) CHECK(d.next.has_value());
    if (d.outcome == pleach::outcome::kept) CHECK(d.speedup.value().value > 1);
    if (d.constraint) CHECK(d.diagnosis.cause != pleach::cause::none);
    CHECK(!d.blamed);
    CHECK(d.excess == 1);
    return "told";
  }
  std::string operator()(const pleach::events::returned& e) const {
    CAPTURE(e.node);
    for (const pleach::proposal& p : e.open) CHECK(!p.action.key.empty());
    return "returned";
  }
  std::string operator()(const pleach::events::requested& e) const {
    const pleach::request_cost& cost = e.cost;
    CAPTURE(cost.trials);
    CHECK(!e.request.reason.empty());
    CHECK(cost.seconds >= 0);
    CHECK(cost.slowdown > 0);
    return "requested";
  }
  std::string operator()(const pleach::events::stopped& e) const {
    CHECK(e.reason == pleach::stop_reason::exhausted);
    return "stopped";
  }
  std::string operator()(const pleach::events::resumed& /*unused*/) const { return "resumed"; }
};

std::vector<pleach::event> recorded_events() {
  std::vector<pleach::event> events;
  const pleach::event_sink sink = [&](const pleach::event& e) {
    events.push_back(e);
    return pleach::result<>{};
  };
  pleach::campaign search{switches(), {.seed = 3, .metric = "ms"}};
  search.record_to(sink);
  search.run(formula{}).value();
  return events;
}

TEST_CASE("every event is one of the release's kinds") {
  std::set<std::string> seen;
  for (const pleach::event& e : recorded_events()) {
    CHECK(e.at_s >= 0);
    seen.insert(std::visit(record_name{}, e.body));
  }
  for (const char* kind : {"started", "proposed", "chosen", "told", "stopped"}) {
    CHECK_MESSAGE(seen.contains(kind), kind);
  }
}

TEST_CASE("the first half of the events is a campaign that can go on") {
  std::vector<pleach::event> events = recorded_events();
  events.resize(events.size() / 2);
  pleach::campaign search{switches(), {.seed = 3, .metric = "ms"}};
  for (const pleach::event& e : events) search.replay(e).value();
  expect_fused(search.run(formula{}).value());
}

TEST_CASE("an observer hears of a keep") {
  std::set<std::string> kept;
  pleach::campaign search{switches()};
  search.observe([&](const pleach::events::told& e, const pleach::tree& t) {
    if (e.decision.outcome == pleach::outcome::kept) kept.insert(t[e.node].action().key);
  });
  search.run(formula{}).value();
  CHECK(kept.contains("fuse"));
}

TEST_CASE("a sink's error comes back from the campaign") {
  pleach::campaign search{switches()};
  search.record_to([](const pleach::event& /*unused*/) { return pleach::error{"disk full"}; });
  CHECK(contains(search.ask().error().message, "disk full"));
}

}  // namespace
}  // namespace compatibility
