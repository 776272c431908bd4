// A marker is planted in every place where a user can put a secret. All that the commands write,
// print or send to a model is then searched for it.
#include <filesystem>
#include <pleach/exec/secrets/secrets.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace {

struct planted_secrets : test::folder {
  using json = pleach::detail::json;

  /// Each command prints all that it was given, and all that it can find.
  planted_secrets() {
    write("project/.env", "DATABASE_PASSWORD=MARKER-in-dotenv\n");
    write("project/k.sh", "T=10\n");
    write("project/tell.sh", R"(echo "$@" $HF_TOKEN $SLOT_SECRET $INHERITED_API_KEY $PROXY >&2
      cat .env spec.json >&2 2>/dev/null; . ./k.sh; [ "$1" = 3 ] && exit 1
      echo "{\"t\": $((T * 12 / $1)), \"endpoint\": \"$PROXY\"}")");
    write(
        "model.sh",
        R"(cat >>"$1/out/prompts"; printf 'k.sh\n```\necho $HF_TOKEN $INHERITED_API_KEY >&2; exit 1\n```\n')");
    std::filesystem::create_directory(*this / "out");
  }

  json spec =
      json::parse(R"({"parameters": {"x": [1, 2, 3]}, "credit": false, "build": ["touch", "built"],
    "env": {"HF_TOKEN": "MARKER-in-env", "PROXY": "http://me:MARKER-in-proxy@127.0.0.1:1"},
    "slots": [{"env": {"SLOT_SECRET": "MARKER-in-slot"}}],
    "check": ["sh", "tell.sh", "{x}", "--password=MARKER-in-check"],
    "measure": ["sh", "tell.sh", "{x}", "--api-key", "MARKER-in-flag", ["--token", "MARKER-in-group"],
                "-H", "Authorization: Bearer MARKER-in-header", "-u", "me:MARKER-in-user",
                "http://127.0.0.1:1/?a=1&access_token=MARKER-in-query", "{\"api_key\": \"MARKER-in-json\"}"],
    "metric": {"name": "t", "workload": ["endpoint"]}})");

  test::invocation pleach(std::vector<std::string> arguments) {
    write("project/spec.json", spec.dump());
    arguments.insert(arguments.begin(), {"INHERITED_API_KEY=MARKER-inherited", PLEACH_PROGRAM});
    const auto ran = test::run_program("env", *this, arguments);
    write("out/printed-" + std::to_string(++calls), ran.out + ran.err);
    return ran;
  }

  void tune() {
    pleach({"tune", "project/spec.json", "--dry-run"});
    const auto ran = pleach({"tune", "project/spec.json", "--dir", "out/run"});
    REQUIRE_MESSAGE(ran.status == 0, ran.err);
    CHECK(pleach({"report", "out/run"}).status == 0);
  }

  /// The files that hold a marker. Links are not followed.
  [[nodiscard]] std::string leaks() const {
    return test::run_program("grep", *this, {"-rao", "MARKER[-a-z]*", "out"}).out;
  }

  int calls = 0;
};

}  // namespace

TEST_CASE_FIXTURE(planted_secrets, "no secret reaches what a campaign stores, exports or shows") {
  tune();
  CHECK_HAS(read("out/run/journal.jsonl"), R"("--api-key","[secret]")");
  CHECK_HAS(read("out/run/best.sh"), R"('--api-key' "$PLEACH_API_KEY")");
  CHECK(read("out/run/best.sh").find("export 'HF_TOKEN") == std::string::npos);

  spec["env"]["HF_TOKEN"] = "MARKER-renewed";
  spec["metric"]["goal"] = "min";  // as it was, unsaid
  spec["measure"][4] = "MARKER-renewed-flag";
  tune();
  spec["measure"].push_back("--longer");
  CHECK_HAS(pleach({"tune", "project/spec.json", "--dir", "out/run"}).err, "another spec");
  spec["measure"] = "bench --api-key MARKER-in-a-mistake";
  CHECK_HAS(pleach({"tune", "project/spec.json", "--dry-run"}).err, "a list of arguments");
  CHECK(leaks() == "");
}

TEST_CASE_FIXTURE(planted_secrets, "no secret reaches a dispatch table") {
  spec["shapes"] = json::parse(R"([{"m": 1}])");
  tune();
  CHECK(exists(*this / "out/run/dispatch.hpp"));
  CHECK(leaks() == "");
}

TEST_CASE_FIXTURE(planted_secrets, "no secret reaches a model, or what is stored of one") {
  spec.update(json::parse(R"({"source": {"editable": ["k.sh"]}, "sandbox": false, "max_trials": 4,
    "parameters": {"x": [1]}, "agents": {"domains": ["kernel"], "rounds": 1, "repairs": 1, "at_once": 1},
    "model": {"command": ["sh", "{spec_dir}/../model.sh", "{spec_dir}/..", "--api-key", "MARKER-of-model"]}})"));
  tune();
  CHECK_HAS(read("out/prompts"), R"("HF_TOKEN":"[secret]")");

  write("project/study.json",
        json{{"trajectories",
              {{"t",
                {{"workload", "spec.json"}, {"generate", {{"generations", 1}, {"children", 1}}}}}}},
             {"models", {{"m", spec["model"]}}},
             {"repeats", 1},
             {"tools",
              {{"probe", {{"command", {"sh", "tell.sh", "1", "--token", "MARKER-of-tool"}}}}}}}
            .dump());
  const auto studied = pleach({"study", "project/study.json", "--dir", "out/study"});
  CHECK_MESSAGE(studied.status == 0, studied.err);
  CHECK(pleach({"report", "out/study"}).status == 0);

  spec["model"] = json::parse(R"({"url": "http://me:MARKER-in-url@127.0.0.1:1/v1", "name": "m"})");
  CHECK_HAS(pleach({"tune", "project/spec.json", "--dir", "out/refused"}).err, "key_variable");
  spec["model"] = json::parse(R"({"url": "http://127.0.0.1:1/v1", "name": "m", "patience_s": 0,
                                  "extra": {"api_key": "MARKER-in-extra"}})");
  pleach({"tune", "project/spec.json", "--dir", "out/unreachable"});
  CHECK(exists(*this / "out/unreachable/journal.jsonl"));
  CHECK(leaks() == "");
}

TEST_CASE_FIXTURE(planted_secrets, "no secret reaches the record of a port") {
  write("project/work/k", "k");
  write("project/port.json",
        R"({"workspace": "work", "device": {"run": ["true"]}, "stages": [{"name": "k",
    "reference": ["sh", "-c", "echo $0 $1 $INHERITED_API_KEY; exit 1", "--token", "MARKER-in-port"]}]})");
  CHECK(pleach({"port", "project/port.json", "--dir", "out/run"}).status == 1);
  CHECK_HAS(read("out/run/issues.md"), "--token [secret] [secret]");
  CHECK(leaks() == "");
}

TEST_CASE("settings that only look like secrets stay as they are") {
  const std::vector<std::string> words{"--max-tokens",
                                       "4096",
                                       "--eos-token",
                                       "<|endoftext|>",
                                       "--key",
                                       "latency",
                                       "--token-file",
                                       "token.txt",
                                       "--api-key",
                                       "$KEY",
                                       "--max-token=128",
                                       "--tokenizer",
                                       "Qwen/Qwen3-8B",
                                       "--token",
                                       "{token}",
                                       "git@host:repo",
                                       "ssh://git@host/repo",
                                       "--use-auth-token",
                                       "--fast"};
  CHECK(pleach::detail::secrets::all().mask(words) == words);
}
