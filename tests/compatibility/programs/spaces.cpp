// Parameter spaces: the tuner, a user's wrapper around it, and the search with no campaign.
#include <cmath>
#include <optional>
#include <pleach/search/campaign.hpp>
#include <pleach/space/recorded_space.hpp>
#include <pleach/space/space_search.hpp>
#include <pleach/space/tuner.hpp>
#include <utility>
#include <vector>

#include "tests/compatibility/support.hpp"

namespace compatibility {
namespace {

double tile_ms(double tile) { return 1 + std::abs(std::log2(tile / 32)); }
double time_tile(const pleach::state& s) { return tile_ms(s["tile"]); }
pleach::space tile_space() { return {{"tile", {8, 16, 32, 64, 128}}}; }

TEST_CASE("a space has lists, ranges, conditions and constraints") {
  pleach::space s{{"mode", {"plain", "tiled"}},
                  {"tile", pleach::integer_range{.min = 8, .max = 64, .step = 8, .log = true}},
                  {"damping", pleach::real_range{.min = 0.5, .max = 1, .log = false}}};
  s.add(pleach::parameter("unroll", std::vector<pleach::value>{1, 2}));
  s.activate("tile", "mode == 'tiled'");
  s.activate("unroll", [](const pleach::configuration& c) { return c["mode"].text() == "tiled"; });
  s.require("tile * damping < 20");
  s.require([](const pleach::configuration& c) { return c["damping"] < 0.9; });
  s.validate().value();
  CHECK(s.complete({{"mode", "plain"}}).value()["tile"].is_none());
  CHECK(!s.complete({{"mode", "tiled"}, {"tile", 64}}));
  CHECK(s.is_conditional(1));
  CHECK(s.parameters().at(0).name() == "mode");
  CHECK(s.parameters().at(0).values().size() == 2);
  CHECK(s.parameters().at(1).count() == 8);
  CHECK(s.parameters().at(2).is_real());

  CHECK(tile_space().part({"tile"})->parameters().size() == 1);
  CHECK(tile_space().restrict_to({{{"tile", 8}}}).restriction()->size() == 1);
  CHECK(!tile_space().require("no_such_name > 1").validate());
}

TEST_CASE("a tuner takes every option, and finds the best point that is allowed") {
  const pleach::hint elsewhere = [](const pleach::configuration& c) {
    return 1 / tile_ms(c["tile"]);
  };
  const pleach::tuner_options options{
      .baseline = {{"tile", 128}},
      .bottlenecks = {"gemm"},
      .kind = "kernel",
      .needs = {},
      .hints = {elsewhere},
      .allows = [](const pleach::state& s) { return s["tile"] != 32 && s["tile"] != 64; }};
  const pleach::tuner tiles{"tiles", tile_space(), options};
  CHECK(tiles.baseline()->payload["tile"] == 128);
  CHECK(!tiles.admit({"kernel", "tiles", {{"tile", 7}}}));

  pleach::campaign search{tiles};
  const pleach::summary found = search.run(time_tile).value();
  CHECK(found.best.value()["tile"] == 16);
  CHECK(found.speedup.value == doctest::Approx(1.5));
}

/// Forwards the three members that the release documents, and no other.
class wrapped_tuner {
 public:
  explicit wrapped_tuner(pleach::tuner inner) : inner_(std::move(inner)) {}

  [[nodiscard]] pleach::result<pleach::action> baseline() const { return inner_.baseline(); }
  [[nodiscard]] pleach::result<pleach::action> admit(const pleach::action& a) const {
    return inner_.admit(a);
  }
  pleach::result<pleach::proposals> propose(const pleach::brief& b) {
    pleach::result<pleach::proposals> offers = inner_.propose(b);
    if (!offers) return offers;
    for (pleach::proposal& offer : *offers) offer.action.kind = "wrapped";
    return offers;
  }

 private:
  pleach::tuner inner_;
};

TEST_CASE("a wrapper around a tuner finds the best point") {
  pleach::campaign search{wrapped_tuner(pleach::tuner{"tiles", tile_space()})};
  const pleach::summary found = search.run(time_tile).value();
  CHECK(found.best.value()["tile"] == 32);
  CHECK(found.speedup.value == doctest::Approx(3));
  CHECK(found.stop == pleach::stop_reason::exhausted);
}

TEST_CASE("a space is searched by ask and tell") {
  pleach::space_search search(tile_space(), {});
  const std::vector<pleach::configuration> pending{{{"tile", 8}}};
  const pleach::space_search::filter small = [](const pleach::configuration& c) {
    return c["tile"] <= 16;
  };
  CHECK(search.ask(1, pending, small).value()["tile"] == 16);
  CHECK(!search.expected_gain());

  bool met_best = false;
  while (const std::optional<pleach::configuration> next = search.ask(1)) {
    const double tile = (*next)["tile"];
    if (tile == 32) met_best = true;
    search.tell(*next, 1 / tile_ms(tile));
  }
  CHECK(met_best);
  const pleach::importance most = search.importance().at(0);
  CHECK(most.parameter == "tile");
  CHECK(most.partner.empty());
  CHECK(most.share > 0);
}

TEST_CASE("a recorded table is replayed") {
  const pleach::recorded_space table({{.configuration = {{"tile", 8}}, .time_ms = 3},
                                      {.configuration = {{"tile", 16}}, .time_ms = 2},
                                      {.configuration = {{"tile", 32}}, .time_ms = std::nullopt}});
  CHECK(table.best_time_ms() == 2);
  CHECK(table.row_of({{"tile", 16}}) == 1);
  const pleach::hint itself = table.hint_for(table.space()).value();
  const pleach::space_search search(table.space(), {itself});
  const pleach::replay_run run = pleach::replay(table, search, table.rows().size(), 0);
  CHECK(run.best == 1);
  CHECK(!run.rows.empty());
}

}  // namespace
}  // namespace compatibility
