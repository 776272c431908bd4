// Values, states and the tree, as targets, specialists and policies read them; and the score.
#include <array>
#include <pleach/core/random.hpp>
#include <pleach/score.hpp>
#include <pleach/tree/tree.hpp>
#include <string>
#include <vector>

#include "tests/compatibility/support.hpp"

namespace compatibility {
namespace {

TEST_CASE("values compare as in Python, and configurations in any order") {
  CHECK(pleach::value(2) == pleach::value(2.0));
  CHECK(pleach::value(2).hash() == pleach::value(2.0).hash());
  CHECK(pleach::value(2).is_whole());
  CHECK(pleach::value(0.5).is_number());
  CHECK(pleach::value("auto").is_text());
  CHECK(pleach::value(true).held() == pleach::value::type::boolean);

  pleach::configuration c{{"tile", 8}};
  c.set("mode", "fused");
  const pleach::configuration reversed{{"mode", "fused"}, {"tile", 8}};
  CHECK(c == reversed);
  CHECK(c.hash() == reversed.hash());
  CHECK(c.holds(pleach::setting{.name = "tile", .value = 8}));
  CHECK(c.find("unroll") == nullptr);
  CHECK(c.size() == 2);
  CHECK(contains(c.text(), "fused"));
}

TEST_CASE("a later action replaces an earlier one with its key") {
  const pleach::action start{.kind = "kernel", .key = "gemm", .payload = {{"m", 8}, {"n", 8}}};
  const pleach::action wider{.kind = "kernel", .key = "gemm", .payload = {{"m", 8}, {"n", 32}}};
  const pleach::state baseline({start});
  pleach::state s = baseline.with({"kernel", "gemm", {{"m", 16}}});
  s.apply(wider);
  CHECK(s["m"].as<int>() == 8);
  CHECK(s.settings() == wider.payload);
  CHECK(s.settings("gemm") == s.expanded(s.reduced(wider)));
  CHECK(s.find("gemm") == s.actions().data());
  CHECK(s.has_parameters("gemm"));
  CHECK(s.baseline().front().hash() == start.hash());
  CHECK(s.hash() == baseline.hash_with(wider));
  CHECK(s.original().hash() == 0);
  CHECK(contains(wider.text(), "32"));
}

TEST_CASE("a tree holds trials, and gives up a state") {
  const pleach::action fuse{.kind = "kernel", .key = "fuse"};
  pleach::tree t;
  const pleach::node_id id = t.open({.action = fuse}).id;
  CHECK(t.running().front() == id);
  t.close(id, pleach::node_status::kept, {.cause = pleach::cause::faster},
          pleach::estimate{.value = 2, .low = 1.9, .high = 2.1});
  CHECK(t.trials() == 1);
  CHECK(t.current() == id);
  CHECK(t.best() == id);
  CHECK(t.path().back() == id);
  CHECK(t.finished().back() == id);
  CHECK(t.recent(1).back() == id);
  CHECK(t.keeps().back() == id);
  CHECK(t.trials_of(fuse).back() == id);
  CHECK(t.on_path(id));
  CHECK(!t.orphaned(id));
  CHECK(t.has_tried(t.current_state().hash()));

  const pleach::node& n = t[id];
  CHECK(n.parent == pleach::tree::root);
  CHECK(n.proposal.action == fuse);
  CHECK(n.status == pleach::node_status::kept);
  CHECK(n.speedup.value().low == 1.9);
  CHECK(n.level > 0);
  CHECK(n.share == 1);
  CHECK(n.excess == 1);
  CHECK(n.cost_s == 0);
  CHECK(n.pairs + n.runs + n.faults == 0);
  CHECK(n.metrics.empty());

  t.condemn(id, {.cause = pleach::cause::unstable});
  CHECK(!t.sound(id));
  CHECK(t.best() == pleach::tree::root);
}

TEST_CASE("a constraint forbids a region until it is lifted") {
  const pleach::constraint too_large{.key = "gemm",
                                     .equal = {{"layout", "row"}},
                                     .at_least = {{"tile", 64}},
                                     .reason = "out of memory",
                                     .scope = pleach::tree::root,
                                     .until_trial = 50,
                                     .until_changed = {"cache"},
                                     .provisional = true};
  const pleach::action large{"kernel", "gemm", {{"layout", "row"}, {"tile", 128}}};
  CHECK(too_large.forbids("gemm", large.payload));
  CHECK(contains(too_large.text(), "tile"));
  pleach::tree t;
  t.publish(too_large);
  CHECK(t.forbidding(large) != nullptr);
  t.lift([](const pleach::constraint& c) { return c.provisional; });
  CHECK(t.constraints().empty());
  CHECK(t.lapses() > 0);
}

TEST_CASE("a seed means the same everywhere") {
  pleach::random_source one(1, 2);
  pleach::random_source other(1, 2);
  CHECK(one.bits() == other.bits());
  CHECK(one.normal() == other.normal());
  CHECK(one.below(10) < 10);
  CHECK(one.chance(1));
  std::vector<int> items{1, 1};
  one.shuffle(items);
  CHECK(items.front() == 1);
}

TEST_CASE("the bare scoring loop takes either heuristic") {
  const std::array<pleach::score_terms, 2> ideas{
      {{.estimate = {.gain = 1}, .context = {.total_trials = 2}},
       {.estimate = {.gain = 2}, .context = {.total_trials = 2}}}};
  std::array<double, 2> scores{};
  CHECK(pleach::score_all(pleach::ucb_heuristic{.exploration = 0}, ideas, scores) == 1);
  CHECK(scores[1] == 2);
  CHECK(pleach::ranking(ideas, pleach::printed_heuristic{.exploration = 0}).front() == 1);
  static_assert(pleach::urgency_for_gap(50) == 1.5);
}

}  // namespace
}  // namespace compatibility
