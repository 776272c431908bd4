#include <cstdint>
#include <optional>
#include <pleach/core/random.hpp>
#include <pleach/search/tree_search.hpp>
#include <set>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"

namespace own_state {
namespace {

struct flip {
  std::string kind{};
  unsigned bit = 0;
};

struct bits {
  using action_type = flip;
  std::uint64_t on = 0;

  void apply(const flip& f) { on ^= 1ULL << f.bit; }
  [[nodiscard]] std::uint64_t hash() const { return on; }
};

/// The even bits are of one kind, and the odd ones of another.
auto flips_of(unsigned count) {
  return [count](const bits& /*unused*/) {
    std::vector<pleach::basic_proposal<flip>> all;
    all.reserve(count);
    for (unsigned i = 0; i < count; ++i) all.push_back({{i % 2 == 0 ? "even" : "odd", i}});
    return all;
  };
}

TEST_CASE(
    "on any landscape, a tree search ends at the best state that it saw, and sees none twice") {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const auto height = [&](std::uint64_t on) -> std::optional<double> {
      pleach::random_source random(seed, on);
      if (on != 0 && random.uniform() < 0.1) return std::nullopt;
      return 1 + random.uniform();
    };
    std::multiset<std::uint64_t> seen;
    pleach::tree_search search{bits{}, {.max_trials = 1000}};
    const bits best =
        search.run(flips_of(6), [&](const bits& b) { return height(*seen.insert(b.on)); }).value();

    for (const std::uint64_t on : seen) {
      CHECK(seen.count(on) == 1);
      CHECK(height(on).value_or(9) >= *height(best.on));
    }
    for (unsigned i = 0; i < 6; ++i) CHECK(seen.contains(best.on ^ (1ULL << i)));
    CHECK(search.tree().trials() + 1 == seen.size());
  }
}

TEST_CASE("a tree search learns which kind of action pays") {
  const auto figure = [](const bits& b) {
    double x = 1;
    for (unsigned i = 0; i < 40; ++i) x *= (b.on >> i & 1U) == 0 ? 1 : i % 2 == 1 ? 1.3 : 0.9;
    return x;
  };
  const auto only_on = [](const bits& b) {
    auto all = flips_of(40)(b);
    std::erase_if(all, [&](const auto& p) { return (b.on >> p.action.bit & 1U) != 0; });
    return all;
  };
  pleach::tree_search search{bits{}, {.max_trials = 20, .goal = pleach::goal::max}};
  search.run(only_on, figure).value();
  CHECK(search.tree().trials() == 20);
  CHECK(search.tree().keeps().size() >= 14);  // by chance, 10
}

TEST_CASE("a traversal decides where a tree search goes on") {
  const auto figure = [](const bits& b) { return 100.0 - static_cast<double>(b.on); };
  const auto parents_under = [&](auto traversal) {
    pleach::tree_search search{bits{}, {.max_trials = 3}, pleach::ucb_heuristic{}, traversal};
    search.run(flips_of(3), figure).value();
    std::vector<pleach::node_id> parents;
    for (const pleach::node_id id : search.tree().finished())
      parents.push_back(search.tree()[id].parent);
    return parents;
  };
  const auto breadth_first = [](const auto& /*tree*/, auto open) { return open.front(); };
  CHECK(parents_under(pleach::depth_first{}) == std::vector<pleach::node_id>{0, 1, 2});
  CHECK(parents_under(breadth_first) == std::vector<pleach::node_id>{0, 0, 0});

  const auto astray = [](const auto& /*tree*/, auto /*open*/) { return pleach::node_id{7}; };
  pleach::tree_search lost{bits{}, {}, pleach::ucb_heuristic{}, astray};
  CHECK_HAS(lost.run(flips_of(3), figure).error().message, "node 7, which is not open");
}

TEST_CASE("a tree search refuses a first state that fails") {
  pleach::tree_search search{bits{}};
  CHECK_HAS(search.run(flips_of(3), [](const bits& /*any*/) { return 0.0; }).error().message,
            "the first state");
}

}  // namespace
}  // namespace own_state
