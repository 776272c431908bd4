#include <pleach/detail/statistics.hpp>
#include <pleach/memory/knowledge_base.hpp>
#include <pleach/space/tuner.hpp>
#include <thread>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

knowledge_key llama_key() { return {"llama-1b", "llama", "MI300X", "gfx942", {{"rocm", "6.3"}}}; }

/// 36 switches of four kinds and a space of 64 tiles. In the world of a seed, five switches of one
/// kind gain, others lose or crash, and one tile is best. In the opposite world, those five lose,
/// five of another kind gain, and the best tile is in the far corner.
struct world {
  test::simulation sim{.noise = 0.02};
  double best_m = 0;
  double best_n = 0;

  world(std::uint64_t seed, bool opposite) {
    random_source random(seed);
    const std::uint64_t good = random.below(4);
    std::vector<std::uint64_t> order{0, 1, 2, 3, 4, 5, 6, 7, 8};
    random.shuffle(order);
    for (std::size_t i = 0; i < 5; ++i) {
      const double gain = 1.08 + 0.2 * random.uniform();
      sim.speedups["s" + std::to_string(4 * order[i] + good)] = opposite ? 1 / gain : gain;
      sim.speedups["s" + std::to_string(4 * order[i] + (good + 1) % 4)] =
          opposite ? gain : 1 / gain;
    }
    best_m = static_cast<double>((random.below(8) + (opposite ? 4 : 0)) % 8);
    best_n = static_cast<double>((random.below(8) + (opposite ? 4 : 0)) % 8);
    sim.twist = [this](double figure, const state& s, std::size_t /*run*/) {
      return figure * tile_cost(s);
    };
    sim.crash = [key = "s" + std::to_string(4 * order[8] + good)](const state& s) {
      return s.has(key) ? std::optional(failure{.signal = 11}) : std::nullopt;
    };
  }

  [[nodiscard]] double tile_cost(const state& s) const {
    return std::pow(1.06, std::abs(s["m"] - best_m) + std::abs(s["n"] - best_n));
  }

  /// Without noise.
  double speedup(const state& s) {
    double product = tile_cost(s.original()) / tile_cost(s);
    for (const action& a : s.actions())
      product *= sim.speedups.contains(a.key) ? sim.speedups[a.key] : 1;
    return product;
  }

  /// The true speed-up of the best state after each trial.
  std::vector<double> search(std::uint64_t seed, const knowledge_base& base) {
    proposals offers = test::switches(test::numbered(36));
    for (std::size_t i = 0; i < offers.size(); ++i)
      offers[i].action.kind = "kind" + std::to_string(i % 4);
    const knowledge known = base.recall(llama_key()).value();
    campaign_options options = sim.options(seed);
    options.max_trials = 80;
    options.priors = known.priors;
    campaign run{
        {offers, tuner{"tiles", {{"m", integer_range{0, 7}}, {"n", integer_range{0, 7}}}}, known},
        options};
    std::vector<double> progress;
    run.observe([&](const events::told& /*e*/, const tree& t) {
      progress.resize(t.finished().size());
      if (!progress.empty()) progress.back() = speedup(t.state_of(t.best()));
    });
    REQUIRE(run.run(sim));
    REQUIRE(base.remember(run, llama_key()));
    return progress;
  }
};

double trials_to(const std::vector<double>& progress, double speedup) {
  return static_cast<double>(std::find_if(progress.begin(), progress.end(),
                                          [&](double s) { return s >= speedup * 0.999; }) -
                             progress.begin() + 1);
}

}  // namespace

TEST_CASE("knowledge halves the trials, and misleading knowledge costs nothing in the end" *
          doctest::test_suite("statistics")) {
  std::vector<double> first, second, misled_ratio;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const test::folder dir;
    const auto cold = world(seed, false).search(seed, knowledge_base(dir / "true"));
    const auto warm = world(seed, false).search(seed + 100, knowledge_base(dir / "true"));
    world(seed, true).search(seed, knowledge_base(dir / "false"));
    const auto misled = world(seed, false).search(seed, knowledge_base(dir / "false"));
    first.push_back(trials_to(cold, cold.back()));
    second.push_back(trials_to(warm, cold.back()));
    misled_ratio.push_back(misled.back() / cold.back());
  }
  const double least = *std::min_element(misled_ratio.begin(), misled_ratio.end());
  MESSAGE("median trials: ", detail::median(first), " cold, ", detail::median(second),
          " with knowledge; misled over cold result: median ", detail::median(misled_ratio),
          ", least ", least);
  CHECK(detail::median(second) <= detail::median(first) / 2);
  CHECK(least >= 0.999);
}

