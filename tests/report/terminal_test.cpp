#include <pleach/report/terminal.hpp>

#include "tests/support/doctest.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

TEST_CASE("the tree shows kept changes as a spine, with side branches set in") {
  test::simulation sim{{{"small", 1.1}, {"big", 2}}};
  sim.wrong = [](const state& s) { return s.has("small") && s.has("big"); };
  campaign search{test::switches({"small", "big"}), sim.options()};
  const summary s = search.run(sim).value();
  CHECK(tree_text(search.tree()) ==
        "●   baseline\n"
        "├─●   1 kept      1.10x  small\n"
        "│ ├──   2 reverted         big  [inaccurate: the check failed]\n"
        "●     3 kept      2.00x  big\n");
  CHECK(summary_text(s).starts_with(
      "speed-up  2.00x (2.00x to 2.00x), modelled\nfigure    100 -> 50\nbest      big\n"));
}

TEST_CASE("users' text cannot steer the terminal") {
  CHECK(printable("a\x1b[2J\r\n\xc2\x9b"
                  "é") == "a [2J   é");
}
