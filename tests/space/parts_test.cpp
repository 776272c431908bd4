// Runs that report their parts, so that all tuners learn from each.
#include <cmath>
#include <pleach/memory/codecs/event_codec.hpp>
#include <pleach/space/tuner.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

/// Four kernels, k0 to k3, each with sizes x and y. Kernel i is fastest at x = i + 2 and y = 5.
struct four_kernels {
  std::function<void(const state&, sample&)> twist{};
  double noise = 0.01;
  std::uint64_t seed = 0;
  double build_s = 0;  ///< Of each kernel's new configuration.
  double now = 0;
  std::set<std::uint64_t> built{};

  static double size(const state& s, int kernel, const char* which) {
    return s.settings("k" + std::to_string(kernel))[which];
  }

  [[nodiscard]] sample truth(const state& s) const {
    sample run{.origin = origin::modelled};
    for (int i = 0; i < 4; ++i)
      run.parts["k" + std::to_string(i)] =
          1 + std::hypot(size(s, i, "x") - i - 2, size(s, i, "y") - 5) / 4;
    if (twist) twist(s, run);
    return run;
  }

  [[nodiscard]] double time(const state& s) const {
    const sample run = truth(s);
    double sum = run.figure;
    for (const auto& part : run.parts) sum += part.second;
    return run.failure ? HUGE_VAL : sum;
  }

  std::optional<failure> build(const state& s) {
    for (const action& a : s.actions()) now += built.insert(a.hash()).second ? build_s : 0;
    return std::nullopt;
  }

  sample measure(const state& s, std::uint64_t inputs) {
    now += 1;
    sample run = truth(s);
    random_source random(inputs, s.hash());
    for (auto& part : run.parts) run.figure += part.second *= std::exp(noise * random.normal());
    return run;
  }

  campaign<> search(double budget, tuner_options options = {}) {
    std::vector<specialist> tuners;
    for (const char* key : {"k0", "k1", "k2", "k3"}) {
      options.bottlenecks = {key};
      tuners.emplace_back(
          tuner{key, {{"x", integer_range{0, 7}}, {"y", integer_range{0, 7}}}, options});
    }
    return campaign<>{
        tuners,
        {.max_trials = SIZE_MAX, .max_time_s = budget, .seed = seed, .host = {.now = [this] {
                                                                       return now;
                                                                     }}}};
  }

  double time_after(double budget) { return time(search(budget).run(*this).value().best.value()); }
};

}  // namespace

TEST_CASE("with parts, four tuners need little more runs than one") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    four_kernels program{.seed = seed};
    CHECK(program.time_after(45) < 4.3);
    CHECK(program.now == doctest::Approx(45).epsilon(0.1));
  }
}

TEST_CASE("where each group has a build of its own, groups move one at a time") {
  four_kernels program{.build_s = 20};
  campaign<> search = program.search(1500);
  std::size_t most_builds_at_once = 0;
  std::size_t before = 0;
  search.observe([&](const events::told& /*any*/, const tree& t) {
    const std::size_t builds = program.built.size() - std::exchange(before, program.built.size());
    if (t.trials() > 15) most_builds_at_once = std::max(builds, most_builds_at_once);
  });
  CHECK(program.time(search.run(program).value().best.value()) < 4.4);
  CHECK(most_builds_at_once == 1);
}

TEST_CASE("a group whose best depends on another's comes out right") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    four_kernels program{.seed = seed};
    program.twist = [](const state& s, sample& run) {
      run.parts["k1"] =
          1 + std::hypot(four_kernels::size(s, 1, "x") - 3,
                         four_kernels::size(s, 1, "y") - 2 * four_kernels::size(s, 0, "x")) /
                  4;
    };
    CHECK(program.time_after(200) < 4.3);
  }
}

TEST_CASE("a change that costs another part more than it saves is not taken") {
  for (const bool has_tuner : {true, false}) {
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
      four_kernels program{.seed = seed};
      // Each step of k0's y saves it at most a quarter, and costs half.
      program.twist = [&](const state& s, sample& run) {
        (has_tuner ? run.parts["k2"] : run.figure) +=
            (has_tuner ? 0 : 1) + four_kernels::size(s, 0, "y") / 2;
      };
      CAPTURE(has_tuner);
      CHECK(program.time_after(250) < (has_tuner ? 5.25 : 6.25) + 0.3);
    }
  }
}

