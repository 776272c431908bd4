#include <filesystem>
#include <future>
#include <string>

#include "tests/support/repository.hpp"

namespace {

struct driven_repository : test::repository {
  json tried(std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.end(), {"--dir", "run"});
    return judged("try", std::move(arguments));
  }

  [[nodiscard]] std::string brief() const {
    const test::invocation ran = run("next", {"--dir", "run"});
    REQUIRE_MESSAGE(ran.status == 0, ran.err);
    return ran.out;
  }

  /// The subjects, and the program's result, once the series is applied to a fresh clone.
  [[nodiscard]] std::string applied() const {
    return shell(R"(rm -rf clone; git clone -q repo clone; cd clone
                    git reset -q --hard $(git rev-list --max-parents=0 HEAD); git am -q ../run/patches/*
                    git log --reverse --format=%s | tail -n +2; cd app; sh run.sh 7)",
                 ".");
  }
};

}  // namespace

TEST_CASE_FIXTURE(driven_repository, "an agent's trials end as a series for git am") {
  set("a", "40");  // before the run begins, whose baseline is what is committed
  CHECK(tried({"-m", "Lower a", "--on", "_a"})["speedup"]["value"].get<double>() ==
        doctest::Approx(1.25));
  commit("The agent's own");
  set("a", "44");
  const json loss = tried({"-m", "Raise a", "--on", "part_a"});
  CHECK(loss["verdict"] == "slower");
  CHECK(loss["status"] == 1);
  CHECK(loss["speedup"]["value"].get<double>() == doctest::Approx(80.0 / 84));
  CHECK_HAS(tried()["reason"], "it repeats trial 2");
  set("a", "1 wrong");
  CHECK(tried()["verdict"] == "wrong");
  set("a", "broken");
  CHECK(tried()["verdict"] == "failed");
  set("a", "40", "0 and a remark");
  CHECK(tried()["verdict"] == "same");
  set("a", "40"), set("b", "5");
  write("repo/app/lib/new.txt", "5\r\n= x\r\n");
  write("repo/app/run.sh", "exit 1");
  const json second = tried({"--require", "faster", "-m", "Split b: naïve\nand more"});
  CHECK(second["status"] == 0);
  CHECK(second["left_out"] == json{"run.sh"});
  CHECK(second["total"]["value"].get<double>() == doctest::Approx(2));

  const std::string told = brief();
  for (const char* part : {"Lower the sum.", "89% part_a", "after 2 trials", "2. Raise a",
                           "slower, 0.95x", "'answer' is", "lib/*", "measure: sh run.sh {seed}"})
    CHECK_HAS(told, part);
  CHECK(run("credit", {"--dir", "run", "--json"}).json()["changes"].size() == 2);
  CHECK_HAS(read("run/patches/0001-lower-a.patch"), "Speed-up: 1.25x (1.25x to 1.25x)");
  CHECK_HAS(read("run/patches/0001-lower-a.patch"), "Credit: 1.40x");
  CHECK(applied() == "Lower a\nSplit b: naïve\n{\"sum\": 50, \"answer\": 7}\n");
  CHECK(read("clone/app/lib/new.txt") == "5\r\n= x\r\n");
  CHECK(test::run_pleach(*this, {"report", "run"}).status == 0);
}

TEST_CASE_FIXTURE(driven_repository, "two agents work on one run at the same time") {
  spec["source"].erase("folder");
  write("repo/app/spec.json", spec.dump());
  commit("Spec");
  shell("git clone -q . ../other");
  const auto in = [&](const std::string& checkout) {
    return test::run_pleach(*this, {"try", checkout + "/app/spec.json", "--dir", "run", "--json"})
        .json();
  };
  set("a", "50");
  set("a", "60", "-10", "other");
  auto first = std::async(std::launch::async, in, "repo");
  CHECK(in("other")["verdict"] == "faster");
  CHECK(first.get()["verdict"] == "faster");
  // Each goes on from its own tree, which lacks the other's change.
  set("a", "45");
  CHECK(in("repo")["total"]["value"].get<double>() == doctest::Approx(100.0 / 75));
  set("a", "60", "-15", "other");
  CHECK(in("other")["total"]["value"].get<double>() == doctest::Approx(100.0 / 70));
  set("a", "59", "-15", "other");
  CHECK(in("other")["verdict"] == "slower");
  CHECK_HAS(applied(), R"({"sum": 70,)");
}

TEST_CASE_FIXTURE(driven_repository, "a patch may be on the baseline, or on any kept state") {
  CHECK_HAS(brief(), "The baseline's sum is 100, modelled.");
  set("a", "50"), commit("From the mail");
  set("a", "40"), commit("On top");
  shell(
      "git format-patch -1 --stdout HEAD~ >../1; git diff HEAD~ >../2; git reset -q --hard HEAD~2");
  set("b", "30");
  shell("git diff >../3; sed s/-40/-41/ ../3 >../stale; git checkout -q .");
  for (const char* patch : {"1", "2", "3"}) CHECK(tried({patch})["verdict"] == "faster");
  CHECK(tried({"1"})["verdict"] == "same");
  CHECK_HAS(tried({"stale"})["reason"], "the patch does not apply");
  CHECK(applied() ==
        "From the mail\nChange lib/a.txt\nChange lib/b.txt\n{\"sum\": 70, \"answer\": 7}\n");
}

TEST_CASE_FIXTURE(driven_repository, "a trial that was killed goes on with the same command") {
  spec["source"].erase("editable");
  spec["env"] = {{"MARK", (path() / "mark").string()}};
  spec["check"] = {"sh", "-c", "! grep -q 10 lib/a.txt || ! mkdir $MARK || kill -9 $PPID"};
  set("a", "10");
  CHECK(run("try", {"--dir", "run"}).status == -9);
  const json found = tried();
  CHECK(found["verdict"] == "faster");
  CHECK(found["trial"] == 1);
}

TEST_CASE_FIXTURE(driven_repository,
                  "a baseline that fails can be mended, and a changed spec is refused") {
  spec["check"] = {"sh", "untracked.sh"};
  write("repo/app/untracked.sh", "echo no such test; exit 1\n");
  CHECK_HAS(run("next", {"--dir", "run"}).err, "no such test");
  write("repo/app/untracked.sh", "true\n");
  CHECK_HAS(brief(), "60% part_a");
  set("a", "10");
  CHECK_HAS(run("try", {"--dir", "run", "--on", "c"}).err, "it has part_a, part_b");
  CHECK(tried()["verdict"] == "faster");
  spec["max_trials"] = 1;
  set("a", "5");
  CHECK_HAS(run("try", {"--dir", "run"}).err, "max_trials");
  spec["check"] = {"true"};
  CHECK_HAS(run("try", {"--dir", "run"}).err, "another spec: check was");
}

TEST_CASE_FIXTURE(driven_repository,
                  "a specialist gets the brief and a folder that builds, and may decline") {
  write("repo/app/unseen.sh", "echo '{\"right\": 1}' # the hidden inputs\n");
  write("agent.sh",
        R"(cat >$1/prompt; echo >>$1/calls; sh build.sh; ls >$1/folder; echo junk >>run.sh
    grep -q 60 lib/a.txt && sed -i s/60/10/ lib/a.txt && echo Lower a || echo Nothing is worth changing.)");
  spec["model"] = {{"command", {"sh", "{spec_dir}/agent.sh", "{spec_dir}"}}};
  spec["agents"] = {{"at_once", 1}};
  spec["accuracy"] = json::parse(R"({"command": ["echo", "{\"right\": 1}"], "name": "right",
                                     "tolerance": 0, "held_out": ["sh", "unseen.sh"]})");
  spec["knowledge"] = {{"instruction_set", "gfx942"}};
  CHECK(run("tune", {"--dir", "run"}).status == 0);
  CHECK(read("calls") == "\n\n");
  for (const char* part :
       {"gfx942", "build: sh build.sh", "80% part_b", "1. Lower a", "! grep -r broken"})
    CHECK_HAS(read("prompt"), part);
  CHECK(read("prompt").find("hidden inputs") == std::string::npos);
  CHECK(read("folder") == "build.sh\nlib\nnotes.md\nrun.sh\n");
  CHECK(applied() == "Lower a\n{\"sum\": 50, \"answer\": 7}\n");
}

TEST_CASE("the skill is installed where an agent looks, and an edited one is kept") {
  const test::folder dir;
  CHECK(test::run_pleach(dir, {"skill"}).out == ".agents/skills/pleach/SKILL.md\n");
  CHECK(dir.read(".agents/skills/pleach/SKILL.md").starts_with("---\nname: pleach\ndescription: "));
  dir.write("mine/pleach/SKILL.md", "edited");
  CHECK(test::run_pleach(dir, {"skill", "mine"}).status == 0);
  CHECK(dir.read("mine/pleach/SKILL.md.before") == "edited");
}
