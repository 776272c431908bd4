#include <set>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

/// The time is 10 + |tile - m|. With tile 4 on m = 4, the output is wrong.
struct shaped : test::folder {
  shaped() {
    write("bench.sh", R"sh(a=$(($(cat tile) - $1)); echo "{\"us\": $((${a#-} + 10))}")sh");
    write("out.sh", R"sh([ "$(cat tile) $1" = "4 4" ] && echo 0 1 || echo $1 1)sh");
    write("shapes.csv", "M,count\n2,1\n4,1\n8,2\n");
    write_spec("{}");
  }

  void write_spec(const std::string& patch) const {
    auto document = pleach::detail::json::parse(R"({
      "parameters": {"tile": [1, 2, 3, 4, 8]}, "shapes": {"file": "shapes.csv", "sizes": ["m"]},
      "constraints": ["tile <= m"], "build": ["sh", "-c", "echo {tile} >tile; echo >>{spec_dir}/builds"],
      "outputs": ["sh", "out.sh", "{m}"], "measure": ["sh", "bench.sh", "{m}"],
      "metric": {"name": "us", "origin": "modelled"}, "measurement": {"warmup": 0, "final_pairs": 2}})");
    document.merge_patch(pleach::detail::json::parse(patch));
    write("spec.json", document.dump());
  }

  [[nodiscard]] test::invocation tune(const char* flag = "--json") const {
    return test::run_pleach(*this, {"tune", "spec.json", "--dir", "run", flag});
  }
};

/// 5 shapes by 40 configurations, of which those with y = 0 fail and one is missing.
std::string shapes_table(const std::set<std::size_t>* only = nullptr) {
  std::string text = "Size,x,y,status,time_ms\n";
  std::size_t row = 0;
  for (int i = 1; i < 200; ++i, ++row) {
    const int size = 1 << (i / 40);
    const int x = i % 40 / 4;
    const int y = i % 4;
    const bool unpaid = only != nullptr && !only->contains(row);
    text += fmt::format("{},{},{},{},{}\n", size, x, y, y == 0 && !unpaid ? "runtime_error" : "ok",
                        unpaid ? 1 : size * (10 + std::abs(x - 2 * (i / 40)) + std::abs(y - 2)));
  }
  return text;
}

}  // namespace

TEST_CASE_FIXTURE(shaped,
                  "pleach tune fills a table, checks each shape's own output, and shares builds") {
  const auto ran = tune();
  REQUIRE_MESSAGE(ran.status == 0, ran.err);
  const auto out = ran.json();
  std::vector<int> tiles;
  for (const auto& entry : out["entries"]) tiles.push_back(entry["settings"]["tile"]);
  CHECK(tiles == std::vector{2, 3, 8});
  CHECK(out["speedup"]["value"].get<double>() == doctest::Approx((11 + 13 + 2 * 17) / 41.0));
  CHECK(out["stop"] == "exhausted");
  CHECK(out["checked"] == true);
  CHECK(read("builds").size() == 5);
  CHECK_HAS(read("run/dispatch.hpp"), "Seed: 0.");

  CHECK(tune().out == ran.out);
  CHECK(read("builds").size() == 5 + 4);  // the fallback and the three choices are checked again
  CHECK(test::run_pleach(*this, {"report", "run", "--csv", "t.csv"}).status == 0);
  CHECK_HAS(read("run/report.html"), "A table for 3 shapes: 1.41x");
  CHECK(read("t.csv") == read("run/dispatch.csv"));

  write_spec(R"({"shapes": [{"m": 8}, {"m": 3, "weight": 2}], "max_kernels": 1})");
  const std::string text = test::run_pleach(*this, {"tune", "spec.json", "--dir", "run"}).out;
  CHECK_HAS(text, "choices   1 kernel for ");
  CHECK_HAS(text, "limit     1.1");
  write_spec(R"({"measure": ["sh", "bench.sh", "{m}", "x"]})");
  CHECK_HAS(tune().err, "this run was begun with another spec: measure was");
}

