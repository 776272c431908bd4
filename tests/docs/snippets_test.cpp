// The manual's shorter pieces of code. check.py sees that they stand there as they do here.
#include <iostream>
#include <pleach/conformance/specialist.hpp>
#include <pleach/conformance/target.hpp>
#include <pleach/dispatch/live_dispatch.hpp>
#include <pleach/memory/dispatch_file.hpp>
#include <pleach/memory/knowledge_base.hpp>
#include <pleach/referee/compare_versions.hpp>
#include <pleach/space/tuner.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/tiled_kernel.hpp"

namespace {

std::optional<double> run_for_at_most(const pleach::state& s, std::uint64_t /*seed*/,
                                      std::optional<double> limit_s) {
  const double seconds = s.has("slow") ? 100 : 1;
  return seconds > limit_s.value_or(seconds) ? std::nullopt : std::optional(seconds);
}

[[maybe_unused]] void judge_a_branch() {
  const auto spec = pleach::read_spec("pleach.json").value();
  const pleach::change_verdict found = pleach::compare_versions(spec, "main", "my-branch").value();
  std::cout << verdict_text(found);
}

struct stoppable {
  static pleach::sample measure(const pleach::state& s, std::uint64_t seed, pleach::deadline by) {
    const std::optional<double> seconds = run_for_at_most(s, seed, by.seconds);
    if (!seconds) return {.wall_s = by.seconds, .cut_off = true};
    return {.figure = *seconds, .wall_s = seconds};
  }
};

}  // namespace

TEST_CASE("the manual's target ends a run at its deadline") {
  pleach::campaign search{test::switches({"slow"})};
  CHECK(search.run(stoppable{})->reverted == 1);
  CHECK_HAS(search.tree()[1].diagnosis.finding, "cut off after 3 s");
}

TEST_CASE("the manual's space has a condition and a constraint") {
  pleach::space s{{"mode", {"plain", "tiled"}},
                  {"tile", pleach::integer_range{8, 512, 8}},
                  {"damping", pleach::real_range{1e-4, 1, /*log=*/true}}};
  s.activate("tile", "mode == 'tiled'");  // an expression or a lambda; otherwise tile is none
  s.require("tile * damping < 100");
  CHECK(s.complete({{"mode", "plain"}}).value()["tile"].is_none());
  CHECK(!s.complete({{"mode", "tiled"}, {"tile", 512}, {"damping", 1.0}}));
}

TEST_CASE("the manual's loop of ask and tell finishes a campaign") {
  test::simulation target{{{"fuse", 2}}};
  pleach::campaign search{test::switches({"fuse"})};
  for (auto next = *search.ask(); !next.done; next = *search.ask()) {
    if (next.job) search.tell(next.job->id, pleach::perform(target, *next.job)).value();
  }
  CHECK(search.summary().kept == 1);
}

TEST_CASE("the manual's rule blames the machine") {
  pleach::default_critic critic;
  auto& rules = critic.get<pleach::root_cause>().rules;
  rules.insert(rules.begin(), {pleach::cause::machine, "the licence server is down", {"FlexLM"}});
  CHECK(critic.get<pleach::root_cause>().classify({.log = "FlexLM -15"}).cause ==
        pleach::cause::machine);
}

TEST_CASE("the manual's campaign draws on a knowledge base, and adds to it") {
  const test::folder dir;
  test::simulation target{{{"fuse", 2}}};
  const pleach::proposals my_specialist = test::switches({"fuse"});

  const pleach::knowledge_key key{.workload = "llama-8b", .hardware = "MI300X"};
  const pleach::knowledge_base base(dir / "knowledge");
  const pleach::knowledge known = base.recall(key).value();
  pleach::campaign search{{my_specialist, known}, {.priors = known.priors}};
  search.run(target).value();
  base.remember(search, key).value();
  CHECK(!base.recall(key)->priors.empty());
}

TEST_CASE("the manual's conformance tests pass") {
  test::simulation target{.wrong = [](const pleach::state& s) { return s.has("skip the norm"); }};
  const auto make_specialist = [] { return test::switches({"fuse"}); };

  const pleach::target_cases cases{.sound = {{{"kernel", "fuse"}}},
                                   .wrong = {{"kernel", "skip the norm"}}};
  CHECK(pleach::target_violations(target, cases).empty());
  CHECK(pleach::specialist_violations(make_specialist, target).empty());
}

TEST_CASE("the manual's traversal and prior model are a campaign's policies") {
  const pleach::proposals ideas{{{.kind = "rewrite", .key = "allocator"}},
                                {{.kind = "kernel", .key = "fuse"}}};
  const auto earliest = [](const auto& /*tree*/, std::span<const pleach::node_id> open) {
    return open.front();
  };
  const auto rewrites_are_dear = [](const auto& offer, pleach::action_estimate learned,
                                    const auto& /*tree*/) {
    if (offer.action.kind == "rewrite") learned.cost *= 100;
    return learned;
  };
  pleach::campaign search{ideas, {}, {.traversal = earliest, .priors = rewrites_are_dear}};
  search.run(test::simulation{{{"fuse", 2}}}).value();
  CHECK(search.tree()[1].action().key == "fuse");

  pleach::campaign by_type{ideas,
                           {},
                           pleach::default_critic{},
                           pleach::ucb_heuristic{},
                           pleach::sequential_rule{},
                           earliest,
                           rewrites_are_dear};
  by_type.run(test::simulation{{{"fuse", 2}}}).value();
  CHECK(by_type.tree()[1].action().key == "fuse");
}

TEST_CASE("the manual's dispatch table is stored, and has a choice for each shape") {
  const test::folder run;
  const std::filesystem::path& dir = run.path();
  const auto time_gemm = [](const pleach::state& s) {
    return s["n"] + std::abs(s["m"] - s["tile"]);
  };

  const pleach::space tiles{{"tile", {16, 32, 64}}, {"split", {1, 2, 4}}};
  const std::vector<pleach::weighted_shape> shapes{{{{"m", 1}, {"n", 512}}, 900},
                                                   {{{"m", 64}, {"n", 512}}, 30}};
  pleach::shapes_options options;
  pleach::keep_journal(dir, options).value();  // so that the same call resumes
  const pleach::dispatch_table table = tune_shapes(time_gemm, tiles, shapes, options).value();
  write_dispatch(dir, table, "gemm").value();

  CHECK(table.at({{"m", 64}, {"n", 512}})["tile"] == 64);
  CHECK_HAS(run.read("dispatch.hpp"), "k_gemm(long long k_m, long long k_n)");
}

TEST_CASE("the manual's live dispatch finds the faster kernel") {
  const auto is_right = [](const auto& /*shape*/, std::size_t /*candidate*/) { return true; };
  const auto run_and_time = [](std::size_t candidate) { return candidate == 1 ? 1.0 : 2.0; };
  const std::int64_t m = 1, n = 2, k = 3;

  pleach::live_dispatch<3> gemms({"library", "tile 64", "split 4"}, is_right);

  for (int call = 0; call < 10; ++call) {
    const auto turn = gemms.ask({m, n, k});
    gemms.tell(turn, run_and_time(turn.candidate()));
  }
  CHECK(gemms.best({m, n, k}) == 1);
}
