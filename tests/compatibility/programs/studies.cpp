// A study's options and result, and the trajectories that it freezes.
#include <cstddef>
#include <pleach/study/generate.hpp>
#include <pleach/study/read_trajectory.hpp>
#include <pleach/study/study_files.hpp>
#include <pleach/study/study_run.hpp>
#include <string>
#include <vector>

#include "tests/compatibility/support.hpp"

namespace compatibility {
namespace {

/// It writes the fast program only if the word "pool" reaches it.
pleach::reply pool_agent(const pleach::prompt& p) {
  const bool heard = contains(p.user, "pool");
  if (p.role != pleach::prompt_role::coder) return {heard ? "Use a pool." : "Tidy."};
  return {heard ? "```\nfast\n```" : "```\ntidied\n```"};
}

pleach::workload pool_workload() {
  const auto evaluate = [](const pleach::source_files& program,
                           const pleach::source_files& /*reference*/) {
    const double speedup = program.at("k.c") == "fast\n" ? 2 : 1;
    return pleach::evaluation{
        .rung = pleach::rung::pass, .speedup = speedup, .origin = pleach::origin::modelled};
  };
  const auto hint = [](const pleach::source_files& /*unused*/) { return std::string("A pool?"); };
  const auto nothing = [](const pleach::source_files& /*unused*/) { return std::string("Clean."); };
  return {.task = "Make it quick.",
          .baseline = {{"k.c", "slow\n"}},
          .evaluate = evaluate,
          .tools = {{"useful", hint}, {"idle", nothing}}};
}

pleach::study_result study_with_every_option() {
  pleach::checkpoint frozen{.name = "by-hand", .workload = pool_workload(), .programs = {}};
  for (const std::string id : {"a", "b", "c"}) {
    frozen.programs.push_back(pleach::program{
        .id = id, .generation = 0, .score = 1, .files = {{"k.c", id + "\n"}}, .parent = ""});
  }
  const pleach::study_options options{
      .samples = 1,
      .repeats = 2,
      .fast = 1.5,
      .against_parent = true,
      .exclusive = false,
      .forms = {{"useful", pleach::feedback_form::raw}},
      .max_coalitions = 16,
      .conditions = {pleach::study_condition::np_f, pleach::study_condition::dp},
      .transfers = {{"one", "other"}},
      .summariser = "other",
      .workers = 2,
      .seed = 1,
      .prompts = {},
      .progress = [](std::size_t /*done*/, std::size_t /*all*/) {}};
  CHECK(options.form_of("useful") == pleach::feedback_form::raw);
  const std::vector<pleach::named_model> models{{.name = "one", .model = pool_agent},
                                                {.name = "other", .model = pool_agent}};
  return pleach::run_study({frozen}, models, options).value();
}

TEST_CASE("a study finds the tool that matters") {
  const pleach::study_result found = study_with_every_option();
  CHECK(found.worth("useful").value().value == doctest::Approx(1));
  CHECK(found.worth("useful", pleach::rung::pass).value().value == doctest::Approx(0));
  CHECK(found.worth("idle").value().value == doctest::Approx(0));
  CHECK(found.models.size() == 2);
  CHECK(found.checkpoints.at(0).name == "by-hand");
  CHECK(found.fast == 1.5);
  CHECK(found.origin == pleach::origin::modelled);
  CHECK(found.calls.at(pleach::reply_status::complete) > 0);
  CHECK(found.policy.programs.size() == 3);

  for (const pleach::study_game& game : found.games) {
    CHECK(game.trajectory == "by-hand");
    CHECK(!game.model.empty());
    CHECK(game.metric != pleach::rung::fail);
    CHECK(game.generation.value_or(0) == 0);
    CHECK(game.observed.players == game.terms.players);
  }
  for (const pleach::study_share& s : found.shares) {
    const bool blind = s.condition == pleach::study_condition::dp;
    if (blind && s.metric == pleach::rung::fast) CHECK_MESSAGE(s.share.value == 0, s.model);
    CHECK(s.trajectory == "by-hand");
  }
  for (const pleach::study_difference& d : found.differences) {
    if (d.metric == pleach::rung::pass) CHECK(d.difference.value == doctest::Approx(0));
    CHECK(d.a.trajectory == d.b.trajectory);
    CHECK(d.a.model + d.a.of != d.b.model + d.b.of);
  }
  for (const pleach::episode& e : found.episodes.at(0)) {
    const pleach::code_sample& sample = e.samples.at(0);
    CHECK(e.program < 3);
    CHECK(e.repeat < 2);
    CHECK(e.treatment.tools <= pleach::everyone(2));
    CHECK(e.plan.status == sample.status);
    CHECK(sample.problem.empty());
    CHECK(sample.files.contains("k.c"));
    CHECK(e.rung >= sample.evaluation.rung);
  }
}

TEST_CASE("a trajectory is generated, and its programs are frozen") {
  const pleach::generator_options options{
      .generations = 1, .children = 2, .population = 2, .workers = 1, .seed = 1, .prompts = {}};
  const pleach::trajectory grown =
      pleach::generate_trajectory(pool_workload(), pool_agent, options).value();
  CHECK(grown.best()->files.at("k.c") == "fast\n");
  CHECK(grown.generations().contains(1));
  CHECK(pleach::freeze_programs(grown, 1, {1}, 7).size() == 1);
}

TEST_CASE("a trajectory and a study are read from files") {
  const folder dir;
  dir.restore("v1");
  const pleach::trajectory read = pleach::read_trajectory(dir / "programs.json", 2).value();
  CHECK(!read.format.empty());
  CHECK(read.programs.size() == 3);
  CHECK(read.best()->id == "1");

  const pleach::study_spec spec = pleach::read_study(dir / "study.json").value();
  CHECK(spec.options.samples == 1);
  CHECK(!spec.max_tokens);
  CHECK(pleach::max_model_calls(spec).value() > 0);
  CHECK(pleach::study_run::open(spec, dir / "run", pleach::host{})->run()->players.size() == 2);
}

}  // namespace
}  // namespace compatibility
