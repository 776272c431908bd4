#include <atomic>
#include <set>

#include "tests/support/doctest.hpp"
#include "tests/support/tiled_kernel.hpp"

namespace {

using test::tiled_kernel;

pleach::configuration best_on(int m) { return {{"tile", m / 8}, {"unroll", 4}, {"order", "ji"}}; }

pleach::dispatch_table tuned(auto&& target,
                             const pleach::shapes_options& options = {.max_trials = 80}) {
  return tune_shapes(target, tiled_kernel::space(), tiled_kernel::shapes(), options).value();
}

}  // namespace

TEST_CASE("each shape gets its own best, from a quarter of all runs, with the true total") {
  const pleach::dispatch_table table = tuned(tiled_kernel{});
  std::size_t trials = 0;
  for (const pleach::dispatch_table::entry& e : table.entries) {
    CHECK(table.at(e.shape.sizes) == best_on(e.shape.sizes["m"].as<int>()));
    const double fallback = tiled_kernel::time(e.shape.sizes, table.kernels[0]);
    CHECK(e.speedup.value().value == doctest::Approx(fallback / e.shape.sizes["m"]));
    trials += e.trials;
  }
  CHECK(trials == 80);
  // The fallback's tile is 1 to 6 doublings off, and all shapes weigh the same at their best.
  CHECK(table.speedup.value().value == doctest::Approx((1 + 0.25 * 3.5) * 1.4 * 1.3));
  CHECK(table.origin == pleach::origin::modelled);
  CHECK(!table.checked);
  CHECK(table.stop == pleach::stop_reason::trials);
}

TEST_CASE("a shape that was never tuned gets the fallback, or on request its neighbours' choice") {
  const pleach::dispatch_table table = tuned(tiled_kernel{});
  CHECK(table.at({{"m", 60}}) == table.kernels[0]);
  CHECK(table.nearest({{"m", 60}}) == best_on(64));
  CHECK(table.nearest({{"m", 1000}}) == best_on(512));
  CHECK(table.nearest({{"m", 32}}) == best_on(32));
  // A neighbour's tile is one doubling off, which costs a quarter.
  CHECK(table.unseen_fraction.value() == doctest::Approx(1 / 1.25).epsilon(0.06));
  CHECK_THROWS_WITH(static_cast<void>(table.nearest({{"n", 1}})),
                    "pleach: no parameter is named 'm'");
}

TEST_CASE("runs go to the shapes that weigh most") {
  std::vector<pleach::weighted_shape> shapes = tiled_kernel::shapes();
  shapes[1].weight *= 1000;
  const auto table = tune_shapes(tiled_kernel{}, tiled_kernel::space(), shapes, {.max_trials = 24});
  CHECK(table->entries[1].trials >= 8);
  CHECK(table->at({{"m", 32}}) == best_on(32));
}

TEST_CASE("with max_kernels, the choices are the best few, and the limit's cost is the true one") {
  const pleach::dispatch_table table = tuned(tiled_kernel{}, {.max_trials = 120, .max_kernels = 2});
  REQUIRE(table.kernels.size() == 3);
  CHECK(table.at({{"m", 16}}) == best_on(32));
  CHECK(table.at({{"m", 512}}) == best_on(256));
  CHECK(table.limit_cost.value().value == doctest::Approx((4 * 1.25 + 2) / 6));
}

TEST_CASE("a kernel that is wrong, crashes or is not allowed on a shape is not chosen there") {
  struct fragile {
    static bool check(const pleach::state& s) { return s["m"] != 64 || s["tile"] != 8; }
    static pleach::sample measure(const pleach::state& s) {
      if (s["m"] == 128 && s["unroll"] == 4) throw std::runtime_error("too many registers");
      REQUIRE((s["m"] != 256 || s["tile"] < 32));
      pleach::sample taken = tiled_kernel{}.measure(s);
      if (s["m"] == 512 && s["order"] == "ji") taken.workload = "half";
      return taken;
    }
  };
  const pleach::dispatch_table table =
      tuned(fragile{}, {.allows = [](const auto& sizes, const auto& settings) {
              return sizes["m"] != 256 || settings["tile"] < 32;
            }});
  CHECK(table.checked);
  CHECK(table.at({{"m", 32}}) == best_on(32));
  CHECK(tiled_kernel::time({{"m", 64}}, table.at({{"m", 64}})) == doctest::Approx(64 * 1.25));
  CHECK(tiled_kernel::time({{"m", 128}}, table.at({{"m", 128}})) == doctest::Approx(128 * 1.2));
  CHECK(table.at({{"m", 256}}) == best_on(128));
  CHECK(table.at({{"m", 512}})["order"] == "ij");
  for (const std::size_t k : table.general) CHECK(table.kernels[k]["tile"] < 32);
}

TEST_CASE("a good prior saves trials, and a useless one does little harm") {
  const auto speedup = [](const auto& prior) {
    double sum = 0;
    for (std::uint64_t seed = 0; seed < 5; ++seed)
      sum += tuned(tiled_kernel{}, {.max_trials = 22, .seed = seed, .prior = prior})
                 .speedup.value()
                 .value;
    return sum / 5;
  };
  const double plain = speedup(nullptr);
  CHECK(speedup(&tiled_kernel::time) > 1.03 * plain);
  CHECK(speedup([](const auto& /*any*/, const auto& /*any*/) { return std::nan(""); }) >
        0.95 * plain);
}

