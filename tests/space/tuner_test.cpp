#include <Eigen/Cholesky>
#include <pleach/space/models/gaussian_process.hpp>
#include <pleach/space/tuner.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

double bowl(const state& s) {
  return 1 + std::pow(s["x"] - 7, 2) / 10 + std::pow(s["y"] - 2, 2) / 5;
}

space grid() { return {{"x", integer_range{0, 9}}, {"y", integer_range{0, 4}}}; }

}  // namespace

TEST_CASE("a configuration that breaks a constraint is never proposed") {
  space s{{"x", {1, 2, 4}}, {"y", {1, 2, 4}}};
  s.require([](const auto& c) { return c["x"] * c["y"] <= 4; });
  campaign search{tuner{"t", s}};
  double largest = 0;
  const auto found = search.run([&](const state& c) {
    largest = std::max(largest, c["x"] * c["y"]);
    return 10 - c["x"] - c["y"] / 2;
  });
  CHECK(largest == 4);
  CHECK(search.tree().trials() == 5);
  CHECK(found->best.value().settings().text() == "x=4 y=1");
}

TEST_CASE("three configurations and a budget of 100 end as exhausted") {
  campaign search{tuner{"t", {{"x", {1, 2, 3}}, {"one", {"only"}}}}, {.max_trials = 100}};
  CHECK(search.run([](const state& s) { return 5 - s["x"]; })->stop == stop_reason::exhausted);
  CHECK(search.tree().trials() == 2);
}

TEST_CASE("50 configurations and a budget of 30 give 30 distinct ones, the best among them") {
  campaign search{tuner{"t", grid()}, {.max_trials = 30}};
  CHECK(search.run(bowl)->best.value().settings().text() == "x=7 y=2");
  std::set<std::uint64_t> distinct;
  for (const node& n : search.tree()) distinct.insert(search.tree().state_of(n.id).hash());
  CHECK(distinct.size() == 31);
}

TEST_CASE("10 trials, then a resume for 10 more, are the 20 of one run") {
  std::vector<event> stored;
  const auto run_to = [&](std::size_t trials) {
    test::simulation sim;
    sim.twist = [](double figure, const state& s, std::size_t /*run*/) { return figure * bowl(s); };
    campaign_options options = sim.options(3);
    options.max_trials = trials;
    campaign search{tuner{"t", grid()}, options};
    for (const event& e : stored) REQUIRE(search.replay(e));
    search.record_to([&](const event& e) { return stored.push_back(e), result<>(); });
    REQUIRE(search.run(sim)->stop == stop_reason::trials);
    return test::story(search.tree());
  };
  const std::string whole = run_to(20);
  stored.clear();
  CHECK(run_to(10) != whole);
  CHECK(run_to(20) == whole);
}

TEST_CASE("under noise and a budget, a tuner's campaign goes on from any event as if unbroken") {
  const auto run_from = [](std::vector<event>& stored) {
    test::simulation sim{.noise = 0.05};
    sim.twist = [](double figure, const state& s, std::size_t /*run*/) { return figure * bowl(s); };
    campaign_options options = sim.options(3);
    options.max_time_s = 60;
    campaign search{tuner{"t", grid()}, options};
    for (const event& e : stored) REQUIRE(search.replay(e));
    search.record_to([&](const event& e) { return stored.push_back(e), result<>(); });
    REQUIRE(search.run(sim)->stop == stop_reason::time);
    return test::portrait(search.tree());
  };
  std::vector<event> all;
  const std::string whole = run_from(all);
  for (std::ptrdiff_t cut = 1; cut < std::ssize(all); cut += 3) {
    std::vector<event> stored(all.begin(), all.begin() + cut);
    CAPTURE(cut);
    REQUIRE(run_from(stored) == whole);
  }
}

TEST_CASE("the surrogate works with parameters of one and two values") {
  std::vector<parameter> flags{{"fixed", {5}}};
  for (const std::string& key : test::numbered(8)) flags.push_back({key, {false, true}});
  campaign search{tuner{"t", space(flags)}, {.max_trials = 30}};
  const auto found = search.run([](const state& s) {
    double time = 1;
    for (const std::string& key : test::numbered(8)) time *= s[key] == true ? 0.9 : 1;
    return time;
  });
  CHECK(found->speedup.value == doctest::Approx(std::pow(0.9, -8)));
}

