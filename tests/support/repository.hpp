// A git repository of a program whose figure is the sum of the numbers in lib/*.txt.
#pragma once

#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

namespace test {

struct repository : folder {
  using json = pleach::detail::json;

  json spec = json::parse(R"({
    "source": {"folder": "repo/app", "editable": ["lib/*"], "task": "Lower the sum."}, "sandbox": false,
    "build": ["sh", "build.sh"], "measure": ["sh", "run.sh", "{seed}"], "profile": ["sh", "run.sh"],
    "metric": {"name": "sum", "origin": "modelled"}, "measurement": {"warmup": 0, "final_pairs": 2}})");

  repository() {
    write("repo/app/build.sh", "! grep -r broken lib\n");
    write("repo/app/run.sh", R"sh(
[ $# = 0 ] && { echo "{\"part_a\": $(head -n 1 lib/a.txt), \"part_b\": $(head -n 1 lib/b.txt)}"; exit; }
awk -v seed=$1 '{ sum += $1; seed += /wrong/ } END { printf "{\"sum\": %d, \"answer\": %d}\n", sum, seed }' lib/*.txt
)sh");
    set("a", "60"), set("b", "40");
    write("repo/app/notes.md", "");
    write("repo/.gitignore", "*.log\n");
    shell("git init -qb main");
    commit("Begin");
  }

  /// The first line, and a last one far enough from it for both to change apart.
  void set(const std::string& file, const std::string& first, const std::string& last = "0",
           const std::string& checkout = "repo") const {
    write(checkout + "/app/lib/" + file + ".txt", first + "\n#\n#\n#\n#\n" + last + "\n");
  }

  std::string shell(const std::string& script, const std::string& where = "repo") const {
    pleach::detail::environment own{{"GIT_CONFIG_GLOBAL", "/dev/null"}};
    for (const std::string role : {"GIT_AUTHOR_", "GIT_COMMITTER_"})
      own.insert({{role + "NAME", "test"}, {role + "EMAIL", "test@localhost"}});
    const auto ran =
        pleach::run_process({"sh", "-ec", script}, {.dir = path() / where, .env = own});
    REQUIRE_MESSAGE(!ran.failure, script, ": ", ran.err);
    return ran.out;
  }

  void commit(const std::string& subject) const {
    shell("git add -A; git commit -qF " + write("subject", subject).string());
  }

  /// `arguments` go after the spec.
  invocation run(const char* command, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {command, write("spec.json", spec.dump()).string()});
    return run_pleach(*this, std::move(arguments));
  }

  /// The verdict's document, with its exit `status`.
  json judged(const char* command, std::vector<std::string> arguments) const {
    arguments.emplace_back("--json");
    const invocation ran = run(command, std::move(arguments));
    REQUIRE_MESSAGE(!ran.out.empty(), ran.err);
    json found = ran.json();
    found["status"] = ran.status;
    return found;
  }
};

}  // namespace test
