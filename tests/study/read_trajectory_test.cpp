#include <pleach/study/read_trajectory.hpp>
#include <string>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"

using namespace pleach;

namespace {

/// A checkpoint of OpenEvolve, with a program that scores -2 and another with these metrics.
trajectory checkpoint_beside(const std::string& metrics) {
  const test::folder dir;
  dir.write("programs/a.json",
            R"({"id": "sound", "code": "", "generation": 0, "metrics": {"combined_score": -2}})");
  dir.write("programs/b.json",
            R"({"id": "other", "code": "", "generation": 1, "metrics": )" + metrics + "}");
  return read_trajectory(dir.path()).value();
}

}  // namespace

TEST_CASE("a program whose evaluation failed is never a trajectory's best") {
  for (const char* failed : {R"({"error": 0.0})", R"({"error": 0.0, "timeout": true})",
                             R"({"combined_score": 0.0, "error": "no such function"})",
                             R"({"combined_score": 5, "stage2_passed": 0.0})", R"({"runs": 1})",
                             R"({"combined_score": 0.0, "runs_successfully": 0.0})"}) {
    CAPTURE(failed);
    CHECK(checkpoint_beside(failed).best()->id == "sound");
  }
  CHECK(checkpoint_beside(R"({"combined_score": 1, "error": 0.01})").best()->id == "other");
}

TEST_CASE("a damaged program is skipped with a warning") {
  const trajectory read = checkpoint_beside("{");
  CHECK(read.programs.size() == 1);
  CHECK_HAS(read.warnings.at(0), "skipped 1 damaged record");
}