TEST_CASE("a space of 10^12 points is searched as well" * doctest::test_suite("statistics")) {
  std::vector<parameter> sides;
  for (const std::string& key : test::numbered(6)) sides.emplace_back(key, integer_range{1, 100});
  const space large = space(sides).require("s0 + s1 <= 120");
  const auto time = [](const auto& c) {
    double sum = 1;
    for (int i = 0; i < 6; ++i)
      sum += std::pow(c["s" + std::to_string(i)] - (20 + 12 * i), 2) / 2000;
    return sum;
  };
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    campaign search{tuner{"t", large}, {.max_trials = 60, .seed = seed}};
    CHECK(search.run([&](const state& s) { return time(s); })->best_figure.value() < 1.05);
  }
}

TEST_CASE("real parameters are searched, on a logarithmic scale if asked") {
  campaign search{tuner{"t", {{"rate", real_range{1e-6, 1, true}}, {"mode", {"a", "b"}}}},
                  {.max_trials = 25}};
  const auto found = search.run([](const state& s) {
    return (s["mode"] == "b" ? 1 : 2) + std::abs(std::log10(s["rate"]) + 4);
  });
  CHECK(found->best_figure.value() < 1.15);
}

TEST_CASE("the search learns to stay out of a region that fails") {
  int failures = 0;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    space_search search({{"x", integer_range{0, 29}}, {"y", integer_range{0, 29}}});
    for (int i = 0; i < 40; ++i) {
      const configuration c = search.ask(seed).value();
      const bool fails = c["x"] >= 15;
      failures += fails && i >= 10 ? 1 : 0;
      search.tell(c, fails ? std::nullopt
                           : std::optional(100 - std::abs(c["x"] - 6) - std::abs(c["y"] - 20)));
    }
  }
  CHECK(failures < 40);  // of 150; chance gives 75
}

TEST_CASE("configurations under way are not proposed again") {
  space_search search(grid());
  for (int i = 0; i < 8; ++i) {
    const configuration c = search.ask(0).value();
    search.tell(c, 1 + c["x"]);
  }
  std::vector<configuration> pending;
  std::set<std::string> distinct;
  for (auto next = search.ask(0); next; next = search.ask(0, pending)) {
    pending.push_back(*next);
    distinct.insert(next->text());
  }
  CHECK(pending.size() == 42);
  CHECK(distinct.size() == 42);
}

TEST_CASE("two tuners share a campaign, and each learns its own part") {
  campaign search{{tuner{"left", grid()}, tuner{"right", grid()}}, {.max_trials = 60}};
  const auto found = search.run([](const state& s) {
    return bowl(state({{"", "k", s.settings("left")}})) *
           (10 - s.settings("right")["x"] + s.settings("right")["y"]);
  });
  CHECK(found->best_figure == 1);
}

TEST_CASE("an incremental Gaussian process predicts what a direct solve does") {
  random_source random(9);
  const auto points = [&](std::size_t n) {
    detail::matrix<float> some(n, 3);
    for (std::size_t f = 0; f < 3; ++f) {
      for (float& x : some.column(f)) x = static_cast<float>(random.uniform());
    }
    return some;
  };
  const detail::matrix<float> x = points(20);
  const detail::matrix<float> watched = points(600);  // more than one block
  const detail::matern kernel = detail::matern_of({-0.5, -0.5, -0.5, 0.2, -3, -1});
  std::vector<detail::feature_row> inputs;
  std::vector<double> y;
  for (std::size_t i = 0; i < 20; ++i) {
    inputs.push_back(x.row(i));
    y.push_back(std::sin(x(i, 0)));
  }
  detail::gaussian_process process;
  process.reset(kernel, std::span(inputs).first(12), std::vector<double>(12), watched, 2);
  for (std::size_t i = 12; i < 20; ++i) process.append(inputs[i], 0, watched);

  const auto covariances = [&](const detail::feature_row& other) {
    Eigen::VectorXd k(20);
    for (std::size_t i = 0; i < 20; ++i) k.data()[i] = kernel.between(inputs[i], other);
    return k;
  };
  Eigen::MatrixXd k = kernel.noise * Eigen::MatrixXd::Identity(20, 20);
  for (Eigen::Index i = 0; i < 20; ++i) k.col(i) += covariances(inputs.data()[i]);
  const Eigen::LLT<Eigen::MatrixXd> direct(k);
  const detail::prediction p = process.predict_watched(y);
  for (std::size_t i = 0; i < watched.rows(); ++i) {
    const Eigen::VectorXd cross = covariances(watched.row(i));
    const Eigen::VectorXd solved = direct.solve(cross);
    CHECK(p.mean[i] ==
          doctest::Approx(solved.dot(Eigen::VectorXd::Map(y.data(), 20))).epsilon(1e-4));
    CHECK(p.variance[i] == doctest::Approx(kernel.variance() - solved.dot(cross)).epsilon(1e-4));
  }
}

