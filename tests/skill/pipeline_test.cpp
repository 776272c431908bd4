#include <fmt/format.h>

#include <pleach/skill/audit.hpp>
#include <pleach/skill/pipeline.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"

using namespace pleach;

namespace {

struct counting_stage {
  static constexpr const char* name = "first";
  int* runs;

  [[nodiscard]] stage_evidence run(const stage_input& /*unused*/) const {
    return {.pass = true, .figures = {{"runs", ++*runs}}, .settings = {{"tile", 4}}};
  }
};

/// The second gate passes when the file says "size = 4".
struct small_pipeline {
  test::folder dir;
  int runs = 0;
  std::vector<stage> stages = stages_of(counting_stage{&runs});
  pipeline_options options{.workspace = {{"k", "size = 3\n"}}, .knowledge = dir / "known"};

  small_pipeline() {
    stages[0].reads_workspace = false;
    stages.push_back({"second", [](const stage_input& in) {
                        return stage_evidence{
                            in.files.at("k") == "size = " + in.settings["tile"].text() + "\n",
                            "wrong " + in.files.at("k"),
                            {{"error", 0.5}}};
                      }});
  }

  pipeline_record run(const std::string& name = "run") {
    return run_pipeline(stages, dir / name, options).value();
  }

  std::string audited_by(const std::string& findings, int status) {
    options.workspace["k"] = "size = 4\n";
    stages.resize(2);
    const std::string script = fmt::format(
        R"(grep -q error artefacts.json || echo '{{"format": "pleach-findings", "version": 1, {}}}' >findings.json; exit {})",
        findings, status);
    stages.push_back(audit_stage({.command = {"sh", "-c", script}}));
    return run().stages[2].evidence.value().symptom;
  }
};

}  // namespace

TEST_CASE_FIXTURE(
    small_pipeline,
    "evidence stands until what it rests on changes, and no stage passes a failed one") {
  stages.push_back(
      {"third", [](const stage_input& /*unused*/) { return stage_evidence{.pass = true}; }});
  CHECK(!run().stages[2].evidence);
  dir.write("run/work/k", "size = 4\n");
  CHECK(run().stages[2].evidence.value().symptom == "it passed with no figure as evidence");
  CHECK(runs == 1);
  stages[0].depends_on = "another compiler";
  options.last_stage = 0;
  CHECK(run().next()->name == "second");
  CHECK(runs == 2);
}

TEST_CASE_FIXTURE(small_pipeline,
                  "each remedy is tried once, and one that does not help is undone") {
  options.skills = {{"other", "", {"*timeout*"}, {"in k\nline size*\nbecomes size = 4"}},
                    {"sizes", "", {"wrong size*"}, {"in k\nline size*\nbecomes size = 5"}}};
  CHECK(run().issues[0].tried.size() == 1);
  CHECK(dir.read("run/work/k") == "size = 3\n");
  options.skills[1].remedies.emplace_back("k\n```\nsize = 4\n```\n");
  CHECK(run().issues[0].fixed_by == "the skill sizes");
  CHECK_HAS(dir.read("run/issues.md"), "    +size = 4");
  CHECK_HAS(knowledge_base(dir / "known").recall({})->lessons.at(0), "mended by the skill sizes");
}

TEST_CASE("a skill reads back from its SKILL.md as it was") {
  const test::folder dir;
  const pleach::detail::debug_skill skill{
      "a-1", "Use when: \"x\"\n---", {"*a `b`*"}, {"k\n```\n## Symptoms\n```\n"}};
  pleach::detail::write_skill(dir.path(), skill).value();
  const pleach::detail::debug_skill back = pleach::detail::read_skills(dir.path())->at(0);
  CHECK((back.description == skill.description && back.symptoms == skill.symptoms &&
         back.remedies == skill.remedies));
  CHECK_HAS(test::problem(pleach::detail::write_skill(dir.path(), {"../up"})),
            "lower-case letters");
}

TEST_CASE_FIXTURE(small_pipeline,
                  "an audit needs findings that agree with the claims and with its exit status") {
  CHECK(audited_by(R"("pass": true, "figures": {"error": 0.7})", 0) ==
        "error was claimed as 0.5, and is 0.7");
  CHECK_HAS(audited_by(R"("pass": false)", 0), "contradicts");
  CHECK_HAS(audited_by(R"("pass": true)", 0), "none of the evaluator's figures");
  CHECK_HAS(audited_by("cut", 0), "no findings");
  CHECK(audited_by(R"("pass": true, "figures": {"error": 0.5})", 0) == "");
}
