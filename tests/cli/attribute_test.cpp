#include <pleach/io/text/file.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

struct attributing : test::folder {
  [[nodiscard]] test::invocation attribute(const std::string& table,
                                           std::vector<std::string> flags = {"--json"}) const {
    write("game.csv", table);
    flags.insert(flags.begin(), {"attribute", "game.csv"});
    return test::run_pleach(*this, flags);
  }
};

constexpr const char* bit_table =
    "coalition,value\n000,.2\n100,.25\n010,.3\n001,.3\n110,.45\n101,.35\n011,.5\n111,.9\n";

}  // namespace

TEST_CASE_FIXTURE(attributing, "pleach attribute reads bits with the first player first") {
  const auto out = attribute(bit_table, {"--json", "--mobius", "3"}).json();
  CHECK(out["players"].dump() == R"(["0","1","2"])");
  const auto& game = out["games"][0];
  CHECK(game["group"].is_null());
  CHECK(game["method"] == "exact");
  CHECK(game["banzhaf"][0]["value"].get<double>() == doctest::Approx(.1625));
  CHECK(game["banzhaf"][0]["low"].is_null());
  CHECK(game["pairs"][1]["j"] == 2);
  CHECK(game["pairs"][1]["shapley_interaction"]["value"].get<double>() == doctest::Approx(.125));
  CHECK(game["mobius"][6]["coefficient"]["value"].get<double>() == doctest::Approx(.25));
  CHECK_HAS(attribute(bit_table, {"--players", "d,a,p"}).out, "d+a      0.1000    0.2250 ");
}

TEST_CASE_FIXTURE(attributing,
                  "names, and tables that went through a spreadsheet, give the same games") {
  const auto clean = attribute(bit_table).json()["games"];
  for (const char* table :
       {"Coalition;Value\n;0,2\nd;0,25\na;0,3\np;0,3\nA + D;0,45\nd+p;0,35\np+a;0,5\nd+a+p;0,9\n",
        "Results\n,coalition,value,unit\n0,0,20%,\n1,100,25%,\n2,10,30%,\n3,1,30%,\n4,110,45%,\n5,"
        "101,35%,\n6,11,50%,\n7,111.0,90%,\n"}) {
    CHECK(attribute(table).json()["games"] == clean);
  }
}

TEST_CASE_FIXTURE(attributing,
                  "a table that is ambiguous or wrong exits 2 with the place and the cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"coalition,value\n0,1\n110,2\n11,3\n",
       "line 2, column 'coalition': '0' is shorter than the 3 bits"},
      {"coalition,value\n00,1\n01,2\n1O,3\n11,4\n",
       "line 4, column 'coalition': '1O' is not a string of bits"},
      {"coalition,value\n,1\na+a,2\n", "'a' is named twice"},
      {"coalition,value\n,1\n\"a,b\",2\n", "join the names with '+'"},
      {"coalition,value,unit\n0,1,x\n1,2,\n", "line 3, column 'unit': the cell is empty"},
      {"coalition,value,group\n0,1,g\n1,2,G\n", "differ only in letter case"},
      {"coalition,value\n" + std::string(65, '1') + ",1\n", "at most 64 players"},
      {"coalition,score\n0,1\n", "game.csv: the header has no column 'value'"}};
  for (const auto& each : cases) {
    const auto ran = attribute(each.first);
    CHECK(ran.status == 2);
    CHECK_HAS(ran.err, each.second);
  }
}

TEST_CASE_FIXTURE(attributing, "a name or a column that looks misspelt gets a warning") {
  const auto ran = attribute("coalition,value,units\n,0\n,0\na,1\na,1\nb,1\nb.,1\na+b,2\na+b,2\n");
  CHECK_HAS(ran.err, "the player 'b.' is in only one row");
  CHECK_HAS(ran.err, "the column 'units' is not used");
  CHECK_HAS(attribute("coalition,value\nbaseline,0\na,1\nb,2\na+b,5\n").err,
            "'baseline' only stands alone");
  CHECK_HAS(attribute("coalition,value,unit\n0,0,a\n1,1,a\n0,9,b\n").err,
            "some units lack some coalitions");
  CHECK(attribute(bit_table).err.empty());
}

TEST_CASE_FIXTURE(attributing,
                  "missing coalitions give estimates, and null where there can be none") {
  const auto game =
      attribute("coalition,value\n000,0\n100,1\n010,2\n001,3\n110,4\n").json()["games"][0];
  CHECK(game["method"] == "estimated");
  CHECK(game["banzhaf"][2].is_null());  // it was never seen beside another player
  CHECK(game["shapley"][0].is_null());
  CHECK(game["pairs"][0]["sigma"]["value"] == 1);
  CHECK(game["pairs"][1]["sigma"].is_null());
}