TEST_CASE("when the best configuration is given up, the next best takes its place") {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    test::simulation sim;
    std::size_t runs_of_best = 0;
    sim.twist = [](double figure, const state& s, std::size_t /*run*/) { return figure / s["x"]; };
    sim.crash = [&](const state& s) {
      return s["x"] == 8 && ++runs_of_best > 18 ? std::optional(failure{"worn out"}) : std::nullopt;
    };
    campaign search{tuner{"t", {{"x", {1, 2, 4, 8}}}}, sim.options(seed)};
    CHECK(search.run(sim)->best.value()["x"] == 4);
  }
}

TEST_CASE("a search reports the parameters and the pair that mattered") {
  space_search search({{"a", integer_range{0, 4}},
                       {"b", integer_range{0, 4}},
                       {"alone", integer_range{0, 4}},
                       {"idle", integer_range{0, 4}}});
  CHECK(search.importance().empty());
  for (int i = 0; i < 40; ++i) {
    const configuration c = search.ask(1).value();
    search.tell(c, std::exp(0.1 * (c["a"] - 2) * (c["b"] - 2) + 0.1 * c["alone"]));
  }
  std::map<std::string, double> shares;
  for (const pleach::detail::importance& each : search.importance())
    shares[each.parameter + each.partner] = each.share;
  // The variances are 0.04 for the pair and 0.02 for the one alone.
  CHECK(std::abs(shares.at("ab") - 2.0 / 3) < 0.15);
  CHECK(std::abs(shares.at("alone") - 1.0 / 3) < 0.15);
  CHECK(shares.at("idle") < 0.03);
  CHECK(shares.at("aalone") < 0.03);
}

TEST_CASE("trials go to the part that has much to gain, not to the largest") {
  const auto part = [](const std::string& name) {
    return tuner{name, {{name, integer_range{0, 199}}}, {.bottlenecks = {name}}};
  };
  const auto flat = [](const state& s) { return 60 + 0.2 * std::cos(1.0 * s["flat"]); };
  const auto rough = [](const state& s) { return 25 + 15 * std::cos(1.0 * s["rough"]); };
  test::simulation sim;
  sim.twist = [&](double /*figure*/, const state& s, std::size_t /*run*/) {
    return flat(s) + rough(s);
  };
  sim.shares = [&](const state& s) { return profile{{"flat", flat(s)}, {"rough", rough(s)}}; };
  campaign_options options = sim.options();
  options.max_trials = 40;
  campaign search{{part("flat"), part("rough")}, options};
  REQUIRE(search.run(sim));
  const auto is_rough = [](const node& n) { return n.action().key == "rough"; };
  CHECK(std::count_if(search.tree().begin(), search.tree().end(), is_rough) >= 26);
}

TEST_CASE("a value that only crashes late is ruled out, and the other gains stay") {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    test::simulation sim;
    std::map<std::uint64_t, int> runs;
    sim.twist = [](double /*figure*/, const state& s, std::size_t /*run*/) {
      return bowl(s) * (s["leak"].as<bool>() ? 0.5 : 1);
    };
    sim.crash = [&](const state& s) {
      return s["leak"].as<bool>() && ++runs[s.hash()] > 16 ? std::optional(failure{.signal = 11})
                                                           : std::nullopt;
    };
    campaign_options options = sim.options(seed);
    options.max_trials = 45;
    campaign search{tuner{"t", grid().add({"leak", {false, true}})}, options};
    CHECK(search.run(sim)->best.value().settings().text() == "x=7 y=2 leak=false");
  }
}
