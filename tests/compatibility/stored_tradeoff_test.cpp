// Version 1 of the trade-off must open, whole, in every later release.
#include <nlohmann/json.hpp>
#include <pleach/report/html.hpp>
#include <string>

#include "tests/compatibility/run_pleach.hpp"

namespace compatibility {

TEST_CASE("a stored trade-off is shown in the report, and its campaign resumes to the same") {
  const folder dir;
  dir.restore("tradeoff");
  pleach::write_report(dir / "campaign").value();
  const std::string page = dir.read("campaign/report.html");
  CHECK(page.find(R"("against":"accuracy")") != std::string::npos);
  const nlohmann::json stored = nlohmann::json::parse(dir.read("campaign/tradeoff.json"));
  REQUIRE(stored.at("points").size() == 4);
  for (const nlohmann::json& point : stored.at("points"))
    CHECK(page.find(R"("used":)" + point.at("used").dump()) != std::string::npos);

  const nlohmann::json out = run_pleach(dir, {"tune", "spec.json", "--dir", "campaign"});
  const nlohmann::json& fastest = out.at("tradeoff").at("points").back();
  CHECK(fastest.at("parameters").at("bits") == 4);
  CHECK(fastest.at("speedup").at("value").get<double>() == doctest::Approx(40.0 / 12));
}

}  // namespace compatibility