TEST_CASE("a machine that slows down after the baseline hides no gain") {
  int runs = 0;
  const auto warming = [&](const pleach::state& s) {
    return (s["tile"] == 32 ? 1.0 : 1.2) * (++runs > 8 ? 1.25 : 1);
  };
  const auto table = tune_shapes(warming, {{"tile", {16, 32}}}, {{{{"m", 1}}}, {{{"m", 2}}}});
  CHECK(table->speedup.value().value == doctest::Approx(1.2));
}

TEST_CASE("a huge gain counts only if the wall clock sees one") {
  const auto claiming = [](const pleach::state& s) {
    return pleach::sample{.figure = s["tile"] == 1   ? 1
                                    : s["tile"] == 2 ? 1e-6
                                                     : 0.01,
                          .wall_s = s["tile"] == 3 ? 0.5 : 1};
  };
  CHECK(tune_shapes(claiming, {{"tile", {1, 2, 3}}}, {{{{"m", 1}}}})->at({{"m", 1}})["tile"] == 3);
}

TEST_CASE("a rate gives the same choices as a time") {
  const auto rate = [](const pleach::state& s) {
    return s["m"] / tiled_kernel{}.measure(s).figure;
  };
  const pleach::dispatch_table table = tuned(rate, {.max_trials = 120, .goal = pleach::goal::max});
  CHECK(table.at({{"m", 16}}) == best_on(16));
  CHECK(table.at({{"m", 64}}) == best_on(64));
  CHECK(table.entries[0].speedup.value().value == doctest::Approx(1.25 * 1.4 * 1.3));
}

TEST_CASE("starts run on every shape, and a small space is used up") {
  std::set<std::pair<int, int>> ran;
  const auto target = [&](const pleach::state& s) {
    ran.emplace(s["m"].as<int>(), s["tile"].as<int>());
    return 10.0 - s["tile"];
  };
  const pleach::space tiles{{"tile", {1, 2, 3, 4}}};
  const std::vector<pleach::weighted_shape> shapes{{{{"m", 1}}}, {{{"m", 2}}}, {{{"m", 1}}, 2}};
  const auto started =
      tune_shapes(target, tiles, shapes, {.max_trials = 2, .start = {{{"tile", 3}}}});
  CHECK(ran == std::set<std::pair<int, int>>{{1, 1}, {1, 3}, {2, 1}, {2, 3}});
  CHECK(started->entries[0].shape.weight == 3);
  const auto whole = tune_shapes(target, tiles, shapes);
  CHECK(whole->stop == pleach::stop_reason::exhausted);
  CHECK(whole->at({{"m", 2}})["tile"] == 4);
}

TEST_CASE("a space too large to list, on more shapes than one model holds") {
  std::vector<pleach::weighted_shape> shapes;
  for (int m = 1; m <= 20; ++m) {
    for (const char* layout : {"nn", "nt"}) shapes.push_back({{{"m", 16 * m}, {"layout", layout}}});
  }
  const pleach::space wide{{"x", pleach::real_range{.min = 0, .max = 1}}};
  const auto best = [](const auto& s) { return s["layout"] == "nn" ? 0.3 : 0.5 + s["m"] / 1000; };
  const auto target = [&](const pleach::state& s) { return 1 + 4 * std::pow(s["x"] - best(s), 2); };
  const auto table = tune_shapes(target, wide, shapes, {.max_trials = 100});
  for (const pleach::weighted_shape& shape : shapes)
    CHECK(std::abs(table->at(shape.sizes)["x"] - best(shape.sizes)) < 0.1);
  CHECK(std::abs(table->nearest({{"m", 100}, {"layout", "nt"}})["x"] - 0.6) < 0.1);
}

TEST_CASE("the time for a table includes its confirmations") {
  double clock = 0;
  const auto slow = [&](const pleach::state& s) {
    clock += 1;
    return tiled_kernel{}.measure(s);
  };
  const pleach::dispatch_table table =
      tuned(slow, {.max_trials = 1000, .max_time_s = 320, .host = {.now = [&] { return clock; }}});
  CHECK(table.stop == pleach::stop_reason::time);
  CHECK(clock <= 320);
  CHECK(clock > 250);
}

TEST_CASE("where builds are dear, each serves many shapes, and all of the time is used") {
  struct compiled_kernel {
    double now = 0;
    std::set<std::uint64_t> built{};

    std::optional<pleach::failure> build(const pleach::state& s) {
      now += built.insert(s.hash()).second ? 100 : 0;
      return std::nullopt;
    }
    pleach::sample measure(const pleach::state& s) {
      now += 1;
      return tiled_kernel{}.measure(s);
    }
  } kernel;
  const pleach::dispatch_table table =
      tuned(kernel, {.max_time_s = 2000, .host = {.now = [&] { return kernel.now; }}});
  std::size_t trials = 0;
  for (const pleach::dispatch_table::entry& e : table.entries) trials += e.trials;
  CHECK(trials > 3 * kernel.built.size());
  CHECK(kernel.now == doctest::Approx(2000).epsilon(0.05));
  CHECK(table.speedup.value().value > 0.9 * (1 + 0.25 * 3.5) * 1.4 * 1.3);
}

