// A port's file, with every key of it and of its device but "skills".
#include "tests/support/doctest.hpp"
#include "tests/support/program.hpp"

TEST_CASE("a stored port runs to its audit, and keeps the fastest tile") {
  const char* const file = PLEACH_SOURCE_DIR "/tests/compatibility/stored/port/port.json";
  const test::folder dir;
  const test::invocation ran = test::run_pleach(dir, {"port", file, "--dir", "run", "--json"});
  REQUIRE(ran.status == 0);
  CHECK(ran.json()["pass"] == true);
  CHECK(ran.json()["stages"][1]["evidence"]["settings"]["tile"] == 8);
  CHECK(ran.json()["stages"][1]["evidence"]["origin"] == "modelled");
}
