// What a release stored must open, whole, in every later one.
#include <cstddef>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <pleach/agent/guidance/policy_file.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/memory/knowledge_base.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/skill/pipeline_record.hpp>
#include <set>
#include <sstream>
#include <string>

#include "tests/compatibility/run_pleach.hpp"
#include "tests/compatibility/stored_form.hpp"

namespace compatibility {
namespace {

struct version_1 {
  using json = nlohmann::json;

  folder dir;

  version_1() { dir.restore("v1"); }

  /// The places in `stored` whose values `now` lacks. A later release may add members.
  static std::string lost(const json& stored, const json& now) {
    const json before = stored.flatten();
    const json after = now.flatten();
    std::string places;
    for (const auto& item : before.items()) {
      const bool heading = item.key() == "/format" || item.key() == "/version";
      if (!heading && after.value(item.key(), json()) != item.value()) places += item.key() + " ";
    }
    return places;
  }

  /// For intervals that are computed again from the stored data, as a later release may do better.
  static void drop_bounds(json& document) {
    if (!document.is_structured()) return;
    if (document.contains("value")) {
      document.erase("low");
      document.erase("high");
    }
    for (json& member : document) drop_bounds(member);
  }
};

}  // namespace

TEST_CASE_FIXTURE(version_1,
                  "every kind of record in a stored journal replays with all its members") {
  std::istringstream lines(dir.read("events/journal.jsonl"));
  std::string line;
  std::getline(lines, line);  // the heading
  pleach::campaign search{pleach::proposals{}};
  std::set<std::size_t> kinds;
  const auto read =
      pleach::journal::read(dir / "events/journal.jsonl", [&](const pleach::event& e) {
        std::getline(lines, line);
        CHECK(lost(json::parse(line), stored_form::of(e)) == "");
        kinds.insert(e.body.index());
        return search.replay(e);
      });
  CHECK_NOTHROW(read.value());
  CHECK(lines.peek() == std::istringstream::traits_type::eof());
  CHECK(kinds.size() == 8);
}

TEST_CASE_FIXTURE(version_1, "a stored campaign resumes to its result, and tries nothing again") {
  const json out = run_pleach(dir, {"tune", "spec.json", "--dir", "campaign"});
  CHECK(out.at("best").dump() == R"({"mode":"fused","tile":32})");
  CHECK(out.at("speedup").at("value").get<double>() == doctest::Approx(60.0 / 15));
  CHECK(out.at("confirmed") == true);
  CHECK(out.at("checks") > 1);
  CHECK(out.at("kept").get<int>() + out.at("reverted").get<int>() + out.at("crashed").get<int>() ==
        11);
  CHECK(out.at("credit").at("failed_subsets") == 0);
}

TEST_CASE_FIXTURE(version_1,
                  "a stored winner that has become slower is measured again, and withdrawn") {
  dir.write("bench.sh",
            R"sh([ $1$2 = 32fused ] && t=99 || t=$((320 / $1 + 20)); echo "{\"ms\": $t}")sh");
  const json out = run_pleach(dir, {"tune", "spec.json", "--dir", "campaign"});
  CHECK(out.at("best").dump() != R"({"mode":"fused","tile":32})");
  CHECK(contains(out.at("note").get<std::string>(),
                 "withdrawn: in the final measurement, it is slower"));
}

TEST_CASE_FIXTURE(version_1, "a stored knowledge base gives its recipe, priors and failures") {
  const json stored = json::parse(dir.read("knowledge/900488d899a93b7c.json"));
  const pleach::knowledge_key key{.workload = "a formula", .hardware = "none"};
  const pleach::knowledge known = pleach::knowledge_base(dir / "knowledge").recall(key).value();
  CHECK(known.warnings.empty());
  REQUIRE(known.recipes.size() == 1);

  // The entry is put together again from what was recalled, and stored. Recalling blends the
  // priors, so those are taken from the file, and put through the same blend.
  pleach::detail::knowledge_entry entry{.key = key,
                                        .origin = pleach::origin::modelled,
                                        .speedup = stored.at("speedup").get<double>(),
                                        .recipe = known.recipes.front(),
                                        .failures = known.failures,
                                        .lessons = known.lessons};
  for (const json& p : stored.at("priors")) {
    entry.priors.push_back({.kind = p.at("kind").get<std::string>(),
                            .gain = p.at("gain").get<double>(),
                            .cost = p.at("cost").get<double>(),
                            .accuracy_risk = p.at("accuracy_risk").get<double>(),
                            .crash_risk = p.at("crash_risk").get<double>(),
                            .weight = p.at("weight").get<double>()});
  }
  CHECK(!known.priors.empty());
  CHECK(lost(stored_form::of(pleach::detail::recall({entry}, key)), stored_form::of(known)) == "");

  std::filesystem::create_directory(dir / "again");
  pleach::knowledge_base(dir / "again").store("entry", entry).value();
  CHECK(lost(stored, json::parse(dir.read("again/entry.json"))) == "");
}

TEST_CASE_FIXTURE(version_1, "a stored study gives its result again, with no call or evaluation") {
  json stored = json::parse(dir.read("study/study.json"));
  drop_bounds(stored);
  const std::string paid = dir.read("study/replies.jsonl") + dir.read("study/frozen.jsonl");
  CHECK(pleach::detail::read_policy(dir / "study/policy.json")->programs.size() == 3);
  const json out = run_pleach(dir, {"study", "study.json", "--dir", "study"});
  CHECK(lost(stored, out) == "");
  CHECK(dir.read("study/replies.jsonl") + dir.read("study/frozen.jsonl") == paid);
}

TEST_CASE_FIXTURE(version_1, "a stored pipeline reads back whole") {
  const json stored = json::parse(dir.read("pipeline/pipeline.json"));
  const pleach::pipeline_record record = pleach::detail::read_pipeline(dir / "pipeline").value();
  CHECK(lost(stored, stored_form::of(record)) == "");
}

}  // namespace compatibility
