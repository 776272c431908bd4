#include <filesystem>
#include <string>

#include "tests/support/repository.hpp"

namespace {

struct compared_repository : test::repository {
  [[nodiscard]] std::string outcome(std::vector<std::string> arguments) const {
    const json found = judged("compare", std::move(arguments));
    return found["verdict"].get<std::string>() + " " + found["status"].dump();
  }

  [[nodiscard]] std::string refusal(std::vector<std::string> arguments) const {
    const test::invocation ran = run("compare", std::move(arguments));
    CHECK(ran.status == 2);
    return ran.err;
  }

  [[nodiscard]] std::string all_files() const {
    return shell("find . -type f -exec cksum {} + | sort; find . -newer ../stamp");
  }
};

}  // namespace

TEST_CASE_FIXTURE(compared_repository,
                  "each verdict of compare has its status, and a loss its size") {
  set("a", "10"), commit("Faster");
  set("a", "20"), commit("Slower");
  set("a", "1 wrong"), commit("Wrong");
  set("a", "broken");  // the working tree is neither side of the first comparisons
  write("stamp", "");
  const std::string before = all_files();

  const json loss = judged("compare", {"HEAD~2", "HEAD~1"});
  CHECK(loss["verdict"] == "slower");
  CHECK(loss["status"] == 1);
  CHECK(loss["speedup"]["high"].get<double>() == doctest::Approx(50.0 / 60));
  CHECK(loss["reason"] == "it is 20.0% slower");
  CHECK(loss["held"] == json{"answer"});
  CHECK(outcome({"HEAD~3", "HEAD~2", "--require", "faster"}) == "faster 0");
  CHECK(outcome({"HEAD~1", "HEAD~1"}) == "same 0");
  CHECK(outcome({"HEAD~1", "HEAD~1", "--require", "faster"}) == "same 1");
  CHECK(outcome({"HEAD~1", "main"}) == "wrong 1");
  const json broken = judged("compare", {"HEAD~1", "repo"});
  CHECK(broken["verdict"] == "failed");
  CHECK_HAS(broken["log"], "lib/a.txt:broken");
  CHECK(all_files() == before);
}

TEST_CASE_FIXTURE(compared_repository, "compare says what each commit was worth") {
  shell("git checkout -qb topic");
  set("a", "10"), commit("Gain <b>|`x`</b>");
  set("b", "45"), commit("Lose");
  set("b", "broken"), commit("Break");
  set("b", "45"), commit("Mend");
  write("repo/app/notes.md", "text\n");
  commit("Write");
  const json found = judged("compare", {"main", "topic", "--commits", "--dir", "out"});
  std::string verdicts;
  for (const json& commit : found["commits"])
    verdicts += commit["verdict"].get<std::string>() + " ";
  CHECK(verdicts == "faster slower failed same inconclusive ");
  CHECK(found["commits"][1]["speedup"]["value"].get<double>() == doctest::Approx(50.0 / 55));
  CHECK(found["verdict"] == "faster");
  CHECK_HAS(found["reason"], " Lose is slower");
  CHECK_HAS(read("out/verdict.md"), " Gain <b>\\|`x`</b> `` | faster | 2.00x");
  CHECK(run("compare", {"main", "topic", "--commits", "--markdown"}).out ==
        found["markdown"].get<std::string>());
  CHECK_HAS(refusal({"main", "repo", "--commits"}), "two git revisions");
}

TEST_CASE_FIXTURE(compared_repository, "compare takes a patch as git and editors write it") {
  set("a", "30"), commit("One");
  shell("git mv app/lib/b.txt app/lib/c.txt");
  set("a", "10"), commit("Two");
  shell(R"sh(git diff HEAD~2 >../plain; git format-patch --stdout HEAD~2 >../mails
           git -C app diff --relative HEAD~2 >../relative; sed 's/$/\r/' ../plain >../crlf
           iconv -t UTF-16 ../crlf >../powershell; printf %s "$(cat ../plain)" >../pasted)sh");
  for (const char* patch : {"plain", "mails", "relative", "crlf", "powershell", "pasted"}) {
    const json found = judged("compare", {"HEAD~2", patch});
    CHECK_MESSAGE(found["reason"] == "it is 2 times as fast", patch);
  }
  const json stale = judged("compare", {"HEAD~1", "plain"});
  CHECK(stale["verdict"] == "failed");
  CHECK(stale["status"] == 1);
  CHECK_HAS(stale["reason"], "the patch does not apply");
  CHECK_HAS(refusal({"HEAD", "spec.json"}), "it is no patch");
}

TEST_CASE_FIXTURE(compared_repository, "what is not editable is the base's, and is named") {
  write("repo/app/run.sh", R"(echo '{"sum": 1, "answer": '$1'}')");
  write("repo/app/ignored.log", "");
  set("b", "40", "0 and a remark");
  json found = judged("compare", {"HEAD", "repo/app"});
  CHECK(found["verdict"] == "inconclusive");
  CHECK(found["left_out"] == json{"run.sh"});

  spec["source"].erase("editable");
  spec["protected"] = {"notes.md"};
  write("repo/app/notes.md", "text\n");
  write("repo/app/lib/b.txt", std::string("15\n\0\1", 5));
  found = judged("compare", {"HEAD", "repo/app"});
  CHECK(found["speedup"]["value"].get<double>() == doctest::Approx(100.0 / 75));
  CHECK(found["left_out"] == json{"notes.md", "run.sh"});
}

TEST_CASE_FIXTURE(compared_repository,
                  "with no metric, the lines that the baseline repeats are held") {
  spec["measure"] = {"sh", "-c", "date +%N; grep -c wrong lib/a.txt; true"};
  spec.erase("metric");
  set("a", "wrong");
  CHECK_HAS(judged("compare", {"HEAD", "repo"})["reason"], "'line 2' differs: it prints '1'");
  spec["metric"] = {{"free", {"line 2"}}};
  CHECK_HAS(refusal({"HEAD", "repo"}), "changed code needs a check");
}

TEST_CASE_FIXTURE(compared_repository,
                  "Google Benchmark's counters are held, and its own fields not") {
  write(
      "repo/app/run.sh",
      R"sh(echo '{"context": {}, "benchmarks": [{"name": "b", "real_time": '$(head -n 1 lib/a.txt)',
    "iterations": '$(head -n 1 lib/a.txt)', "counter": '$(head -n 1 lib/b.txt)'}]}')sh");
  spec["metric"]["name"] = "real_time";
  spec.erase("profile");
  commit("Benchmark");
  set("a", "30");
  CHECK(outcome({"HEAD", "repo"}) == "faster 0");
  set("b", "41");
  CHECK_HAS(judged("compare", {"HEAD", "repo"})["reason"], "'counter' is 41.0");
}

TEST_CASE_FIXTURE(compared_repository, "compare names the cause of bad input") {
  CHECK_HAS(refusal({"main", "mian"}), "'mian' is no folder, and no revision");
  std::filesystem::create_directory(path() / "main");
  CHECK_HAS(refusal({"main", "HEAD"}), "both a folder and a revision");
  set("a", "broken"), commit("Break");
  CHECK_HAS(refusal({"HEAD", "HEAD~1"}), "the baseline failed: build");
  spec.erase("source");
  spec["parameters"] = {{"x", {1, 2}}};
  CHECK_HAS(refusal({"HEAD", "HEAD~1"}), "needs 'source'");
}