TEST_CASE(
    "a failure is traced to its group, with or without a name, and costs the others nothing") {
  for (const std::string name : {"k2", "something"}) {
    four_kernels program;
    program.twist = [&](const state& s, sample& run) {
      if (four_kernels::size(s, 2, "x") > 5) run.failure = failure{.message = name + " failed"};
    };
    campaign<> search = program.search(80);
    CHECK(program.time(search.run(program).value().best.value()) < 4.3);
    std::size_t blamed = 0;
    for (const pleach::detail::reading& r : search.tree().readings()) {
      if (r.gain) continue;
      ++blamed;
      CHECK(r.part_of == "k2");
      CHECK(four_kernels::size(search.tree().state_of(r.node), 2, "x") > 5);
    }
    CHECK(blamed > 0);
  }
}

TEST_CASE("of two groups' best values that fail together, one gives way") {
  four_kernels program;
  program.twist = [](const state& s, sample& run) {
    if (four_kernels::size(s, 0, "x") == 2 && four_kernels::size(s, 1, "x") == 3)
      run.failure = failure{.message = "they clash"};
  };
  CHECK(program.time_after(200) < 4.6);
}

TEST_CASE("groups that move together keep to a constraint that spans them") {
  const auto fits = [](const state& s) {
    return four_kernels::size(s, 2, "x") + four_kernels::size(s, 3, "x") <= 7;
  };
  four_kernels program;
  program.twist = [&](const state& s, sample& /*run*/) { REQUIRE(fits(s)); };
  CHECK(program.time(program.search(80, {.allows = fits}).run(program).value().best.value()) < 5);
}

TEST_CASE("parts that flatter a change do not get it kept") {
  four_kernels program;
  program.twist = [](const state& s, sample& run) {
    for (auto& part : run.parts) part.second *= 1000;  // in another unit
    run.figure = s.actions().empty() ? 1 : 1.2;
  };
  const auto target = [&](const state& s) {
    program.now += 1;
    return program.truth(s);
  };
  CHECK(program.search(60).run(target)->kept == 0);
}

TEST_CASE("a part that is no time fails its run, by name") {
  four_kernels program;
  program.twist = [](const state& /*any*/, sample& run) { run.parts["k1"] = -0.5; };
  CHECK_HAS(program.search(60).run(program)->note, "as the time of 'k1'");
}

TEST_CASE("a campaign with parts that is cut anywhere goes on as the whole did") {
  const auto twist = [](const state& s, sample& run) {
    run.parts["k1"] += four_kernels::size(s, 0, "x") / 10;
    if (four_kernels::size(s, 2, "x") > 5) run.failure = failure{.message = "it failed"};
  };
  four_kernels program{.twist = twist};
  campaign<> whole = program.search(60);
  std::vector<event> events;
  whole.record_to([&](const event& e) {
    const detail::json stored = detail::encode_event(e);
    events.push_back(detail::decode_event(detail::field(stored)));
    return result<>();
  });
  whole.run(program).value();
  for (std::size_t cut = 1; cut < events.size(); cut += 23) {
    four_kernels again{.twist = twist};
    campaign<> resumed = again.search(60);
    for (const event& e : std::span(events).first(cut)) resumed.replay(e).value();
    resumed.run(again).value();
    CAPTURE(cut);
    CHECK(test::portrait(resumed.tree()) == test::portrait(whole.tree()));
  }
}

TEST_CASE("with several jobs out at once, the parts still lead to the best") {
  four_kernels program;
  program.twist = [](const state& s, sample& run) {
    if (four_kernels::size(s, 2, "x") > 5) run.failure = failure{.message = "it failed"};
  };
  campaign<> search = program.search(120);
  random_source random(1);
  std::vector<job> out;
  for (step next = search.ask().value(); !next.done; next = search.ask().value()) {
    if (next.job) out.push_back(*next.job);
    if (next.job && out.size() < 3) continue;
    REQUIRE(!out.empty());
    random.shuffle(out);
    search.tell(out.back().id, perform(program, out.back(), search.options().host)).value();
    out.pop_back();
  }
  CHECK(program.time(search.summary().best.value()) < 4.4);
}
