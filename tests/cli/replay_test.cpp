#include <set>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

/// 399 rows of a 20 by 20 grid, fastest at (13, 6) and failing where x is 0.
std::string bowl_table(double scale) {
  std::string text = "x,y,status,time_ms\n";
  for (int i = 1; i < 400; ++i) {
    const int x = i / 20;
    const int y = i % 20;
    text += x == 0 ? fmt::format("0,{},runtime_error,\n", y)
                   : fmt::format("{},{},ok,{}\n", x, y,
                                 scale * (10 + std::abs(x - 13) + std::abs(y - 6)));
  }
  return text;
}

}  // namespace

TEST_CASE("pleach replay pays for distinct rows, and run k uses seed S + k") {
  const test::folder dir;
  dir.write("t.csv", bowl_table(1));
  const auto runs = test::run_pleach(dir, {"replay", "t.csv", "--budget", "30", "--seed", "4",
                                           "--runs", "2", "--json"})
                        .json()["runs"];
  CHECK(runs[1]["rows"].get<std::set<int>>().size() == 30);
  const auto time_at = [](int x, int y) {
    return x == 0 ? 999 : 10 + std::abs(x - 13) + std::abs(y - 6);
  };
  int least = 999;
  for (const int row : runs[1]["rows"])
    least = std::min(least, time_at((row + 1) / 20, (row + 1) % 20));
  CHECK(runs[1]["best_time_ms"] == least);
  CHECK(time_at(runs[1]["best"]["x"], runs[1]["best"]["y"]) == least);
  CHECK(runs[1] ==
        test::run_pleach(dir, {"replay", "t.csv", "--budget", "30", "--seed", "5", "--json"})
            .json()["runs"][0]);
  CHECK(runs[0]["rows"] != runs[1]["rows"]);
  CHECK_HAS(test::run_pleach(dir, {"replay", "t.csv", "--budget", "30"}).out,
            "what mattered (modelled");
}

TEST_CASE("pleach replay learns nothing from rows that it has not paid for") {
  const test::folder dir;
  const auto rows = [&](const std::string& table) {
    dir.write("t.csv", table);
    return test::run_pleach(dir, {"replay", "t.csv", "--budget", "12", "--json"})
        .json()["runs"][0]["rows"]
        .get<std::vector<std::size_t>>();
  };
  const std::string table = bowl_table(1);
  const std::vector<std::size_t> paid = rows(table);
  const auto lines = pleach::detail::split(pleach::detail::trim(table), '\n');
  std::string altered = "x,y,status,time_ms\n";
  for (std::size_t row = 0; row + 1 < lines.size(); ++row) {
    const bool seen = std::count(paid.begin(), paid.end(), row) > 0;
    altered += seen ? fmt::format("{}\n", lines[row + 1])
                    : fmt::format("{},{},ok,0.001\n", (row + 1) / 20, (row + 1) % 20);
  }
  CHECK(rows(altered) == paid);
}

TEST_CASE("pleach replay starts from another device's best, and stops when the table is used up") {
  const test::folder dir;
  dir.write("t.csv", bowl_table(1));
  dir.write("other.csv", bowl_table(3));
  dir.write("small.csv", "z,status,time_ms\n1,compile_error,\n2,compile_error,\n");
  CHECK(test::run_pleach(dir, {"replay", "--warm", "other.csv", "t.csv", "--budget", "1", "--json"})
            .json()["runs"][0]["best_time_ms"] == 10);
  const auto small =
      test::run_pleach(dir, {"replay", "small.csv", "--budget", "9", "--json"}).json()["runs"][0];
  CHECK(small["rows"].size() == 2);
  CHECK(small["best"].is_null());
  CHECK_HAS(test::run_pleach(dir, {"replay", "t.csv", "--budget", "1", "--warm", "small.csv"}).err,
            "small.csv: it has no parameter in common");
  CHECK(test::run_pleach(dir, {"replay", "t.csv", "--budget", "-3"}).status == 2);
}

TEST_CASE("on ten recorded GPU spaces, 50 evaluations reach 0.90 of the optimum" *
          doctest::test_suite("statistics") * doctest::skip(test::data_folder() == nullptr)) {
  const test::folder dir;
  std::vector<double> fractions;
  for (const auto& entry : std::filesystem::directory_iterator(
           std::filesystem::absolute(test::data_folder()) / "spaces")) {
    if (entry.path().extension() != ".csv" || entry.path().stem() == "peers") continue;
    fractions.push_back(
        test::run_pleach(dir, {"replay", entry.path(), "--budget", "50", "--runs", "20", "--json"})
            .json()["mean_fraction"]);
  }
  REQUIRE(fractions.size() == 10);
  const double mean = std::accumulate(fractions.begin(), fractions.end(), 0.0) / 10;
  MESSAGE("mean fraction of the optimum: ", mean);
  CHECK(mean >= 0.90);
}

TEST_CASE("a column that is a result is named, and can be left out") {
  const test::folder dir;
  for (const char* name : {"gflops", "q"}) {
    std::string table = fmt::format("x,{},status,time_ms\n", name);
    for (int x = 0; x < 20; ++x) {
      const int ms = 1 + x * 7 % 20;
      table += fmt::format("{},{},ok,{}\n", x, 500.0 / ms, ms);
    }
    dir.write("t.csv", table);
    CHECK_HAS(test::run_pleach(dir, {"replay", "t.csv", "--budget", "5"}).err,
              fmt::format("the column '{}' looks like a result", name));
    const auto without =
        test::run_pleach(dir, {"replay", "t.csv", "--budget", "5", "--ignore", name, "--json"});
    CHECK(without.err.empty());
    CHECK(without.json()["runs"][0]["best"].size() == 1);
  }
}

TEST_CASE("a warm file's numbers may be text, and one that matches nothing is an error") {
  const test::folder dir;
  dir.write("t.csv", bowl_table(1));
  const auto warmed_by = [&](int x) {
    const auto record = [](int own_x, int ms) {
      return fmt::format(R"({{"configuration": {{"x": "{}", "y": "6"}}, "invalidity": "correct",
        "times": {{}}, "measurements": [{{"name": "time", "value": {}, "unit": "ms"}}]}})",
                         own_x, ms);
    };
    dir.write("other.json", R"({"results": [)" + record(x, 1) + "," + record(x + 1, 9) + "]}");
    return test::run_pleach(dir,
                            {"replay", "t.csv", "--warm", "other.json", "--budget", "1", "--json"});
  };
  CHECK(warmed_by(13).json()["runs"][0]["best_time_ms"] == 10);
  CHECK_HAS(warmed_by(70).err, "none of its rows is in the space to be searched");
}
