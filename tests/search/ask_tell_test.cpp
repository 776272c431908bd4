#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

template <class Campaign>
job next_job(Campaign& search) {
  return search.ask().value().job.value();
}

}  // namespace

TEST_CASE("jobs told in any order, some twice, keep only what pays in the current state") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    // a and b remove the same waste, so whichever comes second is useless.
    test::simulation sim{{{"a", 2}, {"b", 2}, {"c", 1.5}, {"d", 0.7}}};
    sim.twist = [](double figure, const state& s, std::size_t /*run*/) {
      return s.has("a") && s.has("b") ? 2 * figure : figure;
    };
    campaign search{test::switches({"a", "b", "c", "d", "e"}), sim.options(seed)};
    random_source random(seed);
    std::vector<job> out;
    for (step next = *search.ask(); !next.done; next = *search.ask()) {
      if (next.job) out.push_back(*next.job);
      if (next.job && random.chance(0.8)) continue;
      REQUIRE(!out.empty());
      random.shuffle(out);
      const job_result told = perform(sim, out.back());
      REQUIRE(search.tell(out.back().id, told));
      if (random.chance(0.3)) REQUIRE(search.tell(out.back().id, told));
      out.pop_back();
    }
    const summary s = search.summary();
    CAPTURE(test::story(search.tree()));
    REQUIRE(s.best.value().actions().size() == 2);
    REQUIRE(s.speedup.value == doctest::Approx(3));
  }
}

TEST_CASE("ask says wait while the baseline is out") {
  campaign search{test::switches({"a"})};
  CHECK(next_job(search).kind == job_kind::survey);
  const step next = *search.ask();
  CHECK((!next.job && !next.done));
}

TEST_CASE("a result that makes no sense is refused and changes nothing") {
  test::simulation sim{{{"a", 2}}};
  campaign search{test::switches({"a"}), sim.options()};
  CHECK_HAS(test::problem(search.tell(5, {})), "job 5 was never asked for");
  job work = next_job(search);
  for (; work.kind != job_kind::confirm; work = next_job(search))
    REQUIRE(search.tell(work.id, perform(sim, work)));
  CHECK_HAS(test::problem(search.tell(work.id, {})), "must hold pairs or a failure");
  CHECK_HAS(test::problem(search.tell(work.id, {.pairs = {{1, 0}}})), "positive");
  CHECK_HAS(test::problem(search.tell(work.id, {.runs = {{.figure = -1}}})), "positive");
  CHECK(search.tree()[1].status == node_status::running);
  CHECK(search.tell(work.id, perform(sim, work)));
  CHECK(search.tree()[1].status == node_status::kept);
}

TEST_CASE("a candidate with no check is not kept where the baseline had one") {
  test::simulation sim{{{"a", 2}}};
  campaign search{test::switches({"a"}), sim.options()};
  const job survey = next_job(search);
  REQUIRE(search.tell(survey.id, perform(sim, survey)));
  REQUIRE(search.tell(next_job(search).id, {}));
  CHECK(search.tree()[1].diagnosis == diagnosis{cause::vetoed, "its correctness was not checked"});
}

TEST_CASE("when the sink fails, nothing changes, and the campaign goes on once it works") {
  const auto final_tree = [](double failure_rate) {
    test::simulation sim{{{"s2", 1.2}, {"s4", 1.1}}, 0.02};
    campaign search{test::switches(test::numbered(6)), sim.options()};
    random_source random(1);
    search.record_to([&](const event& /*e*/) {
      return random.chance(failure_rate) ? result<>(error{"full"}) : result<>();
    });
    for (result<step> next = search.ask(); !next || !next->done; next = search.ask()) {
      if (!next) continue;
      const job work = next->job.value();
      const job_result told = perform(sim, work, search.options().host);
      const std::string before = test::portrait(search.tree());
      while (!search.tell(work.id, told)) REQUIRE(test::portrait(search.tree()) == before);
    }
    return test::portrait(search.tree());
  };
  CHECK(final_tree(0.4) == final_tree(0));
}

TEST_CASE("an error from a specialist comes back from ask, and the next ask tries again") {
  test::simulation sim{{{"a", 2}}};
  int outages = 2;
  const auto flaky = [&](const brief& /*b*/) -> result<proposals> {
    if (outages-- > 0) return error{"the server is down"};
    return test::switches({"a"});
  };
  campaign search{flaky, sim.options()};
  CHECK(test::problem(search.run(sim)) == "specialist 1: the server is down");
  CHECK(!search.run(sim));
  CHECK(search.run(sim)->kept == 1);
}

TEST_CASE("an observer sees only the events that it takes") {
  test::simulation sim;
  campaign search{test::switches({"a", "b"}), sim.options()};
  std::string chosen;
  search.observe(
      [&](const events::chosen& e, const tree& /*t*/) { chosen += e.again ? "" : e.action.key; });
  REQUIRE(search.run(sim));
  CHECK(chosen == "ab");
}
