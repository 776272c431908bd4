// Accuracy and limits as a budget to spend.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <pleach/space/detail/additive_model.hpp>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/knapsack.hpp"

using namespace pleach;

namespace {

/// On held-out data, every site loses a fifth more.
struct overfitted_knapsack : test::knapsack {
  using knapsack::knapsack;
  std::size_t looks = 0;

  gate_report check_held_out(const state& s) {
    ++looks;
    return accuracy_gate{.tolerance = 1, .goal = goal::min}(1.2 * used(s), 0);
  }
};

/// One run gives both the time and the accuracy.
struct self_scoring_knapsack : test::knapsack {
  using knapsack::knapsack;

  check_result check(const state& s) {
    check_result found = knapsack::check(s);
    found.sample = measure(s);
    return found;
  }
};

}  // namespace

TEST_CASE("an accuracy gate says how much of its tolerance is used") {
  const accuracy_gate cosine{.tolerance = 0.002, .name = "cosine"};
  CHECK(cosine(0.9995, 1).used.value() == doctest::Approx(0.25));
  CHECK(cosine(0.998, 1).pass);
  CHECK(cosine(0.998, 1).used.value() <= 1);
  CHECK(cosine(0.996, 1).used.value() == doctest::Approx(2));
  CHECK(cosine(0.996, 1).reason == "cosine is 0.996, and the baseline's 1");
  CHECK_FALSE(cosine(std::nan(""), 1).pass);
  CHECK_FALSE(cosine(std::nan(""), 1).used);
  CHECK(accuracy_gate{.tolerance = 0.5, .goal = goal::min}(10.25, 10).used.value() ==
        doctest::Approx(0.5));
  CHECK(accuracy_gate{}(0.8, 0.8).pass);
  CHECK_FALSE(accuracy_gate{}(0.79, 0.8).pass);
}

TEST_CASE("an additive model predicts any sum of effects, however unequal they are") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    random_source random(seed);
    std::vector<double> truth(12);
    for (double& effect : truth) effect = 0.01 * std::pow(300, random.uniform());
    const auto draw = [&] {
      detail::effect_row row{{.effect = detail::effect_map::constant}};
      for (std::size_t j = 1; j < truth.size(); ++j) {
        if (random.chance(0.5)) row.push_back({.effect = j});
      }
      return detail::effect_sample{.row = row, .value = sum_of(row, truth)};
    };
    std::vector<detail::effect_sample> samples(40);
    std::generate(samples.begin(), samples.end(), draw);
    const detail::additive_model model(truth.size(), samples, 0.1, 0.02);
    const detail::effect_sample unseen = draw();
    CHECK(std::abs(model.mean(unseen.row) - unseen.value) < 0.005);
    CHECK(model.misfit() < 0.01);
  }
}

TEST_CASE("an additive model is not misled by a quarter of slow runs") {
  random_source random(1);
  const std::vector<double> truth{0, 0.02, 0.05, -0.03, 0.1};
  std::vector<detail::effect_sample> samples;
  for (int i = 0; i < 80; ++i) {
    detail::effect_row row{{.effect = detail::effect_map::constant}};
    for (std::size_t j = 1; j < truth.size(); ++j) {
      if (random.chance(0.5)) row.push_back({.effect = j});
    }
    const double value = sum_of(row, truth) + 0.01 * random.normal() - (i % 4 == 0 ? 0.35 : 0);
    samples.push_back({.row = row, .value = value, .error = 0.01, .may_be_slow = true});
  }
  const detail::additive_model model(truth.size(), samples, 0.03, 0.02);
  for (std::size_t j = 1; j < truth.size(); ++j)
    CHECK(std::abs(model.mean({{.effect = j}}) - truth[j]) < 0.015);
}

TEST_CASE("a run that misses the accuracy still shows its speed, but not as a result") {
  self_scoring_knapsack model(3, 16);
  model.noise = 0;
  campaign search{model.tuner(), model.options(40, 3)};
  search.run(model).value();
  const tree& t = search.tree();
  std::size_t missed = 0;
  for (const pleach::detail::usage& u : t.usages()) {
    if (t[u.node].diagnosis.cause != cause::inaccurate) continue;
    ++missed;
    CHECK_FALSE(t[u.node].speedup);
    const double truth = model.time(t.state_of(u.parent)) / model.time(t.state_of(u.node));
    CHECK(u.gain.value() == doctest::Approx(std::log(truth)));
  }
  CHECK(missed > 2);
}

TEST_CASE("slow spells of the machine do not spoil the spending of an allowance") {
  double excess = 0;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    self_scoring_knapsack model(seed, 16);
    model.noise = 0.01;
    model.has_spells = true;
    campaign search{model.tuner(), model.options(300, seed)};
    excess += model.time(search.run(model).value().best.value()) / model.least_time() - 1;
  }
  CHECK(excess / 3 < 0.015);
}

