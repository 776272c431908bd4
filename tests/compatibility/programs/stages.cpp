// A pipeline of gated stages, with a debug skill and an audit.
#include <pleach/skill/audit.hpp>
#include <pleach/skill/pipeline.hpp>
#include <pleach/skill/skill_files.hpp>
#include <string>
#include <vector>

#include "tests/compatibility/support.hpp"

namespace compatibility {
namespace {

struct choose_size {
  static constexpr const char* name = "choose";

  static std::string depends_on() { return "version 1"; }
  static pleach::stage_evidence run(const pleach::stage_input& /*unused*/) {
    return {.pass = true,
            .symptom = "",
            .figures = {{"ms", 2}},
            .notes = {"a note"},
            .warnings = {"a warning"},
            .settings = {{"size", 4}},
            .speedup = pleach::estimate{.value = 2},
            .origin = pleach::origin::modelled};
  }
};
static_assert(pleach::stage_type<choose_size>);

pleach::stage_evidence check_the_size(const pleach::stage_input& in) {
  CHECK(in.claims.at("ms") == 2);
  const std::string wanted = "size = " + in.settings["size"].text() + "\n";
  if (in.files.at("k.txt") != wanted) return {.symptom = "the size is wrong"};
  return {.pass = true, .figures = {{"error", 0.5}}};
}

pleach::debug_skill size_skill() {
  return {.name = "sizes",
          .description = "Use when the size is wrong.",
          .symptoms = {"*size is wrong*"},
          .remedies = {"in k.txt\nline size*\nbecomes size = 4\n"}};
}

TEST_CASE("a failed gate stops a pipeline, a skill mends it, and the audit agrees") {
  const folder dir;
  std::vector<pleach::stage> stages = pleach::stages_of(choose_size{});
  stages.push_back(
      {.name = "check", .run = check_the_size, .depends_on = "", .reads_workspace = true});
  const pleach::audit_options audit{
      .command = {PLEACH_EVALUATOR}, .tolerance = 1e-3, .timeout_s = 60, .host = {}};
  stages.push_back(pleach::audit_stage(audit));
  pleach::pipeline_options options{.workspace = {{"k.txt", "size = 3\n"}},
                                   .skills = {},
                                   .knowledge = dir / "knowledge",
                                   .key = {.workload = "sizes"},
                                   .specialist = {},
                                   .max_remedies = 2,
                                   .model_tries = 1,
                                   .last_stage = 2,
                                   .prompts = {},
                                   .say = [](const std::string& /*line*/) {},
                                   .host = {}};

  const pleach::pipeline_record stopped =
      pleach::run_pipeline(stages, dir / "run", options).value();
  REQUIRE(stopped.next() != nullptr);
  CHECK(stopped.next()->name == "check");

  options.skills = {size_skill()};
  const pleach::pipeline_record mended = pleach::run_pipeline(stages, dir / "run", options).value();
  CHECK_MESSAGE(mended.next() == nullptr, pleach::pipeline_text(mended));
  CHECK(contains(mended.issues.at(0).fixed_by, "sizes"));
  CHECK(!mended.lessons().empty());
  CHECK(pleach::read_pipeline(dir / "run")->stages.size() == 3);
}

TEST_CASE("a skill is a folder with a SKILL.md") {
  const folder dir;
  pleach::write_skill(dir.path(), size_skill()).value();
  CHECK(pleach::read_skills(dir.path())->at(0).matches("the size is wrong"));
  CHECK(pleach::parse_skill(dir.read("sizes/SKILL.md"))->name == "sizes");
}

}  // namespace
}  // namespace compatibility
