// Version 3 of the journal must open, whole, in every later release.
#include <nlohmann/json.hpp>

#include "tests/compatibility/run_pleach.hpp"

namespace compatibility {

TEST_CASE("a stored campaign of version 3 goes on from the middle of a comparison") {
  const folder dir;
  dir.restore("v3");
  const std::string stored = dir.read("campaign/journal.jsonl");
  const nlohmann::json out = run_pleach(dir, {"tune", "spec.json", "--dir", "campaign"});
  CHECK(out.at("best").dump() == R"({"tile":32})");
  CHECK(out.at("confirmed") == true);
  CHECK(dir.read("campaign/journal.jsonl").starts_with(stored));
  dir.write("bench.sh", "exit 1");
  const auto ran = pleach::run_process({PLEACH_PROGRAM, "tune", "spec.json", "--dir", "campaign"},
                                       {.dir = dir.path()});
  CHECK(contains(ran.err, "'bench.sh' has changed"));
}

}  // namespace compatibility