TEST_CASE("a tuner spends an allowance, whether a check or a limit holds it") {
  for (const bool as_limit : {false, true}) {
    test::knapsack model(3, 16);
    model.as_limit = as_limit;
    model.noise = 0.005;
    campaign search{model.tuner(), model.options(80, 3)};
    const state best = search.run(model).value().best.value();
    CHECK(model.used(best) <= 1);
    CHECK(model.time(best) < 1.02 * model.least_time());
  }
}

TEST_CASE("several tuners share an allowance by what each buys with it") {
  double excess = 0;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    test::knapsack model(seed, 18);
    model.noise = 0.005;
    // The first tuner's sites save least.
    for (std::size_t i = 0; i < 6; ++i) model.savings[i] /= 4;
    campaign search{{model.tuner(0, 6), model.tuner(6, 12), model.tuner(12)},
                    model.options(150, seed)};
    const state best = search.run(model).value().best.value();
    CHECK(model.used(best) <= 1);
    excess += (model.time(best) / model.least_time() - 1) / 4;
  }
  MESSAGE(excess);
  CHECK(excess < 0.01);
}

TEST_CASE("under an allowance, each value is first tried on all sites at once") {
  test::knapsack model(3, 6);
  campaign search{model.tuner(), {.max_trials = 1}};
  search.run(model).value();
  CHECK(search.tree()[1].action().payload.size() == 6);
}

TEST_CASE("a tuner keeps within what another has left of an allowance") {
  test::knapsack model(5, 16);
  model.noise = 0.005;
  campaign search{{model.tuner(0, 8), model.tuner(8)}, model.options(150, 5)};
  const summary found = search.run(model).value();
  CHECK(model.used(found.best.value()) <= 1);
  CHECK(found.best->actions().size() == 2);
  const auto is_beyond = [](const node& n) { return n.diagnosis.cause == cause::inaccurate; };
  const auto beyond = std::count_if(search.tree().begin(), search.tree().end(), is_beyond);
  CHECK(static_cast<std::size_t>(beyond) < found.reverted / 2);
}

TEST_CASE("only a state that is about to be kept meets the held-out check, and it must pass") {
  overfitted_knapsack model(2, 16);
  model.noise = 0.005;
  campaign search{model.tuner(), model.options(100, 2)};
  const state best = search.run(model).value().best.value();
  for (const node_id kept : search.tree().keeps())
    CHECK(model.used(search.tree().state_of(kept)) <= 1 / 1.2);
  CHECK(model.time(best) < 1.03 * model.least_time(1 / 1.2));
  CHECK(model.looks < search.tree().trials() / 5);
}

TEST_CASE("a value that always crashes does not use up the trials") {
  test::knapsack model(1, 16);
  campaign search{model.tuner(), model.options(60, 1)};
  model.first_site_crashes = true;
  const summary found = search.run(model).value();
  CHECK(found.crashed < 15);
  CHECK(model.time(found.best.value()) < 0.9);
}

TEST_CASE("a campaign with an allowance that is cut anywhere asks next for what it did before") {
  overfitted_knapsack model(4, 10);
  std::vector<event> events;
  campaign whole{model.tuner(), model.options(50, 4)};
  whole.record_to([&](const event& e) {
    events.push_back(e);
    return result<>();
  });
  whole.run(model).value();
  std::size_t cuts = 0;
  for (std::size_t cut = 1; cut < events.size(); ++cut) {
    const auto* next = std::get_if<events::proposed>(&events[cut].body);
    if (next == nullptr || next->accepted.empty()) continue;
    campaign resumed{model.tuner(), model.options(50, 4)};
    for (std::size_t i = 0; i < cut; ++i) resumed.replay(events[i]).value();
    std::optional<action> proposed;
    resumed.observe([&](const events::proposed& e, const tree& /*unused*/) {
      proposed = e.accepted.at(0).action;
    });
    resumed.ask().value();
    CHECK(proposed == next->accepted[0].action);
    ++cuts;
  }
  CHECK(cuts > 15);
}

TEST_CASE("knapsacks of 40 sites come within 3% of their optimum in 300 runs" *
          doctest::test_suite("statistics")) {
  const std::uint64_t campaigns = std::getenv("PLEACH_THOROUGH") != nullptr ? 20 : 1;
  for (const bool as_limit : {false, true}) {
    double sum = 0;
    double worst = 0;
    for (std::uint64_t seed = 0; seed < campaigns; ++seed) {
      test::knapsack model(1000 + seed);
      model.as_limit = as_limit;
      campaign search{model.tuner(), model.options(300, seed)};
      const state best = search.run(model).value().best.value();
      CHECK(model.used(best) <= 1);
      const double excess = model.time(best) / model.least_time() - 1;
      sum += excess;
      worst = std::max(worst, excess);
    }
    MESSAGE(fmt::format("as a {}: {:.1f}% over the optimum on average, and at most {:.1f}%",
                        as_limit ? "limit" : "check", 100 * sum / static_cast<double>(campaigns),
                        100 * worst));
    CHECK(sum / static_cast<double>(campaigns) < 0.03);
  }
}
