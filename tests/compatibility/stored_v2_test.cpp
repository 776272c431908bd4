// Version 2 of the journal must open, whole, in every later release.
#include <cstddef>
#include <nlohmann/json.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/search/campaign.hpp>
#include <sstream>
#include <string>
#include <variant>

#include "tests/compatibility/run_pleach.hpp"
#include "tests/compatibility/stored_form.hpp"

namespace compatibility {
namespace {

/// Compares what version 2 added to each record with the event that was read from it.
struct added_in_version_2 {
  using json = nlohmann::json;

  std::size_t reruns = 0;
  std::size_t joint_proposals = 0;
  std::size_t cut_offs = 0;

  static void compare(const json& /*stored*/, const auto& /*other*/) {}

  void compare(const json& stored, const pleach::events::proposed& e) {
    for (std::size_t i = 0; i < e.accepted.size(); ++i) {
      const json along = stored.at("accepted").at(i).value("along", json::array());
      REQUIRE(along.size() == e.accepted[i].along.size());
      if (along.empty()) continue;
      ++joint_proposals;
      CHECK(along[0].at("payload") == stored_form::of(e.accepted[i].along[0]).at("payload"));
    }
  }

  void compare(const json& stored, const pleach::events::chosen& e) {
    REQUIRE(stored.contains("again") == e.again.has_value());
    if (!e.again) return;
    ++reruns;
    const json& again = stored.at("again");
    CHECK(again.at("kind") == stored_form::of(e.again->kind));
    CHECK(again.at("against") == e.again->against);
    CHECK(again.at("lead").at("value") == e.again->lead.value);
    CHECK(again.at("last_chance") == e.again->last_chance);
  }

  void compare(const json& stored, const pleach::events::told& e) {
    const json& result = stored.at("result");
    json runs = json::array();
    for (const pleach::detail::single_run& run : e.result.runs) {
      runs.push_back({{"figure", run.figure},
                      {"wall_s", run.wall_s},
                      {"cost_s", run.cost_s},
                      {"of_reference", run.of_reference}});
    }
    CHECK(result.value("runs", json::array()) == runs);
    CHECK(result.value("cut_off_s", json()) == stored_form::of(e.result.cut_off_s));
    CHECK(result.at("check_s") == e.result.check_s);
    CHECK(result.at("profile_s") == e.result.profile_s);
    if (e.result.cut_off_s) ++cut_offs;
  }
};

}  // namespace

TEST_CASE("a stored journal of version 2 replays with its single runs and its reruns") {
  const folder dir;
  dir.restore("v2");
  std::istringstream lines(dir.read("campaign/journal.jsonl"));
  pleach::campaign search{pleach::proposals{}};
  added_in_version_2 added;
  const auto take = [&](const pleach::event& e) {
    nlohmann::json stored;
    for (std::string line; !stored.contains("at_s") && std::getline(lines, line);)
      stored = nlohmann::json::parse(line);
    std::visit([&](const auto& body) { added.compare(stored, body); }, e.body);
    return search.replay(e);
  };
  CHECK_NOTHROW(pleach::journal::read(dir / "campaign/journal.jsonl", take).value());
  CHECK(added.reruns > 0);
  CHECK(added.joint_proposals > 0);
  CHECK(added.cut_offs > 0);
}

TEST_CASE("a stored campaign of version 2 resumes to its result, which is measured again") {
  const folder dir;
  dir.restore("v2");
  const nlohmann::json out = run_pleach(dir, {"tune", "spec.json", "--dir", "campaign"});
  CHECK(out.at("best").dump() == R"({"mode":"fused","tile":31})");
  CHECK(out.at("speedup").at("value").get<double>() == doctest::Approx(40.0 / 15).epsilon(0.02));
}

}  // namespace compatibility
