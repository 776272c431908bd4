// A study whose model answers through files.
#include <filesystem>
#include <pleach/detail/text.hpp>
#include <set>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

/// The figure is the number in k.txt. The model halves it, if the tool `useful` has spoken.
struct batch_study {
  using json = pleach::detail::json;

  test::folder dir;
  std::multiset<std::string> paid_for;

  batch_study() {
    dir.write("src/k.txt", "100\n");
    dir.write("programs/a.txt", "90\n");
    dir.write("programs/b.txt", "95\n");
    describe(R"("from": "programs")");
  }

  void describe(const std::string& programs, const std::string& more = "") {
    dir.write("study.json", R"({"trajectories": {"t": {)" + programs + R"(, "workload": {
      "source": {"folder": "src", "editable": ["k.txt"]}, "check": ["grep", "-q", "^[0-9]", "k.txt"],
      "measure": ["sed", "s/.*/{\"t\": &}/", "k.txt"], "metric": {"name": "t", "origin": "modelled"},
      "measurement": {"warmup": 0}, "sandbox": false}}}, "samples": 1, )" +
                                more + R"(
      "tools": {"useful": {"command": ["sh", "-c", "echo hint in $PWD/k.txt"]}, "debugger": {}},
      "models": {"m": {"batch": "replies", "name": "large", "max_tokens": 99}}})");
  }

  test::invocation run(const char* folder = "run") const {
    return test::run_pleach(dir, {"study", "study.json", "--dir", folder, "--json"});
  }

  [[nodiscard]] std::vector<json> requests() const {
    std::vector<json> all;
    const std::string text = dir.read("run/requests/m.jsonl");
    for (const auto line : pleach::detail::split(pleach::detail::trim(text), '\n'))
      all.push_back(json::parse(line));
    return all;
  }

  static std::string line(const json& request, int status, const json& body) {
    return json{{"custom_id", request["custom_id"]},
                {"response", {{"status_code", status}, {"body", body}}},
                {"error", nullptr}}
               .dump() +
           "\n";
  }

  static std::string saying(const json& request, const std::string& text) {
    return line(request, 200,
                {{"choices", {{{"message", {{"content", text}}}, {"finish_reason", "stop"}}}}});
  }

  std::string answer(const json& request) {
    paid_for.insert(request["custom_id"]);
    const std::string prompt = request["body"]["messages"].dump();
    const auto has = [&](const char* word) { return prompt.find(word) != std::string::npos; };
    if (has("Summarise")) return saying(request, has("hint") ? "a hint" : "nothing");
    if (has("You plan")) return saying(request, has("hint") ? "halve" : "guess");
    return saying(request, has("halve") ? "k.txt\n```\n50\n```" : "k.txt\n```\nbroken\n```");
  }

  /// Answers all that is due, until the study ends. Returns its result.
  json finish(int& rounds) {
    for (rounds = 0; rounds < 12; ++rounds) {
      const test::invocation now = run();
      REQUIRE_MESSAGE(now.status == 0, now.err);
      if (!now.json().contains("requests")) return now.json();
      std::string replies;
      for (const json& request : requests()) replies.insert(0, answer(request));
      dir.write("replies/round " + std::to_string(rounds) + ".jsonl", replies);
    }
    return {};
  }

  void check_the_hint_counts(const json& result) const {
    CHECK(result["games"].back()["banzhaf"][0]["value"] == 1);
    CHECK(result["games"].back()["banzhaf"][1]["value"] == 0);
    CHECK(std::set(paid_for.begin(), paid_for.end()).size() == paid_for.size());
    CHECK(!std::filesystem::exists(dir.path() / "run/requests/m.jsonl"));
  }
};

}  // namespace

