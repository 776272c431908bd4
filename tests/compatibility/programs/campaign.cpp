// A campaign on pleach::core: its options, its summary and its reasons for stopping.
#include <atomic>
#include <pleach/search/campaign.hpp>
#include <pleach/search/front.hpp>
#include <stdexcept>
#include <string>

#include "formula.hpp"

namespace compatibility {
namespace {

pleach::summary search_with(const pleach::campaign_options& options) {
  pleach::campaign search{switches(), options};
  return search.run(formula{}).value();
}

TEST_CASE("every option of a campaign is taken, and reads back") {
  const std::atomic<bool> cancel = false;
  const pleach::campaign_options given{.max_trials = 30,
                                       .max_time_s = 600,
                                       .target_figure = 1,
                                       .plateau = 20,
                                       .seed = 7,
                                       .goal = pleach::goal::min,
                                       .metric = "ms",
                                       .measurement = {.warmup = 2,
                                                       .min_pairs = 6,
                                                       .max_pairs = 20,
                                                       .final_pairs = 8,
                                                       .min_gain = 0.01,
                                                       .alpha = 0.02,
                                                       .retries = 1,
                                                       .screen_gain = 0.05},
                                       .limits = {{.name = "memory_mb", .max = 500, .min = 1}},
                                       .max_attempts = 3,
                                       .priors = {{.kind = "kernel",
                                                   .gain = 0.3,
                                                   .cost = 2,
                                                   .accuracy_risk = 0.2,
                                                   .crash_risk = 0.3,
                                                   .weight = 1}},
                                       .host = {.now = pleach::steady_seconds,
                                                .sleep = [](double /*seconds*/) {},
                                                .cancel = &cancel,
                                                .place = "here"}};
  given.validate().value();
  given.measurement.validate().value();
  CHECK(given.measurement.plan(pleach::job_kind::compare, pleach::goal::max).goal ==
        pleach::goal::max);

  pleach::campaign search{switches(), given};
  expect_fused(search.run(formula{}).value());
  const pleach::campaign_options& held = search.options();
  CHECK(held.max_trials == 30);
  CHECK(held.max_time_s == 600);
  CHECK(held.target_figure == 1);
  CHECK(held.plateau == 20);
  CHECK(held.seed == 7);
  CHECK(held.max_attempts == 3);
  CHECK(held.measurement.warmup == 2);
  CHECK(held.measurement.min_pairs == 6);
  CHECK(held.measurement.max_pairs == 20);
  CHECK(held.measurement.final_pairs == 8);
  CHECK(held.measurement.min_gain == 0.01);
  CHECK(held.measurement.alpha == 0.02);
  CHECK(held.measurement.retries == 1);
  CHECK(held.measurement.screen_gain == 0.05);
  CHECK(held.host.place == "here");
  CHECK(!held.host.cancelled());
  CHECK(search.experience().belief("kernel").kind == "kernel");
  CHECK(pleach::default_prior("kernel").weight > 0);
}

TEST_CASE("the summary has the best state and its figures") {
  const pleach::summary found = search_with({.metric = "ms"});
  expect_fused(found);
  CHECK(found.stop == pleach::stop_reason::exhausted);
  CHECK(found.speedup.above(1.9));
  CHECK(found.speedup.below(2.1));
  CHECK(found.metric == "ms");
  CHECK(found.baseline_figure.value() == doctest::Approx(20));
  CHECK(found.best_figure.value() == doctest::Approx(10));
  CHECK(found.metrics.at("memory_mb") == doctest::Approx(200));
  CHECK(found.origin == pleach::origin::modelled);
  CHECK(found.checked);
  CHECK(found.kept + found.reverted + found.crashed > 0);
  CHECK(found.elapsed_s >= 0);
}

TEST_CASE("a function is a target, and a rate is a figure") {
  const pleach::proposals fuse{{.action = {.kind = "kernel", .key = "fuse"}}};
  pleach::campaign search{fuse, {.goal = pleach::goal::max}};
  const auto rate = [](const pleach::state& s) { return 1 / formula::ms(s); };
  static_assert(pleach::target<decltype(rate)>);
  const pleach::summary found = search.run(rate).value();
  expect_fused(found);
  CHECK(!found.checked);
}

TEST_CASE("a limit holds a faster state back, and the front shows it") {
  pleach::campaign search{switches(), {.limits = {{.name = "memory_mb", .max = 150}}}};
  CHECK(search.run(formula{})->best.value().actions().empty());
  const auto front = pleach::pareto_front(search.tree(), search.options().limits);
  const pleach::front_point& fastest = front.at(0);
  CHECK(search.tree().state_of(fastest.node).has("fuse"));
  CHECK(fastest.speedup == doctest::Approx(2));
  CHECK(fastest.metrics.at("memory_mb") == doctest::Approx(200));
  CHECK(!fastest.within_limits);
}

TEST_CASE("budgets stop a campaign by name") {
  CHECK(search_with({.max_trials = 1}).stop == pleach::stop_reason::trials);
  CHECK(search_with({.target_figure = 11}).stop == pleach::stop_reason::target);

  double now = 0;
  const auto slow_clock = [&] { return ++now; };
  CHECK(search_with({.max_time_s = 2, .host = {.now = slow_clock}}).stop ==
        pleach::stop_reason::time);

  pleach::campaign flat{switches(), {.plateau = 2}};
  const auto constant = [](const pleach::state& /*unused*/) { return 1.0; };
  CHECK(flat.run(constant)->stop == pleach::stop_reason::plateau);
}

TEST_CASE("trouble stops a campaign by name") {
  const std::atomic<bool> cancel = true;
  CHECK(search_with({.host = {.cancel = &cancel}}).stop == pleach::stop_reason::cancelled);
  static_assert(pleach::is_abrupt(pleach::stop_reason::cancelled));

  pleach::campaign search{switches()};
  const auto throws = [](const pleach::state& /*unused*/) -> double {
    throw std::runtime_error("no device");
  };
  const pleach::summary found = search.run(throws).value();
  CHECK(found.stop == pleach::stop_reason::baseline_failed);
  CHECK(!found.best);
  CHECK(contains(found.note, "no device"));
}

TEST_CASE("a bad option is an error, and reading its value throws") {
  pleach::campaign search{switches(), {.measurement = {.alpha = -1}}};
  const pleach::result<pleach::summary> found = search.run(formula{});
  REQUIRE(!found);
  CHECK(contains(found.error().at("here").message, "alpha"));
  CHECK_THROWS_AS(static_cast<void>(found.value()), std::logic_error);
}

TEST_CASE("a function of the brief is a specialist") {
  const auto suggest = [](const pleach::brief& b) {
    CHECK(b.tree.size() > 0);
    CHECK(b.constraints.empty());
    for (const pleach::refusal& r : b.refused) CHECK(r.reason != r.action.key);
    if (b.state.has("fuse") || b.profile.empty()) return pleach::proposals{};
    return pleach::proposals{{.action = {.kind = "kernel", .key = "fuse", .payload = {}},
                              .bottlenecks = {"att*"},
                              .claimed_speedup = 6,
                              .expected_gain = pleach::random_source(b.seed).uniform()}};
  };
  pleach::campaign search{pleach::team{pleach::proposals{}}};
  search.add(pleach::specialist(suggest));
  CHECK(search.specialists().members.size() == 2);
  expect_fused(search.run(formula{}).value());
  expect_fused(search.summary());
}

}  // namespace
}  // namespace compatibility
