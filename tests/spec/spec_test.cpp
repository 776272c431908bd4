#include <pleach/spec/read_spec.hpp>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

/// The error of a small spec after `patch` is merged into it.
std::string spec_problem(const std::string& patch) {
  auto document =
      detail::json::parse(R"({"parameters": {"x": [1, 2]}, "measure": ["bench", "{x}"]})");
  document.merge_patch(detail::json::parse(patch));
  return test::problem(pleach::detail::parse_spec(document.dump(), "."));
}

}  // namespace

TEST_CASE("a spec's parameters take lists, ranges, named values and conditions in any order") {
  const spec s = pleach::detail::parse_spec(R"({
    "parameters": {"k": {"min": 8, "max": 64, "step": 8, "when": "mode == 'tiled'"},
                   "mode": {"values": {"plain": [], "tiled": ["-t"]}, "when": "on"},
                   "on": [true, false], "rate": {"min": 0.5, "max": 2}, "flags": [["-a", "-b"], null]},
    "baseline": {"mode": "tiled", "k": 16},  // comments are allowed
    "measure": ["bench", "{k}", "{rate}"], "metric": {"name": "rate", "goal": "max"}, "max_trials": 7.0})",
                                            ".")
                     .value();
  CHECK(s.json_text(s.baseline) ==
        R"({"k":16,"mode":"tiled","on":true,"rate":0.5,"flags":["-a","-b"]})");
  CHECK(s.space.complete({{"on", false}}).value()["k"].is_none());
  CHECK(s.options.goal == goal::max);
  CHECK(s.options.max_trials == 7);
  CHECK(s.warnings == std::vector<std::string>{"no command or variable uses {flags}"});
}

TEST_CASE("a bad spec is refused with the place and the cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"measure": null})", "'measure' is missing"},
      {R"({"measure": "bench {x}"})", "measure: expected a list of arguments"},
      {R"({"measure": ["bench", "{y}"]})", "measure[1]: {y} is not a parameter"},
      {R"({"measure": ["bench", "{port}"]})", "needs \"slots\""},
      {R"({"slots": [{}, {}], "metric": {"name": "t", "file": "out"}})",
       "metric.file: slots run at the same time"},
      {R"({"max_trails": 5})", "unknown key 'max_trails'"},
      {R"({"max_trials": -1})", "max_trials: expected a whole number from 0 up, not -1"},
      {R"({"max_trials": 2.5})", "max_trials: expected a whole number"},
      {R"({"timeout_s": 0})", "timeout_s: expected a positive number"},
      {R"({"metric": {"name": "t", "goal": "least"}})", "metric.goal: expected one of min, max"},
      {R"({"parameters": {"x": []}})", "parameters: parameter 'x': it has no values"},
      {R"({"parameters": {"x": 4}})", "parameters.x: expected a list of values"},
      {R"({"parameters": {"x": [{}]}})", "parameters.x[0]: expected a string or a number"},
      {R"({"parameters": {"dir": [1]}})", "built-in placeholder"},
      {R"({"parameters": {"x": {"values": [1], "when": "x"}}})",
       "parameters.x.when: the conditions depend on each other"},
      {R"({"constraints": ["x > 0", "z < 2"]})",
       "constraints[1]: constraint 'z < 2': no parameter is named 'z'"},
      {R"({"constraints": ["x > 2"]})", "constraints: no configuration"},
      {R"({"baseline": {"x": 3}})", "baseline: '3' is not a value of 'x'"},
      {R"({"start": [{"x": 1}, {"x": 3}]})", "start[1]: '3' is not a value of 'x'"},
      {R"({"start": [{"y": 1}]})", "start[0]: no parameter is named 'y'"},
      {R"({"start": {"x": 2}})", "start: expected a list"},
      {R"({"measurement": {"cutoff": 0.5}})", "cutoff is 0.5, but must be 0, or above 1"},
      {R"({"protected": ["no-such-file"]})", "protected[0]: 'no-such-file' does not exist"},
      {R"({"slots": [{"port": 70000}]})", "slots[0].port: expected"},
      {R"({"serve": {"command": ["server"]}})", "serve: pleach must know the port"},
      {R"({"serve": {"command": ["server", "{port}"], "ready": "health"}})",
       "serve.ready: expected a path"},
      {R"({"tokens": {"prompts": ["a"]}})", "'serve' is missing"},
      {R"({"accuracy": {"command": ["eval"], "name": "acc"}})", "accuracy: 'tolerance' is missing"},
      {R"({"limits": {"p99": {"max": 5}}})", "'metric', which is missing"},
      {R"({"metric": {"name": "t"}, "limits": {"p99": {}}})", "needs a min or a max"},
      {R"({"groups": {"a": {"parameters": ["x"]}, "b": {"parameters": ["x"]}}})",
       "groups.b.parameters[0]: 'x' is no parameter, or is in"},
      {R"({"parameters": "no-such.json"})", "no-such.json: No such file"},
      {R"({"slurm": {}, "workers": 4})", "'slurm.jobs' replaces"},
      {R"({"measurement": {"alpha": 2}})", "measurement: alpha is 2"}};
  for (const auto& each : cases) CHECK_HAS(spec_problem(each.first), each.second);
  CHECK_HAS(test::problem(pleach::detail::parse_spec("{\n\"a\": 1,}", ".")), "line 2");
  CHECK_HAS(test::problem(pleach::detail::parse_spec(R"({"seed": 1, "seed": 2})", ".")),
            "'seed' appears twice");
  CHECK_HAS(test::problem(pleach::detail::parse_spec(std::string(100000, '['), ".")),
            "nests deeper");
}

