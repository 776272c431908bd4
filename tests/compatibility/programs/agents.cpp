// Models, patches, and the specialists that a model plays.
#include <optional>
#include <pleach/agent/chat_model.hpp>
#include <pleach/agent/command_model.hpp>
#include <pleach/agent/diff.hpp>
#include <pleach/agent/feedback.hpp>
#include <pleach/agent/model_advisor.hpp>
#include <pleach/agent/model_specialists.hpp>
#include <pleach/agent/patch.hpp>
#include <pleach/agent/prompts.hpp>
#include <pleach/agent/reply_log.hpp>
#include <pleach/agent/source_tree.hpp>
#include <pleach/search/campaign.hpp>
#include <string>

#include "tests/compatibility/support.hpp"

namespace compatibility {
namespace {

pleach::model always_says(const std::string& text) {
  return [text](const pleach::prompt& /*unused*/) {
    return pleach::reply{.text = text,
                         .status = pleach::reply_status::complete,
                         .input_tokens = 3,
                         .output_tokens = 2};
  };
}

TEST_CASE("a patch applies in each of its forms") {
  const pleach::source_files before{{"k.txt", "100\n"}};
  const pleach::source_files after{{"k.txt", "50\n"}};
  const pleach::path_filter nothing_new = [](const std::string& /*path*/) { return false; };
  CHECK(pleach::apply_patch(before, pleach::unified_diff(before, after)).value() == after);
  CHECK(pleach::apply_patch(before, "k.txt\n```\n50\n```\n", nothing_new).value() == after);
  const std::string blocks = "k.txt\n<<<<<<< SEARCH\n100\n=======\n50\n>>>>>>> REPLACE\n";
  CHECK(pleach::apply_patch(before, blocks).value() == after);
  CHECK(!pleach::apply_patch(after, blocks));

  const pleach::action change = pleach::source_tree::change("kernel", "halve it", before, after);
  CHECK(pleach::source_tree::diff_of(change) != nullptr);
  CHECK(pleach::source_tree(before).files_of(pleach::state{}.with(change)).value() == after);
}

TEST_CASE("a model's patch is kept") {
  const folder dir;
  dir.write("k.txt", "100\n");
  const pleach::source_tree sources =
      pleach::source_tree::read(dir.path(), {"*.txt"}, {"other.txt"}).value();
  CHECK(sources.original().size() == 1);
  const auto time_of = [&](const pleach::state& s) {
    return std::stod(sources.files_of(s)->at("k.txt"));
  };
  const pleach::agent_options options{
      .domains = {pleach::domain{.name = "kernel", .mandate = "Kernels.", .bottlenecks = {}}},
      .task = "Make it fast.",
      .hardware = "none",
      .lessons = {"Halve things."},
      .at_once = 1,
      .rounds = 1,
      .repairs = 0,
      .screen = [](const pleach::state& /*unused*/) { return pleach::job_result{}; },
      .guide = [](const pleach::state& /*unused*/,
                  const pleach::source_files& /*files*/) { return std::string("A hint."); },
      .say = [](const std::string& /*line*/) {},
      .prompts = {.specialist = "{mandate}",
                  .planner = "Plan.",
                  .coder = "Code.",
                  .summariser = "Shorten.",
                  .dummy_plan = "Changes",
                  .patch_form = "A whole file.",
                  .repairer = "Mend.",
                  .advisor = "{classes}"}};
  const pleach::model coder = always_says("Halve it.\n\nk.txt\n```\n50\n```\n");
  const pleach::model_advisor advisor{.model = always_says("dependency: none"), .prompts = {}};
  pleach::campaign search{pleach::model_specialists(sources, coder, options),
                          {},
                          pleach::critic{advisor, pleach::default_critic{}}};
  const pleach::summary found = search.run(time_of).value();
  CHECK(time_of(found.best.value()) == 50);
  CHECK(pleach::built_in_domains().size() >= 5);
}

TEST_CASE("a reply is paid for once, and can be played back") {
  const folder dir;
  const pleach::prompt question{.system = "Be brief.",
                                .user = "Why?",
                                .seed = 1,
                                .files = {},
                                .role = pleach::prompt_role::planner};
  const pleach::reply_log log = pleach::reply_log::open(dir / "replies.jsonl", 1000).value();
  CHECK(log.wrap("a model", always_says("first"))(question)->text == "first");
  CHECK(log.wrap("a model", always_says("second"))(question)->text == "first");
  CHECK(log.tokens() == 5);

  const pleach::model recorded = pleach::recorded_model(dir / "replies.jsonl").value();
  CHECK(recorded(question)->text == "first");
  CHECK(recorded({.user = "How?"})->status == pleach::reply_status::rejected);
}

TEST_CASE("a command is a model") {
  const pleach::command_model_options options{
      .command = {"cat"}, .key_variable = "", .timeout_s = 60, .patience_s = 1, .host = {}};
  const pleach::model echo = pleach::command_model(options).value();
  CHECK(contains(echo({.user = "Why?"})->text, "Why?"));
}

TEST_CASE("a chat model takes every option") {
  // It is never called, so nothing connects.
  const pleach::chat_model_options options{.api = pleach::chat_api::anthropic,
                                           .url = "http://127.0.0.1:8080/v1",
                                           .name = "a model",
                                           .key_variable = "",
                                           .max_tokens = 64,
                                           .temperature = 0.5,
                                           .extra = "{}",
                                           .timeout_s = 5,
                                           .patience_s = 1,
                                           .host = {}};
  CHECK(static_cast<bool>(pleach::chat_model(options)));
}

TEST_CASE("feedback follows what it was worth") {
  const pleach::source_files files{{"k.c", "int f(int x) { return x + 1; }\n"}};
  const pleach::measured_program measured{.files = files, .worth = {{"useful", 0.5}, {"idle", 0}}};
  const pleach::feedback_policy policy{
      .programs = {measured}, .min_similarity = 0.4, .min_worth = 0.1};
  CHECK(!policy.wants("idle", files));
  const pleach::feedback_tool useful{
      .name = "useful",
      .report = [](const pleach::source_files& /*unused*/) { return std::string("a hint"); },
      .keep = {"hint"}};
  CHECK(contains(pleach::guidance(files, {useful}, policy).value(), "a hint"));
  CHECK(contains(pleach::guidance(files, {useful}, policy, always_says("a plan"), {}).value(),
                 "a plan"));
}

}  // namespace
}  // namespace compatibility