TEST_CASE("nearer keys weigh more, and only near ones give recipes") {
  knowledge_key sibling = llama_key();
  sibling.workload = "llama-3b";
  sibling.hardware = "MI325X";
  const knowledge_key stranger{"resnet", "cnn", "A100", "sm_80"};
  CHECK(detail::nearness(llama_key(), sibling) == doctest::Approx(0.95 * 0.85));
  const auto entry = [](const knowledge_key& key, double gain) {
    return pleach::detail::knowledge_entry{.key = key,
                                           .recipe = {{{{"k", key.workload}}}},
                                           .priors = {{.kind = "k", .gain = gain, .weight = 8}}};
  };
  const knowledge known = pleach::detail::recall(
      {entry(stranger, 0), entry(sibling, 0.2), entry(llama_key(), 0.8)}, llama_key());
  REQUIRE(known.recipes.size() == 2);
  CHECK(known.recipes[0][0].proposal.action.key == "llama-1b");
  CHECK(known.priors[0].gain > 0.5);
  CHECK(pleach::detail::recall({entry(stranger, 1)}, llama_key()).priors[0].gain < 0.25);
}

TEST_CASE("a campaign takes no prior and no recipe of another origin") {
  for (const origin from : {origin::modelled, origin::measured}) {
    const knowledge known =
        pleach::detail::recall({{.key = llama_key(),
                                 .origin = from,
                                 .recipe = {{{{"k", "a"}}, 2}},
                                 .priors = {{.kind = "other", .gain = 0.9, .weight = 8}}}},
                               llama_key());
    test::simulation sim{{{"a", 2}}};  // its figures are modelled
    campaign_options options = sim.options();
    options.priors = known.priors;
    campaign search{known, options};
    const bool same = from == origin::modelled;
    CHECK((search.run(sim)->kept == 1) == same);
    CHECK((search.experience().belief("other").gain > 0.5) == same);
  }
}

TEST_CASE("a recipe is measured again, flagged if it falls short, and kept inside the space") {
  const knowledge known{
      .recipes = {{{{{"k", "a"}}, 2}, {{{"k", "t", {{"x", 99}}}}, 2}, {{{"k", "b"}}, 1.5}}}};
  test::simulation sim{{{"a", 1.2}, {"b", 1.5}}};
  campaign search{{known, tuner{"t", {{"x", {1}}}}}, sim.options()};
  CHECK(search.run(sim)->speedup.value == doctest::Approx(1.8));
  CHECK(test::story(search.tree()) == "+a +b");
  CHECK(known.shortfalls(search.tree()) ==
        std::vector<std::string>{"a was recorded at 2x, but gave 1.2x"});
}

TEST_CASE(
    "an entry holds failures and lessons, a resume replaces it, and a bad file is only a warning") {
  const test::folder dir;
  const knowledge_base base(dir.path());
  test::simulation sim{{{"a", 2}}};
  sim.crash = [](const state& s) {
    return s.has("b") || s.has("c") ? std::optional(failure{.signal = 11}) : std::nullopt;
  };
  campaign search{test::switches({"a", "b", "c"}), sim.options()};
  REQUIRE(search.run(sim));
  REQUIRE(base.remember(search, llama_key()));
  REQUIRE(base.remember(search, llama_key(), {"warm the cache first"}));
  dir.write("newer.json", R"({"format": "pleach-knowledge", "version": 9})");
  const knowledge known = base.recall(llama_key()).value();
  CHECK(known.recipes.size() == 1);
  CHECK(known.failures.at(0).count == search.summary().crashed);
  CHECK(known.lessons == std::vector<std::string>{"warm the cache first"});
  CHECK_HAS(known.warnings.at(0), "newer.json: it has format version 9");
}

TEST_CASE("several writers and readers at once lose nothing and see no part of a file") {
  const test::folder dir;
  const knowledge_base base(dir.path());
  std::atomic<int> troubles = 0;
  std::vector<std::thread> writers;
  writers.reserve(4);
  for (int w = 0; w < 4; ++w) {
    writers.emplace_back([&, w] {
      for (int i = 0; i < 10; ++i) {
        const std::string name = std::to_string(w * 10 + i);
        const bool stored = base.store(name, {.key = llama_key(), .lessons = {name}}) &&
                            base.store("shared", {.lessons = {std::string(9999, 'x')}});
        if (!stored || !base.recall(llama_key())->warnings.empty()) ++troubles;
      }
    });
  }
  for (std::thread& t : writers) t.join();
  CHECK(troubles == 0);
  CHECK(base.recall(llama_key())->lessons.size() == 40);
}
