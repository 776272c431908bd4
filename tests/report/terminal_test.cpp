#include <pleach/report/terminal.hpp>
#include <pleach/space/tuner.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

TEST_CASE("the tree shows kept changes as a spine, with side branches set in") {
  test::simulation sim{{{"small", 1.1}, {"big", 2}}};
  sim.wrong = [](const state& s) { return s.has("small") && s.has("big"); };
  campaign search{test::switches({"small", "big"}), sim.options()};
  const summary s = search.run(sim).value();
  CHECK(pleach::tree_text(search.tree()) ==
        "●   baseline\n"
        "├─●   1 kept      1.10x  small\n"
        "│ ├──   2 reverted         big  [inaccurate: the check failed]\n"
        "●     3 kept      2.00x  big\n");
  CHECK(summary_text(s).starts_with(
      "speed-up  2.00x (2.00x to 2.00x), modelled\nfigure    100 -> 50\nbest      big\n"));
}

TEST_CASE("progress shows the leader, the time left and each real event, in lines that fit") {
  test::machine m(
      [](const state& s, random_source& /*any*/) { return s["x"] == 7 ? 0.0 : 3 - s["x"] / 20; },
      {}, 1);
  const std::string long_name(90, 'y');
  campaign search{
      tuner{"t", {{"x", integer_range{0, 40}}, {long_name, {1, 2}}}, {.start = {{{"x", 7}}}}},
      m.options(60)};
  std::vector<std::string> lines;
  search.observe(progress{[&](const std::string& line) { lines.push_back(line); }});
  const summary found = search.run(m).value();
  const std::string all = detail::join(lines, "\n");
  CAPTURE(all);
  for (const std::string& line : lines) CHECK(line.size() <= 80);
  for (const char* word : {" leads ", " s left", " crashed ", "not a positive", " kept "})
    CHECK_HAS(all, word);
  CHECK(all.find("reverted") == std::string::npos);
  CHECK(lines.size() < found.reverted);
}

TEST_CASE("users' text cannot steer the terminal") {
  CHECK(pleach::detail::printable("a\x1b[2J\r\n\xc2\x9b"
                                  "é") == "a [2J   é");
}
