#include <pleach/skill/digest.hpp>
#include <pleach/skill/stage.hpp>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"
#include "tests/support/folder.hpp"

namespace own_gate {
namespace {

using namespace pleach;

stage_evidence run_alone(const stage& s) { return s.run({{}, {}, {}}); }

template <class T>
auto gives(const T& x) {
  return [x](const stage_input& /*unused*/) { return x; };
}

TEST_CASE("a gated stage is numerical unless it is given another gate") {
  const std::vector right{1.0, 2.0, 4.0};
  const stage_evidence same = run_alone(gated_stage("same", gives(right), gives(right)));
  CHECK(same.pass);
  CHECK(same.figures.at("max_abs") == 0);
  const stage_evidence off =
      run_alone(gated_stage("off", gives(std::vector{1.0, 2.0, 9.0}), gives(right)));
  CHECK(!off.pass);
  CHECK(off.figures.at("max_abs") == 5);
  CHECK(!off.symptom.empty());
}

TEST_CASE("a gate's reason and figures become the stage's, whatever it compares") {
  const auto has_length = [](const std::string& text, std::size_t length) {
    return gate_report{.pass = text.size() == length,
                       .reason = "another length",
                       .figures = {{"length", static_cast<double>(text.size())}}};
  };
  const stage_evidence e =
      run_alone(gated_stage("text", gives(std::string("abc")), gives(std::size_t{4}), has_length));
  CHECK(!e.pass);
  CHECK(e.symptom == "another length");
  CHECK(e.figures.at("length") == 3);
}

TEST_CASE("a digest changes with a file's name and with its contents") {
  CHECK(pleach::detail::digest_of({{"a", "1"}, {"b", "2"}}) !=
        pleach::detail::digest_of({{"a", "2"}, {"b", "1"}}));
  CHECK(pleach::detail::digest_of({{"a", "1"}}) != pleach::detail::digest_of({{"b", "1"}}));
  const test::folder dir;
  const std::string missing = digest_of_path(dir / "file");
  dir.write("file", "");
  const std::string empty = digest_of_path(dir / "file");
  dir.write("file", "1");
  CHECK(missing != empty);
  CHECK(empty != digest_of_path(dir / "file"));
}

}  // namespace
}  // namespace own_gate
