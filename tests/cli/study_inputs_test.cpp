// A study is never silently wrong about its tools, its stored results or its table.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <pleach/io/tables/table.hpp>
#include <pleach/memory/storage/input_ledger.hpp>
#include <pleach/spec/runs/spec_agents.hpp>
#include <pleach/study/read_study.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

/// The figure is the number in k.txt. The agent halves the baseline's if its tool says "hint".
struct small_study {
  test::folder dir;
  std::string tool = R"(["sh", "{spec_dir}/tool.sh"])";
  std::string model = R"({"command": ["sh", "{spec_dir}/agent.sh", "{spec_dir}/calls"]})";
  std::string more;

  small_study() {
    dir.write("src/k.txt", "100\n");
    dir.write("programs/gen0/a.txt", "95\n");
    dir.write("programs/gen1/b.txt", "96\n");
    dir.write("tool.sh", "echo hint $(cat k.txt)\n");
    dir.write("bench.sh", R"(sed 's/.*/{"t": &}/' k.txt)");
    dir.write("agent.sh", R"sh(p=$(cat); echo >>"$1"
      case $p in "You plan"*hint*) echo halve;; "You plan"*) echo guess;; *halve*) echo 50 >k.txt;; *) echo 99 >k.txt;; esac)sh");
  }

  void write() const {
    dir.write("study.json",
              R"({"trajectories": {"t": {"from": "programs", "file": "k.txt", "workload": {
        "source": {"folder": "src", "editable": ["k.txt"]}, "check": ["true"], "measure": ["sh", "{spec_dir}/bench.sh"],
        "metric": {"name": "t", "origin": "modelled"}, "measurement": {"warmup": 0, "final_pairs": 2}}}},
        "samples": 1, "workers": 1, "tools": {"advice": {"command": )" +
                  tool + R"(}}, "models": {"m": )" + model + "}" + more + "}");
  }

  [[nodiscard]] test::invocation run(const std::string& flag = "--json") const {
    write();
    return test::run_pleach(dir, {"study", "study.json", "--dir", "run", flag});
  }

  /// The tool's value, for becoming fast.
  [[nodiscard]] double value() const {
    return run().json()["games"].back()["banzhaf"][0]["value"].get<double>();
  }
};

}  // namespace

TEST_CASE_FIXTURE(small_study,
                  "a tool that cannot run is refused, by a dry run too, before any call") {
  for (const char* command : {R"(["no-such-program"])", R"(["sh", "{spec_dir}/gone.sh"])",
                              R"(["sh", "-c", "no-such-program"])"}) {
    tool = command;
    for (const char* flag : {"--dry-run", "--json"}) {
      const test::invocation ran = run(flag);
      CHECK(ran.status == 2);
      CHECK_HAS(ran.err, "the tool 'advice' cannot run");
    }
  }
  CHECK_FALSE(std::filesystem::exists(dir.path() / "calls"));
  tool = R"(["sh", "-c", "echo 3 findings; exit 1"])";  // as linters do
  CHECK(run("--dry-run").status == 0);
}

TEST_CASE_FIXTURE(small_study, "a report that is empty, always the same or cut short is named") {
  CHECK(run().json()["warnings"].empty());
  const std::map<std::string, std::string> doubts{
      {"true", "is empty for 2 of 2 programs"},
      {"echo usage", "is the same for every program"},
      {"cat k.txt; seq 60", "is cut short for 2 of 2 programs"}};
  for (const auto& each : doubts) {
    dir.write("tool.sh", each.first);
    const test::invocation ran = run();
    CHECK_HAS(ran.err, each.second);
    CHECK_HAS(ran.json()["warnings"].dump(), each.second);
  }
}

TEST_CASE_FIXTURE(small_study,
                  "an edit to a tool, the benchmark or the model counts, and a log does not") {
  REQUIRE(value() == 1);
  const std::map<std::string, std::string> edits{
      {"tool.sh", "cat k.txt"},
      {"bench.sh", R"(echo '{"t": 1}')"},
      {"agent.sh", "cat >/dev/null; echo 99 >k.txt; echo done"}};
  for (const auto& each : edits) {
    CAPTURE(each.first);
    const std::string original = dir.read(each.first);
    dir.write(each.first, each.second);
    const test::invocation edited = run();
    CHECK(edited.json()["games"].back()["banzhaf"][0]["value"] == 0);
    CHECK_HAS(edited.err, "before the change to '" + each.first + "'");

    const std::string calls = dir.read("calls");
    dir.write(each.first, original);
    CHECK(value() == 1);
    CHECK(dir.read("calls") == calls);
  }
}

TEST_CASE_FIXTURE(small_study, "a model that moves to another host or port keeps its replies") {
  int calls = 0;
  const auto ask = [&](const std::string& url, const std::string& name) {
    model = fmt::format(R"({{"url": "{}", "name": "{}"}})", url, name);
    write();
    pleach::detail::model_spec m = pleach::read_study(dir.path() / "study.json")->models[0].second;
    m.connect = [&](const pleach::host& /*unused*/) -> pleach::result<pleach::model> {
      return pleach::model([&](const pleach::prompt& /*any*/) {
        return pleach::reply{.text = std::to_string(++calls)};
      });
    };
    const auto log = pleach::reply_log::open(dir.path() / "replies.jsonl");
    const auto inputs = pleach::detail::input_ledger::open(dir.path());
    return pleach::detail::connect(m, "m", log.value(), inputs.value(), {})
        .value()({.user = "?"})
        ->text;
  };
  CHECK(ask("http://127.0.0.1:8080/v1", "small") == "1");
  CHECK(ask("http://localhost:9090/v1", "small") == "1");
  CHECK(ask("http://localhost:9090/v1", "large") == "2");
}

