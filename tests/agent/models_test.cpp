#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <pleach/agent/chat_model.hpp>
#include <pleach/agent/command_model.hpp>
#include <pleach/agent/models/model_advisor.hpp>
#include <pleach/agent/reply_log.hpp>
#include <pleach/critic/critic.hpp>
#include <pleach/exec/processes/server.hpp>
#include <pleach/io/text/json.hpp>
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
        pleach::detail::process_options{.dir = dir.path()});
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

  /// Its path, its headers and its body.
  [[nodiscard]] detail::json request(std::size_t index) const {
    return detail::json::parse(detail::split(dir.read("requests.jsonl"), '\n').at(index));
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
  CHECK(request(0)[1]["Authorization"] == "Bearer sk-not-a-real-key");
  for (const auto status : {reply_status::cut_off, reply_status::refused, reply_status::rejected})
    CHECK(m({})->status == status);
  CHECK_HAS(test::problem(m({})), "insufficient_quota");
  CHECK_HAS(test::problem(m({})), "bad key [secret]");
  CHECK(now < 44);
  CHECK_HAS(test::problem(m({})), "HTTP status 500");
  CHECK(run_process({"env"}).out.find("PLEACH_TEST_KEY") == std::string::npos);
}

TEST_CASE_FIXTURE(chat_server,
                  "Anthropic's API gets its own headers, and a system text that can be cached") {
  const model m = serve(
      R"([[529, {}, {}], [200, {}, {"content": [{"type": "text", "text": "hi"}], "stop_reason": "max_tokens",
      "usage": {"input_tokens": 2, "cache_read_input_tokens": 5}}], [200, {}, {"content": [], "stop_reason": "refusal"}],
      [200, {}, [{"message": {"content": []}}, {"delta": {"type": "thinking_delta", "thinking": "hm"}},
                 {"delta": {"type": "text_delta", "text": "so"}}, {"delta": {"stop_reason": "end_turn"}}]]])",
      chat_api::anthropic);
  const reply first = m({"s", "u"}).value();
  CHECK((first.text == "hi" && first.status == reply_status::cut_off && first.input_tokens == 7));
  CHECK(m({})->status == reply_status::refused);
  CHECK(m({})->text == "so");
  CHECK(request(0)[0] == "/v1/messages");
  CHECK(request(0)[1]["x-api-key"] == "sk-not-a-real-key");
  CHECK(request(0)[2]["system"][0]["cache_control"]["type"] == "ephemeral");
}

TEST_CASE_FIXTURE(chat_server,
                  "a streamed answer is put together, and one that breaks off is asked for again") {
  const model m = serve(R"([[200, {}, [{"choices": [{"delta": {"content": "lost"}}]}]],
      [200, {}, [{"choices": [{"delta": {"content": "lost"}, "finish_reason": "abort"}]}]],
      [200, {}, {"choices": [{"message": {"content": "lost"}, "finish_reason": "server_interrupted"}]}],
      [200, {}, [{"choices": [{"delta": {"content": "wh"}}]}, {"choices": [{"delta": {"content": "ole"}, "finish_reason": "stop"}]},
                 {"choices": [], "usage": {"completion_tokens": 2}}]],
      [200, {}, {"choices": [{"message": {"content": "a a a"}, "finish_reason": "repetition"}]}]])");
  const reply first = m({"s", "u"}).value();
  CHECK((first.text == "whole" && first.output_tokens == 2));
  CHECK(request(0)[2]["stream"] == true);
  CHECK(m({})->status == reply_status::cut_off);
}

TEST_CASE_FIXTURE(chat_server, "a server's word on whether to retry is heeded") {
  const model m = serve(R"([[503, {"x-should-retry": "false"}, {}],
      [429, {}, {"error": {"message": "Check your plan and billing details."}}],
      [403, {"x-should-retry": "true"}, {}], [200, {}, {"choices": [{"message": {"content": "hi"}}]}]])");
  CHECK_HAS(test::problem(m({})), "HTTP status 503");
  CHECK_HAS(test::problem(m({})), "HTTP status 429");
  CHECK(now == 0);
  CHECK(m({})->text == "hi");
}

TEST_CASE_FIXTURE(
    chat_server,
    "a model whose thinking uses its tokens up gets more, and its thinking is no answer") {
  const model m = serve(
      R"([[200, {}, {"choices": [{"message": {"content": "<think>a draft"}, "finish_reason": "length"}]}],
      [200, {}, {"choices": [{"message": {"content": "<think>a draft</think>\nthe answer"}}]}],
      [200, {}, {"choices": [{"message": {"content": "a draft\n</think>\nthe answer"}}]}],
      [200, {}, {"choices": [{"message": {"content": "```\nputs(\"</think>\");\n```"}}]}]])");
  CHECK(m({})->text == "the answer");
  CHECK(m({})->text == "the answer");
  CHECK(m({})->text == "```\nputs(\"</think>\");\n```");
  CHECK(request(0)[2]["max_tokens"] == 4096);
  CHECK(request(2)[2]["max_tokens"] == 32768);
  CHECK(!request(0)[2].contains("temperature"));
}

TEST_CASE_FIXTURE(chat_server,
                  "the token limit has one name, and the other if a server refuses it") {
  const model m = serve(
      R"([[400, {}, {"error": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."}],
      [200, {}, {"choices": [{"message": {"content": "hi"}}]}]])");
  CHECK(m({})->text == "hi");
  CHECK(request(0)[2].contains("max_tokens"));
  CHECK(!request(0)[2].contains("max_completion_tokens"));
  CHECK(!request(1)[2].contains("max_tokens"));
  CHECK(request(1)[2]["max_completion_tokens"] == 4096);
}

TEST_CASE_FIXTURE(chat_server, "a prompt that the server has silently cut is an error") {
  const model m =
      serve(R"([[200, {}, {"system_fingerprint": "fp_ollama", "usage": {"prompt_tokens": 2050},
      "choices": [{"message": {"content": "hi"}}]}]])");
  CHECK(m({"", std::string(8000, 'x')})->text == "hi");
  CHECK_HAS(test::problem(m({"", std::string(9000, 'x')})), "OLLAMA_CONTEXT_LENGTH");
}

TEST_CASE("a command answers by printing or by editing") {
  const source_files files{{"a.c", "old\n"}};
  const auto said = [&](const char* script) {
    return command_model({.command = {"sh", "-c", script}, .patience_s = 0})
        .value()({"s", "u", 0, files});
  };
  CHECK(said("cat")->text == "s\n\nu");
  CHECK(pleach::detail::apply_patch(files, said("echo done; echo new >a.c; touch junk.o")->text)
            ->at("a.c") == "new\n");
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
    return pleach::detail::model_advisor{[=](const prompt& /*unused*/) { return reply{answer}; }}
        .diagnose({"failed", log}, {}, tree{});
  };
  CHECK(advice("Resources: the arena is full", "E1234")->diagnosis.cause == cause::resources);
  CHECK(!advice("machine: try again", "E1234"));
  CHECK(!advice("dependency: x", "hipErrorOutOfMemory"));
  static_assert(!detail::reviews<pleach::detail::model_advisor>);
}