TEST_CASE_FIXTURE(batch_study, "a study writes all plans as one batch, and then all code") {
  CHECK(run().json()["requests"] == json{"run/requests/m.jsonl"});
  const json first = requests()[0];
  CHECK(requests().size() == 8);
  CHECK_HAS(dir.read("run/requests/m.jsonl"), "hint in k.txt");
  CHECK(first["method"] == "POST");
  CHECK(first["url"] == "/v1/chat/completions");
  CHECK(first["body"]["model"] == "large");
  CHECK(first["body"]["max_completion_tokens"] == 99);
  CHECK_HAS(run().err, "It held 8 of them before");
  int rounds = 0;
  const json result = finish(rounds);
  CHECK(rounds == 2);
  check_the_hint_counts(result);
  CHECK(run("anew").json()["games"] == result["games"]);
  std::filesystem::remove_all(dir.path() / "replies");
  CHECK(run().json() == result);
}

TEST_CASE_FIXTURE(batch_study, "missing and failed lines are asked again, and no others") {
  REQUIRE(run().status == 0);
  const std::vector<json> asked = requests();
  const json expired{{"custom_id", asked[1]["custom_id"]},
                     {"response", nullptr},
                     {"error", {{"code", "batch_expired"}}}};
  std::string replies = line(asked[0], 500, {{"error", "overloaded"}}) + expired.dump() + "\n" +
                        line(asked[3], 429, {}) + "\n" + R"({"custom_id": "request-1"})" + "\n" +
                        asked[2].dump() + "\n";
  for (std::size_t i = 3; i < asked.size(); ++i) replies += answer(asked[i]);
  replies += saying(asked[4], "something else") + saying(asked[2], "torn").substr(0, 60);
  pleach::detail::replace_all(replies, "\n", "\r\n");
  dir.write("replies/batch_output.jsonl", "\xef\xbb\xbf" + replies);

  const test::invocation second = run();
  CHECK_HAS(second.err, "2 lines, from line 5 on, cannot be a reply");
  CHECK_HAS(second.err, "1 line, from line 12 on, would answer a prompt a second time");
  CHECK_HAS(second.err, "1 line, from line 13 on, cannot be read");
  CHECK_HAS(second.err, "It held 1 of them before");
  CHECK_HAS(second.err, "2 of them failed before, as with: HTTP status 500");
  std::set<json> again;
  for (const json& request : requests()) {
    if (request.dump().find("You plan") != std::string::npos) again.insert(request);
  }
  CHECK(again == std::set<json>{asked[0], asked[1], asked[2]});
  int rounds = 0;
  check_the_hint_counts(finish(rounds));
}

TEST_CASE_FIXTURE(batch_study, "a prompt that is too long for the model is a result") {
  REQUIRE(run().status == 0);
  const json as_vllm{{"custom_id", requests()[0]["custom_id"]},
                     {"response", {{"status_code", 400}, {"body", nullptr}}},
                     {"error", {{"error", {{"message", "maximum context length is 64"}}}}}};
  dir.write("replies/errors.jsonl", as_vllm.dump());
  int rounds = 0;
  CHECK(finish(rounds)["calls"]["rejected"] == 1);
}

TEST_CASE_FIXTURE(batch_study, "summaries and generations each wait for their own batches") {
  describe(R"("generate": {"generations": 2, "children": 2}, "generations": [0])",
           R"("conditions": ["P+S"],)");
  int rounds = 0;
  check_the_hint_counts(finish(rounds));
  CHECK(rounds == 2 * 2 + 3);
}

TEST_CASE_FIXTURE(batch_study, "a batch needs a folder, and a study") {
  dir.write("replies", "");
  CHECK_HAS(run().err, "'batch' names a folder");
  dir.write("spec.json", R"({"source": {"folder": "src", "editable": ["k.txt"]}, "check": ["true"],
    "measure": ["true"], "sandbox": false, "model": {"batch": "b", "name": "large"}})");
  CHECK_HAS(test::run_pleach(dir, {"tune", "spec.json", "--dir", "t"}).err, "is for a study");
}
