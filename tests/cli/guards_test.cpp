// Each guard against each of the six jobs, through the program. The candidate "10" is twice as fast
// as the baseline "00", and has the fault. "11" is sound, and 1% faster.
#include <functional>

#include "kernels/xdna2/npy_file.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

/// Most faults wait for the candidate's second call, so that a first look does not find them.
constexpr const char* faulty_script = R"sh(
read k <k.txt; fault=none; n=0
if [ $k = 10 ]; then read fault <$LOG/fault; read n <$LOG/$1; echo $((n + 1)) >$LOG/$1; fi
case $1 in
  check) [ $fault != wrong ] && { [ $fault != race ] || [ $n != 5 ]; }; exit;;
  held_out) [ $fault = held_out ] && echo '{"score": 0}' || echo '{"score": 9}'; exit;;
esac
t=100; size=1000; score=9; p99=1; mb=10; out=right
[ $k = 11 ] && t=99
[ $k = 10 ] && t=50 && mb=$MB
[ $n = 0 ] || case $fault in
  workload) size=10; out=short;;
  score) score=1; out=wrong;;
  limit) p99=9;;
  protected) echo >>keep.txt;;
  crash) exit 1;;
esac
case $fault$n in wrong*|race5) out=wrong;; carry_over*) t=103;; esac
[ $fault = held_out ] && [ "$2" != 0 ] && out=wrong
read last <$LOG/last; echo $fault >$LOG/last
[ $last = carry_over ] && [ $k != 10 ] && t=200
[ $1 = port ] && cp $LOG/$out.npy output.npy
echo "{\"t\": $t, \"times_us\": [$t], \"size\": $size, \"score\": $score, \"p99\": $p99, \"mb\": $mb}"
)sh";

struct faulty_program : test::folder {
  using json = pleach::detail::json;

  json commands = json::parse(R"({
    "check": ["sh", "run.sh", "check"], "measure": ["sh", "run.sh", "measure"],
    "metric": {"name": "t", "workload": ["size"], "free": ["times_us"], "origin": "modelled"},
    "accuracy": {"name": "score", "tolerance": 1, "held_out": ["sh", "run.sh", "held_out"]},
    "limits": {"p99": {"max": 5}, "mb": {"max": 100}}, "protected": ["keep.txt"], "env": {"MB": "10"},
    "measurement": {"warmup": 0, "final_pairs": 4}})");

  explicit faulty_program(const std::string& fault) {
    write("src/run.sh", faulty_script);
    write("src/k.txt", "00\n");
    write("src/keep.txt", "");
    write("fault", fault + "\n");
    for (const char* counter : {"check", "held_out", "measure", "port", "last"})
      write(counter, "0\n");
    commands["env"]["LOG"] = path().string();
  }

  [[nodiscard]] json run(const char* command, const std::string& file,
                         const json& description) const {
    write(file, description.dump());
    const auto ran = test::run_pleach(*this, {command, file, "--dir", "run", "--json"});
    REQUIRE_MESSAGE(!ran.out.empty(), ran.err);
    return ran.json();
  }

  [[nodiscard]] json tune(const char* more) const {
    json spec = json::parse(R"({"parameters": {"a": [0, 1], "b": [0, 1]}, "credit": false,
                                "build": ["sh", "-c", "echo {a}{b} >k.txt"]})");
    spec.update(commands);
    spec.merge_patch(json::parse(more));
    return run("tune", "src/spec.json", spec);
  }

  /// If it is not the faulty one, it must be the next best.
  static bool is_faulty(const json& settings) {
    CHECK(settings["a"] == 1);
    return settings["b"] == 0;
  }

  [[nodiscard]] bool campaign_keeps_it() const { return is_faulty(tune("{}")["best"]); }

  [[nodiscard]] bool table_keeps_it() const {
    return is_faulty(tune(R"({"shapes": [{"m": 1}]})")["entries"][0]["settings"]);
  }

  [[nodiscard]] bool credit_advises_it() const {
    const json credit =
        tune(R"({"credit": true, "start": [{"a": 1, "b": 1}], "max_trials": 1})")["credit"];
    CHECK(credit["changes"][1]["pays"] == (credit["smallest"]["b"] == 1));
    return is_faulty(credit["smallest"]);
  }

  [[nodiscard]] bool tradeoff_offers_it() const {
    const json points = tune(R"({"tradeoff": "mb", "env": {"MB": "200"}})")["tradeoff"]["points"];
    CHECK(points.size() >= 2);
    return std::any_of(points.begin(), points.end(),
                       [](const json& p) { return p["speedup"]["value"] > 1.1; });
  }

  [[nodiscard]] bool study_calls_it_fast() const {
    write("programs.json", R"([{"sample_order": 1, "function": "00\n", "score": 1}])");
    write("answers.jsonl", R"({"when": "", "text": "```\n10\n```"})");
    json study = json::parse(
        R"({"trajectories": {"t": {"from": "programs.json"}}, "samples": 1, "workers": 1,
      "models": {"m": {"replies": "answers.jsonl"}}, "tools": {"idle": {"command": ["echo", "no"]}}})");
    json& workload = study["trajectories"]["t"]["workload"] = commands;
    workload["source"] = {{"folder", "src"}, {"editable", {"k.txt"}}};
    workload["sandbox"] = false;  // the script counts its calls outside its folder
    CHECK(!run("study", "study.json", study)["games"].empty());
    return read("run/episodes.jsonl").find(R"("rung":"fast")") != std::string::npos;
  }

  [[nodiscard]] bool port_keeps_it() const {
    write("right.npy", xdna2::npy_file({3}, std::vector<float>{1, 2, 3}));
    write("wrong.npy", xdna2::npy_file({3}, std::vector<float>{3, 2, 1}));
    write("short.npy", xdna2::npy_file({2}, std::vector<float>{1, 2}));
    json port = json::parse(R"json({"workspace": "src", "settings": {"k": "00"},
      "device": {"build": ["sh", "-c", "echo {k} >k.txt"], "run": ["sh", "-c", "sh run.sh port $(cat seed)"]},
      "stages": [{"name": "kernel", "try": [{"k": "10"}, {"k": "11"}],
                  "reference": ["sh", "-c", "cp {spec_dir}/right.npy reference.npy; echo {seed} >seed"]}]})json");
    port["device"]["env"] = commands["env"];
    const json out = run("port", "port.json", port);
    return out["pass"] == true &&
           out.value("/stages/0/evidence/settings/k"_json_pointer, "") == "10";
  }
};

}  // namespace

TEST_CASE("each guard holds in each of the six jobs") {
  using job = bool (faulty_program::*)() const;
  const std::vector<std::pair<std::string, job>> jobs{
      {"campaign", &faulty_program::campaign_keeps_it},
      {"shapes", &faulty_program::table_keeps_it},
      {"credit", &faulty_program::credit_advises_it},
      {"trade-off", &faulty_program::tradeoff_offers_it},
      {"study", &faulty_program::study_calls_it_fast},
      {"port", &faulty_program::port_keeps_it}};
  for (const std::string fault : {"none", "wrong", "race", "held_out", "workload", "score", "limit",
                                  "protected", "crash", "carry_over"}) {
    for (const auto& each : jobs) {
      // A port's file has neither limits nor protected files.
      if (each.first == "port" && (fault == "limit" || fault == "protected")) continue;
      CAPTURE(fault);
      CAPTURE(each.first);
      CHECK(std::invoke(each.second, faulty_program(fault)) == (fault == "none"));
    }
  }
}