TEST_CASE_FIXTURE(attributing,
                  "groups and units give games with intervals, in files where names stay text") {
  std::string table = "group,unit,coalition,value\n";
  for (int row = 0; row < 24; ++row) {
    const std::array names{"", "=cmd()", "<script>", "=cmd()+<script>"};
    table += fmt::format("../g{},u{},{},{}\n", row / 12, row / 4,
                         names.at(static_cast<std::size_t>(row % 4)), row * row % 7);
  }
  const auto out = attribute(table, {"--json", "--out", "plots", "--width", "0.5"}).json();
  CHECK(out["games"][1]["group"] == "../g1");
  CHECK(out["games"][1]["units"] == 3);
  CHECK(out["games"][1]["more_units"]["banzhaf"] > 0);
  CHECK(pleach::detail::json::parse(read("plots/attribution.json")) == out);
  CHECK_HAS(read("plots/attribution.csv"), "\n\"../g0\",sigma,\"'=cmd()+<script>\",");
  for (const char* plot : {"plots/banzhaf-2.svg", "plots/pairs-1.svg", "plots/groups.svg"}) {
    CHECK_HAS(read(plot), "&lt;script&gt;");
    CHECK(read(plot).find("<script") == std::string::npos);
    CHECK(read(plot).find("nan") == std::string::npos);
  }
  const auto high = [&](const std::vector<std::string>& flags) {
    return attribute(table, flags).json()["games"][0]["banzhaf"][0]["high"].get<double>();
  };
  CHECK(high({"--json", "--simultaneous"}) > high({"--json"}));
}

TEST_CASE_FIXTURE(attributing, "eight real games match shapiq's exact results to 1e-12" *
                                   doctest::test_suite("statistics") *
                                   doctest::skip(test::data_folder() == nullptr)) {
  int games = 0;
  double worst = 0;
  for (const auto& entry : std::filesystem::directory_iterator(
           std::filesystem::absolute(test::data_folder()) / "games")) {
    if (entry.path().extension() != ".csv") continue;
    ++games;
    const auto expected = pleach::detail::json::parse(*pleach::detail::read_text(
        std::filesystem::path(entry.path()).replace_extension(".expected.json"), 1));
    const auto found =
        test::run_pleach(*this, {"attribute", entry.path(), "--json"}).json()["games"][0];
    for (const std::string index : {"banzhaf", "shapley"}) {
      const auto& pairs = expected[index + "_interactions"];
      REQUIRE(pairs.size() == found["pairs"].size());
      for (std::size_t i = 0; i < expected[index].size(); ++i)
        worst = std::max(worst, std::abs(found[index][i]["value"].get<double>() -
                                         expected[index][i].get<double>()));
      for (std::size_t k = 0; k < pairs.size(); ++k)
        worst = std::max(worst,
                         std::abs(found["pairs"][k][index + "_interaction"]["value"].get<double>() -
                                  pairs[k]["value"].get<double>()));
    }
  }
  MESSAGE("largest difference: ", worst);
  CHECK(games == 8);
  CHECK(worst < 1e-12);
}

TEST_CASE_FIXTURE(attributing, "a column for each player gives the same game as coalitions do") {
  const auto clean =
      attribute("coalition,value,unit\n,1,x\na,2,x\nb,4,x\na+b,9,x\n,2,y\na,4,y\nb,4,y\na+b,8,y\n")
          .json();
  const std::vector<std::string> flags{"--json",      "--player-columns", "a,b",   "--value",
                                       "log_speedup", "--unit",           "kernel"};
  const std::string pandas =
      ",b,a,kernel,log_speedup,note\n0,False,0,x,1,\n1,False,1,x,2,\n2,True,0.0,x,4,\n3,True,1.0,x,"
      "9,\n"
      "4,FALSE,0,y,2,\n5,FALSE,1,y,4,\n6,TRUE,0,y,4,\n7,TRUE,1,y,8,hm\n";
  CHECK(attribute(pandas, flags).json() == clean);
  CHECK(attribute(pandas, flags).err.empty());

  const auto with_gaps = attribute(pandas + "8,True,1,z,,\n9,True,0,z,NaN,\n", flags);
  CHECK(with_gaps.json() == clean);
  CHECK_HAS(with_gaps.err, "2 of 10 values are missing");
  CHECK_HAS(attribute(pandas + "8,True,2,z,1,\n", flags).err, "line 10, column 'a': '2' is there");
  CHECK_HAS(attribute(pandas, {"--player-columns", "a,c", "--value", "log_speedup"}).err,
            "no column 'c'");
  CHECK_HAS(attribute(pandas, {"--player-columns", "a,b", "--value", "a"}).err,
            "is given two parts");
}