TEST_CASE("a placeholder stands for no argument, one or several, and other braces stay") {
  const detail::bindings values{{"none", {}}, {"one", {"a b; $(c)"}}, {"two", {"-x", "-y"}}};
  const auto argv = [&](const detail::command_template& command) {
    return detail::join(detail::expand(command, values), "|");
  };
  CHECK(argv({{"cc"}, {"{none}"}, {"{one}"}, {"{two}"}}) == "cc|a b; $(c)|-x|-y");
  CHECK(argv({{"-D={none}"}, {"--opt", "{none}"}, {"FLAGS={two}"}}) == "FLAGS=-x -y");
  CHECK(argv({{R"({"t": {one}})"}, {"{print $1}"}, {"{{one}}"}, {"${one}"}, {"{}"}}) ==
        R"({"t": a b; $(c)}|{print $1}|{one}|${one}|{})");
}

TEST_CASE("the metric comes from the last line that is a JSON object") {
  const auto read = [](std::string_view out) { return read_sample(out, {.name = "ms"}); };
  CHECK(read("warming up\n{\"ms\": 9}\n{\"ms\": 2.5, \"spread\": NaN}\r\n[1]\n{done}\n")->figure ==
        2.5);
  CHECK(read("{\n  \"ms\": 4\n}\n")->figure == 4);
  CHECK(test::problem(read("{\"ms\": 9}\n{\"other\": 1}")) == "'ms' is missing");
  CHECK_HAS(test::problem(read("2.5\n")), "no JSON object");
  CHECK_HAS(test::problem(read(R"({"ms": "quick"})")), "expected a number");
  CHECK(test::problem(read(R"({"completed": 0, "ms": 0.001})")) == "it completed no request");
}

TEST_CASE("a spec that may not mean what it says is refused") {
  const auto problem = [](const std::string& rest) {
    const std::string parameters = R"({"parameters": {"x": [1, 2], "y": [null, 1]}, )";
    return test::problem(pleach::detail::parse_spec(parameters + rest + "}", "."));
  };
  CHECK_HAS(problem(R"("measure": ["make", "FLAGS=-DX={x} -DY={y}"])"),
            "would be removed, and {x} with it");
  const std::string metric = R"("measure": ["b", "{x}", "{y}"], "metric": {"name": "tokens_per_s")";
  CHECK_HAS(problem(metric + "}"), "'tokens_per_s' is named like a rate");
  CHECK(pleach::detail::parse_spec(
      R"({"parameters": {"x": [1], "y": [1]}, )" + metric + R"(, "goal": "min"}})", "."));
}