TEST_CASE_FIXTURE(shaped, "a build that names a size is made for each shape") {
  write_spec(
      R"({"build": ["sh", "-c", "echo {tile} >tile; echo {m} >m"], "outputs": null, "check": ["grep", "-x", "{m}", "m"]})");
  CHECK(tune().json()["entries"][1]["settings"]["tile"] == 4);
}

TEST_CASE_FIXTURE(shaped, "a spec with shapes says what is wrong with it") {
  CHECK(test::run_pleach(*this, {"tune", "spec.json", "--dry-run", "--json"})
            .json()["baseline_figure"] == 11);
  for (const auto& [patch, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"baseline": {"tile": 4}})", "baseline: on the shape 'm=2': "},
           {R"({"constraints": ["tile == m"]})", "on every shape, as the fallback must"},
           {R"({"shapes": "shapes.csv"})", "shapes.csv: the header has no column 'n'"},
           {R"({"shapes": [{"m": 1, "tile": 2}]})", "'tile' names both a size and a parameter"},
           {R"({"shapes": []})", "shapes: there are no shapes"},
           {R"({"shapes": [[1, 2]]})", "shapes[0]: expected an object"},
           {R"({"shapes": null, "max_kernels": 2})", "max_kernels: it needs 'shapes'"},
           {R"({"plateau": 3})", "plateau: it cannot be used with 'shapes'"}}) {
    write_spec(patch);
    const auto ran = tune();
    CHECK(ran.status == 2);
    CHECK_HAS(ran.err, message);
  }
  write_spec(R"({"check": ["test", "{m}", "!=", "4"]})");
  const auto failed = tune();
  CHECK(failed.status == 1);
  CHECK_HAS(failed.err, "m=4: it fails its check");
  CHECK(!exists(path() / "run/dispatch.hpp"));
}

TEST_CASE(
    "pleach replay --shapes chooses a row for each shape, from the rows that it paid for alone") {
  const test::folder dir;
  const auto replay = [&](const std::string& table, const char* budget,
                          std::vector<std::string> more = {}) {
    dir.write("t.csv", table);
    more.insert(more.begin(),
                {"replay", "t.csv", "--shapes", "size", "--budget", budget, "--json"});
    return test::run_pleach(dir, more).json()["runs"][0];
  };
  const auto run = replay(shapes_table(), "70");
  const auto paid = run["rows"].get<std::set<std::size_t>>();
  CHECK(paid.size() == 70);
  for (std::size_t s = 0; s < 5; ++s) {
    CHECK(run["choice"][s]["shape"].dump() == fmt::format("[{}]", 1U << s));
    CHECK(run["choice"][s]["row"] == 40 * s + 8 * s + 2 - 1);
  }
  const auto altered = replay(shapes_table(&paid), "70");
  CHECK(altered["rows"] == run["rows"]);
  for (std::size_t s = 0; s < 5; ++s) CHECK(altered["choice"][s]["row"] == run["choice"][s]["row"]);

  CHECK(replay(shapes_table(), "1")["choice"][4]["row"].is_number());
  CHECK(replay(shapes_table(), "999")["rows"].size() == 199);
  const auto one = replay(shapes_table(), "70", {"--max-kernels", "1"});
  CHECK(one["choice"][4]["row"].get<int>() - one["choice"][0]["row"].get<int>() == 160);
  CHECK_HAS(test::run_pleach(dir, {"replay", "t.csv", "--budget", "1", "--shapes", "m"}).err,
            "t.csv: it has no column 'm'; it has Size, x, y");
}

TEST_CASE("on Tensile's recordings, 10 rows for each shape reach 0.94" *
          doctest::skip(test::data_folder() == nullptr)) {
  const auto ran = test::run_pleach(
      {}, {"replay", std::string(test::data_folder()) + "/shapes/tensile_mi100_nn.csv", "--shapes",
           "shape_m,shape_n,shape_k", "--budget", "230", "--runs", "2", "--json"});
  CHECK(ran.json()["mean_fraction"].get<double>() > 0.94);
}
