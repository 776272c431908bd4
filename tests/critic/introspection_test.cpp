#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

/// "pack" is worth 1.5x, but only once "tile" is in.
test::simulation pack_needs_tile() {
  test::simulation sim{{{"tile", 2}}};
  sim.twist = [](double figure, const state& s, std::size_t /*run*/) {
    return s.has("pack") && s.has("tile") ? figure / 1.5 : figure;
  };
  return sim;
}

}  // namespace

TEST_CASE("a reverted idea returns at once when a keep changes its bottleneck") {
  test::simulation sim = pack_needs_tile();
  campaign search{proposals{{{"k", "pack"}, {"gemm"}}, {{"k", "tile"}, {"gemm"}}, {{"k", "other"}}},
                  sim.options()};
  REQUIRE(search.run(sim));
  CHECK(test::story(search.tree()) == "-pack +tile +pack -other");
}

TEST_CASE("with no such sign it returns when nothing else is left, and without the policy never") {
  test::simulation sim = pack_needs_tile();
  const proposals offers = test::switches({"pack", "tile", "other"});
  campaign with{offers, sim.options()};
  REQUIRE(with.run(sim));
  CHECK(test::story(with.tree()) == "-pack +tile -other +pack -other");
  campaign without{offers, sim.options(), novelty_guard{}};
  CHECK(test::winners(without, sim) == "tile");
}

TEST_CASE("a reverted idea returns when its bottleneck has grown") {
  test::simulation sim = pack_needs_tile();
  sim.shares = [](const state& s) {
    return profile{{"copy", 1}, {"gemm", s.has("tile") ? 1.0 : 3.0}};
  };
  campaign search{proposals{{{"k", "pack"}, {"copy"}, 100}, {{"k", "tile"}, {"gemm"}}},
                  sim.options()};
  std::string reasons;
  search.observe(
      [&](const events::requested& e, const tree& /*t*/) { reasons += e.request.reason; });
  CHECK(test::winners(search, sim) == "pack tile");
  CHECK(reasons == "pack returns: its bottleneck grew from 25% to 50%");
}

TEST_CASE("an idea that returns is not left behind by the next keep") {
  test::simulation sim{{{"tile", 2}}};
  sim.twist = [](double figure, const state& s, std::size_t /*run*/) {
    for (const char* key : {"pack", "prefetch"}) figure /= s.has(key) && s.has("tile") ? 1.5 : 1;
    return figure;
  };
  campaign search{
      proposals{
          {{"k", "pack"}, {"gemm"}}, {{"k", "prefetch"}, {"gemm"}}, {{"k", "tile"}, {"gemm"}}},
      sim.options()};
  CHECK(test::winners(search, sim) == "pack prefetch tile");
  CHECK(test::story(search.tree()) == "-pack -prefetch +tile +prefetch +pack");
}
