#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <pleach/agent/chat_model.hpp>
#include <pleach/agent/command_model.hpp>
#include <pleach/agent/model_advisor.hpp>
#include <pleach/agent/reply_log.hpp>
#include <pleach/critic/critic.hpp>
#include <pleach/exec/detail/server.hpp>
#include <pleach/io/detail/json.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/processes.hpp"

using namespace pleach;

namespace {

struct chat_server {
  test::folder dir;
  std::uint16_t port = detail::free_port().value();
  std::optional<detail::server> running;
  double now = 0;

  model serve(const std::string& script, chat_api api = chat_api::openai) {
    dir.write("script.json", script);
    running.emplace(
        std::vector<std::string>{"python3", PLEACH_SOURCE_DIR "/tests/support/chat_stand_in.py",
                                 std::to_string(port)},
        process_options{.dir = dir.path()});
    REQUIRE(test::eventually([&] { return detail::accepts_connections(port); }));
    ::setenv("PLEACH_TEST_KEY", "sk-not-a-real-key", 1);
    return chat_model({.api = api,
                       .url = fmt::format("http://127.0.0.1:{}/v1/", port),
                       .name = "m",
                       .key_variable = "PLEACH_TEST_KEY",
                       .patience_s = 100,
                       .host = {[this] { return now; }, [this](double s) { now += s; }}})
        .value();
  }

  [[nodiscard]] detail::json first_request() const {
    return detail::json::parse(detail::split(dir.read("requests.jsonl"), '\n')[0]);
  }
};

}  // namespace

TEST_CASE_FIXTURE(chat_server, "an outage is waited out, for as long as the server asks") {
  const model m = serve(R"([[0, {}, {}], [503, {}, {}], [429, {"Retry-After": 40}, {}],
      [200, {}, {"choices": [{"message": {"content": "hi"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 3, "completion_tokens": 1}}],
      [200, {}, {"choices": [{"message": {"content": "h"}, "finish_reason": "length"}]}],
      [200, {}, {"choices": [{"message": {"content": null, "refusal": "no"}}]}],
      [400, {}, {"error": {"code": "context_length_exceeded"}}], [429, {}, {"error": {"code": "insufficient_quota"}}],
      [401, {}, {"error": "bad key sk-not-a-real-key"}], [500, {}, {}]])");
  const reply first = m({"s", "u"}).value();
  CHECK(first.text == "hi");
  CHECK(first.input_tokens == 3);
  CHECK(now == doctest::Approx(43).epsilon(0.03));
  CHECK(first_request()[1]["Authorization"] == "Bearer sk-not-a-real-key");
  for (const auto status : {reply_status::cut_off, reply_status::refused, reply_status::rejected})
    CHECK(m({})->status == status);
  CHECK_HAS(test::problem(m({})), "insufficient_quota");
  CHECK_HAS(test::problem(m({})), "bad key [key]");
  CHECK(now < 44);
  CHECK_HAS(test::problem(m({})), "HTTP status 500");
  CHECK(run_process({"env"}).out.find("PLEACH_TEST_KEY") == std::string::npos);
}

TEST_CASE_FIXTURE(chat_server,
                  "Anthropic's API gets its own headers, and a system text that can be cached") {
  const model m = serve(
      R"([[529, {}, {}], [200, {}, {"content": [{"type": "thinking"}, {"type": "text", "text": "hi"}], "stop_reason": "max_tokens",
      "usage": {"input_tokens": 2, "cache_read_input_tokens": 5}}], [200, {}, {"content": [], "stop_reason": "refusal"}]])",
      chat_api::anthropic);
  const reply first = m({"s", "u"}).value();
  CHECK((first.text == "hi" && first.status == reply_status::cut_off && first.input_tokens == 7));
  CHECK(m({})->status == reply_status::refused);
  CHECK(first_request()[0] == "/v1/messages");
  CHECK(first_request()[1]["x-api-key"] == "sk-not-a-real-key");
  CHECK(first_request()[2]["system"][0]["cache_control"]["type"] == "ephemeral");
}

TEST_CASE("a command answers by printing or by editing") {
  const source_files files{{"a.c", "old\n"}};
  const auto said = [&](const char* script) {
    return command_model({.command = {"sh", "-c", script}, .patience_s = 0})
        .value()({"s", "u", 0, files});
  };
  CHECK(said("cat")->text == "s\n\nu");
  CHECK(apply_patch(files, said("echo done; echo new >a.c; touch junk.o")->text)->at("a.c") ==
        "new\n");
  CHECK_HAS(test::problem(said("echo offline >&2; exit 1")), "offline");
}

TEST_CASE("a log pays for each prompt once, keeps a budget across runs, and replays") {
  const test::folder dir;
  int calls = 0;
  const model inner = [&](const prompt& p) {
    ++calls;
    return reply{p.user + "!", reply_status::complete, 6, 4};
  };
  for (int run = 0; run < 2; ++run) {
    const model m = reply_log::open(dir / "log", 15)->wrap("m", inner);
    CHECK(m({"", "a"})->text == "a!");
    CHECK(m({"", "b"})->text == "b!");
    CHECK(m({"", "c"})->status == reply_status::over_budget);
  }
  CHECK(calls == 2);
  CHECK(recorded_model(dir / "log").value()({"", "b"})->text == "b!");
  CHECK(recorded_model(dir / "log").value()({"", "c"})->status == reply_status::rejected);
}

TEST_CASE("a model may explain what no rule does, but cannot blame the machine") {
  const auto advice = [](const char* answer, const char* log) {
    return model_advisor{[=](const prompt& /*unused*/) { return reply{answer}; }}.diagnose(
        {"failed", log}, {}, tree{});
  };
  CHECK(advice("Resources: the arena is full", "E1234")->diagnosis.cause == cause::resources);
  CHECK(!advice("machine: try again", "E1234"));
  CHECK(!advice("dependency: x", "hipErrorOutOfMemory"));
  static_assert(!detail::reviews<model_advisor>);
}
