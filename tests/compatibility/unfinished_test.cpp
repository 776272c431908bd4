// What a release left half finished must go on in every later one, and lose nothing on the way.
#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <pleach/skill/pipeline.hpp>
#include <string>
#include <vector>

#include "tests/compatibility/run_pleach.hpp"

namespace compatibility {
namespace {

struct unfinished {
  using json = nlohmann::json;

  folder dir;

  unfinished() { dir.restore("v1-unfinished"); }

  /// A log, less a last line that was cut short.
  [[nodiscard]] std::string whole_records(const std::string& log) const {
    const std::string text = dir.read(log);
    const std::string::size_type last_break = text.rfind('\n');
    REQUIRE(last_break != std::string::npos);
    return text.substr(0, last_break + 1);
  }

  [[nodiscard]] std::ptrdiff_t count_records(const std::string& log) const {
    const std::string text = dir.read(log);
    return std::count(text.begin(), text.end(), '\n');
  }

  /// bench.sh takes 60 ms at the baseline, and 15 ms at the best state that works.
  json resume(const std::string& spec, const std::string& run) const {
    const std::string journal = run + "/journal.jsonl";
    const std::string stored = whole_records(journal);
    json out = run_pleach(dir, {"tune", spec, "--dir", run});
    CHECK(out.at("best").dump() == R"({"mode":"fused","tile":32})");
    CHECK(out.at("speedup").at("value").get<double>() == doctest::Approx(60.0 / 15));
    CHECK(out.at("speedup").at("low").is_number());
    CHECK(out.at("stop") == "exhausted");
    CHECK(out.at("origin") == "modelled");
    CHECK(dir.read(journal).starts_with(stored));
    // The report reads the old records and the new ones together.
    CHECK(run_pleach(dir, {"report", run}).at("report").is_string());
    return out;
  }
};

}  // namespace

TEST_CASE_FIXTURE(unfinished, "a stored campaign goes on from each kind of pending job") {
  SUBCASE("screen") { resume("plain.json", "screen-pending"); }
  SUBCASE("compare") { resume("plain.json", "compare-pending"); }
  SUBCASE("confirm") { resume("plain.json", "confirm-pending"); }
  SUBCASE("final") { resume("plain.json", "final-pending"); }
}

TEST_CASE_FIXTURE(unfinished, "a stored campaign goes on after SIGINT") {
  resume("plain.json", "interrupted");
}

TEST_CASE_FIXTURE(unfinished, "a stored campaign goes on after half a line") {
  REQUIRE(!dir.read("half-a-line/journal.jsonl").ends_with('\n'));
  resume("plain.json", "half-a-line");
}

TEST_CASE_FIXTURE(unfinished, "a stored campaign with groups and a profile goes on") {
  resume("grouped.json", "groups");
}

TEST_CASE_FIXTURE(unfinished, "a stored campaign with screen_gain goes on") {
  resume("screened.json", "screen-gain");
}

TEST_CASE_FIXTURE(unfinished, "a stored campaign finishes its credit") {
  const std::string stored = whole_records("half-credit/credit.jsonl");
  const json credit = resume("credited.json", "half-credit").at("credit");
  CHECK(dir.read("half-credit/credit.jsonl").starts_with(stored));
  CHECK(credit.at("failed_subsets") == 0);
  CHECK(credit.at("changes").size() == 2);
  for (const json& change : credit.at("changes")) {
    const double ms_without = change.at("parameter") == "tile" ? 45 : 30;
    CHECK(change.at("still_gives").at("value").get<double>() == doctest::Approx(ms_without / 15));
  }
}

TEST_CASE_FIXTURE(unfinished, "a stored study that was killed ends as an unbroken one does") {
  const std::string replies = whole_records("study/replies.jsonl");
  const std::string frozen = whole_records("study/frozen.jsonl");
  const json resumed = run_pleach(dir, {"study", "study.json", "--dir", "study"});
  const json unbroken = run_pleach(dir, {"study", "study.json", "--dir", "unbroken"});
  CHECK(!resumed.at("games").empty());
  CHECK(resumed.at("games") == unbroken.at("games"));
  CHECK(dir.read("study/replies.jsonl").starts_with(replies));
  CHECK(dir.read("study/frozen.jsonl").starts_with(frozen));
  CHECK(!std::filesystem::exists(dir / "study/progress.json"));
  // No stored reply was paid for again.
  CHECK(count_records("study/replies.jsonl") == count_records("unbroken/replies.jsonl"));
}

TEST_CASE_FIXTURE(unfinished,
                  "a stored pipeline that stopped at a gate goes on once it is mended") {
  const auto not_again = [](const pleach::stage_input& /*unused*/) {
    return pleach::stage_evidence{.symptom = "a stage that had passed ran again"};
  };
  const auto check_size = [](const pleach::stage_input& in) {
    const std::string wanted = "size = " + in.settings["size"].text() + "\n";
    return pleach::stage_evidence{.pass = in.files.at("k.txt") == wanted,
                                  .figures = {{"error", 0.5}},
                                  .origin = pleach::origin::modelled};
  };
  const std::vector<pleach::stage> stages{
      {.name = "choose", .run = not_again, .reads_workspace = false},
      {.name = "check", .run = check_size}};
  const pleach::pipeline_options options{.workspace = {{"k.txt", "size = 3\n"}}};

  dir.write("pipeline/work/k.txt", "size = 4\n");
  const pleach::pipeline_record record =
      pleach::run_pipeline(stages, dir / "pipeline", options).value();
  CHECK(record.next() == nullptr);
  REQUIRE(record.issues.size() == 1);
  CHECK(record.issues[0].symptom == "the size is wrong");
  CHECK(contains(record.issues[0].fix, "+size = 4"));
}

}  // namespace compatibility