TEST_CASE_FIXTURE(small_study, "the report's table gives the study's figures again") {
  more = R"(, "conditions": ["NP+F", "DP", "P+RF"])";
  const auto study = run().json();
  REQUIRE(test::run_pleach(dir, {"report", "run", "--csv", "episodes.csv"}).status == 0);
  std::map<std::string, std::vector<double>> fast;
  std::string game = "advice,value,unit\n";
  const auto take = [&](const pleach::detail::table& t) -> pleach::result<int> {
    for (const auto& row : t.rows()) {
      const auto cell = [&](const char* name) {
        return row.cells[t.column(pleach::detail::plain_name(name)).value()];
      };
      fast[cell("condition")].push_back(std::stod(cell("fast")));
      if (cell("in_game") == "1")
        game += fmt::format("{},{},{}\n", cell("with_advice"), cell("fast"), cell("program"));
    }
    return 0;
  };
  REQUIRE(pleach::detail::read_table(dir.path() / "episodes.csv", {"condition"}, take).value() ==
          0);
  CHECK(fast.size() == 5);
  for (const auto& each : study["conditions"]) {
    if (each["metric"] != "fast") continue;
    const std::vector<double>& rows = fast.at(each["condition"].get<std::string>());
    CHECK(each["share"]["value"] == static_cast<double>(std::count(rows.begin(), rows.end(), 1)) /
                                        static_cast<double>(rows.size()));
  }
  CHECK(study["effects"][4]["effect"]["value"] == 1);  // the tool's value for fast
  dir.write("game.csv", game);
  const auto again =
      test::run_pleach(dir, {"attribute", "game.csv", "--player-columns", "advice", "--json"})
          .json();
  const auto& of_all_generations = study["games"][6];
  REQUIRE(of_all_generations["metric"] == "fast");
  CHECK(again["games"][0]["banzhaf"] == of_all_generations["banzhaf"]);
}

TEST_CASE_FIXTURE(small_study,
                  "a plain folder of programs is a trajectory, in which none has failed") {
  dir.write("programs/README.md", "Notes\n");
  dir.write("programs/gen1/.b.txt.swp", "x");
  dir.write("programs/gen1/c/k.txt", "97\n");
  const auto read = test::run_pleach(dir, {"trajectory", "programs", "--json"}).json();
  CHECK(read["programs"] == 3);
  CHECK(read["generations"][1]["with_code"] == 2);
  CHECK(read["generations"][1]["failed"] == 0);
  CHECK(read["best"].is_null());
}

TEST_CASE_FIXTURE(small_study, "a dry run gives tokens, cost and power, and calls no model") {
  more = R"(, "prices": {"m": {"input": 3, "output": 15}})";
  const auto forecast = [&] {
    write();
    return test::run_pleach(dir, {"study", "study.json", "--dry-run", "--json"}).json();
  };
  const auto once = forecast();
  const auto& used = once["models"][0];
  // Four episodes, each with a plan of 300 tokens, and a program of a few.
  CHECK(used["output_tokens"].get<double>() == doctest::Approx(1200).epsilon(0.05));
  CHECK(used["cost"].get<double>() == doctest::Approx(3e-6 * used["input_tokens"].get<double>() +
                                                      15e-6 * used["output_tokens"].get<double>()));
  CHECK(once["powers"][0]["detectable"].get<double>() ==
        doctest::Approx((12.706 + 1.376) / 2).epsilon(1e-3));
  more += R"(, "repeats": 4)";
  CHECK(forecast()["models"][0]["cost"].get<double>() ==
        doctest::Approx(4 * used["cost"].get<double>()).epsilon(0.01));
  CHECK_FALSE(std::filesystem::exists(dir.path() / "calls"));
  more = R"(, "prices": {"n": {"input": 3, "output": 15}})";
  CHECK_HAS(run("--dry-run").err, "prices");
}

TEST_CASE_FIXTURE(small_study, "a fixed coder writes every program, from the model's plans") {
  dir.write("coder.sh", "case $(cat) in *halve*) echo 98 >k.txt;; *) echo 40 >k.txt;; esac");
  more = R"(, "coder": {"command": ["sh", "{spec_dir}/coder.sh"]})";
  CHECK(value() == -1);
}

TEST_CASE_FIXTURE(small_study, "the paper's files hold names as text, and no earlier design") {
  more = R"(, "width": 0.5)";
  // Two programs that agree leave a variance of 1/4. At n, the width is 2 t sqrt(0.5 / n), which is
  // first below 0.5 at 34.
  CHECK(run().json()["effects"][4]["more_programs"] == 32);
  CHECK_HAS(dir.read("run/paper/terms-t.tex"), "advice & $0");
  CHECK_HAS(dir.read("run/paper/method.tex"), "2 programs from 2 generations of t");
  dir.write("run/paper/mine.tex", "kept");

  const auto run_as = [&, first = dir.read("study.json")](const char* name) {
    dir.write("study.json", std::string(first).replace(first.find(R"("t": {)"), 3, name));
    return test::run_pleach(dir, {"study", "study.json", "--dir", "run"});
  };
  CHECK_HAS(run_as(R"("<b>\\input{x}%")").err, "a name has up to 64 letters");
  REQUIRE(run_as(R"("a_b")").status == 0);
  CHECK_HAS(dir.read("run/paper/method.tex"), R"(generations of a\_b)");
  CHECK_HAS(dir.read("run/paper/terms-a_b.svg"), "advice");
  CHECK_FALSE(std::filesystem::exists(dir.path() / "run/paper/terms-t.svg"));
  CHECK(dir.read("run/paper/mine.tex") == "kept");
}
