// Version 1 of inputs.json must lead to the same stored results in every later release.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/compatibility/run_pleach.hpp"

namespace compatibility {

TEST_CASE("a stored study whose tool was edited has the results of both versions, with no call") {
  const folder dir;
  dir.restore("inputs");
  const auto value = [&] {
    const nlohmann::json out = run_pleach(dir, {"study", "study.json", "--dir", "run"});
    return out.at("games").back().at("banzhaf").at(0).at("value").get<double>();
  };
  CHECK(value() == 1);
  dir.write("tool.sh", "cat k.txt\n");
  CHECK(value() == 0);
  CHECK_FALSE(std::filesystem::exists(dir / "calls"));
}

}  // namespace compatibility