TEST_CASE("of many shapes, those that there is no time to test keep the fallback, and say so") {
  std::vector<pleach::weighted_shape> shapes;
  for (int m = 1; m <= 100; ++m) shapes.push_back({{{"m", m}}, static_cast<double>(m)});
  double clock = 0;
  const auto slow = [&](const pleach::state& s) {
    clock += 1;
    return pleach::sample{s["tile"] == 2 ? 1.0 : 2.0, pleach::origin::modelled};
  };
  const auto table = tune_shapes(slow, {{"tile", {1, 2}}}, shapes,
                                 {.max_time_s = 1000, .host = {.now = [&] { return clock; }}});
  CHECK(clock <= 1000);
  CHECK(table->at({{"m", 100}})["tile"] == 2);
  CHECK(table->at({{"m", 1}})["tile"] == 1);
  CHECK_HAS(table->note, "max_time_s left no time to test");
}

TEST_CASE("a failing baseline, a broken machine and Ctrl-C each end a table by name") {
  const auto failing = [](const pleach::state& s) { return s["m"] == 64 ? -1.0 : 1.0; };
  const pleach::dispatch_table failed = tuned(failing);
  CHECK(failed.stop == pleach::stop_reason::baseline_failed);
  CHECK_HAS(failed.note, "m=64: the benchmark reported -1");
  CHECK((!failed.speedup && !failed.checked));

  int calls = 0;
  const auto lost = [&](const pleach::state& s) -> pleach::sample {
    ++calls;
    if (calls == 40 || calls > 60)
      return {.failure = {{.message = "no device", .machine_fault = true}}};
    return tiled_kernel{}.measure(s);
  };
  CHECK(tuned(lost, {.host = {.sleep = [](double /*any*/) {}}}).stop ==
        pleach::stop_reason::machine_fault);
  CHECK(calls == 64);

  std::atomic<bool> cancel = false;
  const auto interrupted = [&](const pleach::state& s) {
    cancel = s["unroll"] == 4;
    return tiled_kernel{}.measure(s);
  };
  const pleach::dispatch_table cut = tuned(interrupted, {.host = {.cancel = &cancel}});
  CHECK(cut.stop == pleach::stop_reason::cancelled);
  CHECK(cut.kernels.size() == 1);
}

TEST_CASE("bad shapes and options are refused by name") {
  const auto problem = [](const std::vector<pleach::weighted_shape>& shapes,
                          const pleach::shapes_options& options = {}) {
    return test::problem(tune_shapes(tiled_kernel{}, tiled_kernel::space(), shapes, options));
  };
  const pleach::weighted_shape one{{{"m", 1}}};
  CHECK(problem({}) == "there are no shapes");
  CHECK(problem({one, {{{"n", 1}}}}) == "the shape 'n=1': the first shape has no size 'n'");
  CHECK(problem({one, {}}) == "the shape '': it lacks 'm'");
  CHECK_HAS(problem({one, {{{"m", "big"}}}}), "'m' is a number in one shape and a name in another");
  CHECK_HAS(problem({{one.sizes, -1}}), "its weight must be");
  CHECK(problem({{one.sizes, 0}}) == "every shape has the weight 0");
  CHECK(problem({{{{"tile", 1}}}}) == "'tile' names both a size and a parameter");
  CHECK_HAS(problem({one}, {.max_kernels = 0}), "max_kernels");
  CHECK_HAS(problem({one}, {.baseline = {{"tile", 3}}}), "baseline: ");
  CHECK_HAS(problem({one}, {.allows = [](const auto&, const auto&) { return false; }}),
            "is not allowed on the shape 'm=1'");
}

TEST_CASE("under noise, a table's interval holds the truth, and no gain is invented" *
          doctest::test_suite("statistics")) {
  const std::size_t count = test::campaigns(100);
  std::size_t covered = 0;
  std::size_t invented = 0;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const pleach::dispatch_table table =
        tuned(tiled_kernel{.noise = 0.05, .random = pleach::random_source(seed)},
              {.max_trials = 18, .seed = seed});
    const double truth = tiled_kernel::true_speedup(table);
    covered += table.speedup.value().above(truth) || table.speedup->below(truth) ? 0U : 1U;
    pleach::random_source random(seed);
    const auto flat = [&](const pleach::state& /*any*/) {
      return std::exp(0.05 * random.normal());
    };
    for (const pleach::dispatch_table::entry& e :
         tuned(flat, {.max_trials = 6, .seed = seed}).entries)
      invented += e.kernel != 0 ? 1 : 0;
  }
  MESSAGE("covered ", covered, " of ", count, "; invented ", invented, " of ", 6 * count);
  CHECK(100 * covered >= 90 * count);
  CHECK(100 * invented <= 2 * (6 * count));
}
