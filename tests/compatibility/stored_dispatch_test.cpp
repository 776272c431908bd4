// Version 1 of the dispatch table, its journal and the live table must open in every later release.
#include <nlohmann/json.hpp>
#include <pleach/dispatch/live_dispatch.hpp>
#include <pleach/memory/dispatch_file.hpp>
#include <pleach/report/html.hpp>

#include "tests/compatibility/run_pleach.hpp"

namespace compatibility {

TEST_CASE("a stored dispatch table answers, and its journal gives it again with no new trial") {
  const folder dir;
  dir.restore("dispatch");
  const pleach::dispatch_table table = pleach::read_dispatch(dir / "run/dispatch.json").value();
  CHECK(table.at({{"m", 8}})["tile"] == 8);
  CHECK(table.at({{"m", 4}})["tile"] == 1);
  CHECK(table.nearest({{"m", 4}})["tile"] == 2);
  CHECK(pleach::write_report(dir / "run"));

  const nlohmann::json out = run_pleach(dir, {"tune", "spec.json", "--dir", "run"});
  CHECK(out.at("entries").at(1).at("settings").at("tile") == 8);
  CHECK(out.at("speedup").at("value").get<double>() == doctest::Approx(50.0 / 40));
  CHECK(out.at("confirmed") == true);
  CHECK(out.at("entries").at(1).at("trials") == 3);
  CHECK(!contains(dir.read("run/runs.jsonl"), R"("purpose":"trial")"));
}

TEST_CASE("a stored live table gives each shape its best") {
  const folder dir;
  dir.restore("dispatch");
  pleach::live_dispatch<2> live({"plain", "tiled"},
                                [](const auto& /*any*/, std::size_t /*any*/) { return true; });
  REQUIRE(live.load(dir.read("live.txt")));
  CHECK(live.ask({2, 64}).candidate() == 0);
  CHECK(live.ask({8, 64}).candidate() == 1);
}

}  // namespace compatibility
