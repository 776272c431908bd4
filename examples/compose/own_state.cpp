// A search over a state of your own, ordered by Arbor's score: the shortest round trip through some
// cities. It needs only pleach::core.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <pleach/search/tree_search.hpp>
#include <string>
#include <vector>

namespace {

struct city {
  double x, y;
};
constexpr std::array<city, 8> cities{
    {{0, 0}, {3, 2}, {1, 0}, {0, 2}, {3, 0}, {1, 2}, {2, 0}, {2, 2}}};

/// The search learns for each `kind` how much it tends to gain.
struct move {
  std::string kind{};
  std::ptrdiff_t from = 0, to = 0;
};

struct tour {
  using action_type = move;

  std::vector<std::size_t> order{0, 1, 2, 3, 4, 5, 6, 7};

  void apply(const move& m) {
    if (m.kind == "swap") std::iter_swap(order.begin() + m.from, order.begin() + m.to);
    if (m.kind == "reverse") std::reverse(order.begin() + m.from, order.begin() + m.to + 1);
  }

  [[nodiscard]] std::uint64_t hash() const {
    std::uint64_t digits = 0;
    for (const std::size_t stop : order) digits = digits * cities.size() + stop;
    return digits;
  }
};

double length_of(const tour& t) {
  double length = 0;
  city last = cities[t.order.back()];
  for (const std::size_t stop : t.order) {
    length += std::hypot(cities[stop].x - last.x, cities[stop].y - last.y);
    last = cities[stop];
  }
  return length;
}

std::vector<pleach::basic_proposal<move>> moves_from(const tour& t) {
  std::vector<pleach::basic_proposal<move>> all;
  for (std::ptrdiff_t from = 1; from < std::ssize(t.order); ++from) {
    for (std::ptrdiff_t to = from + 1; to < std::ssize(t.order); ++to) {
      for (const char* kind : {"swap", "reverse"})
        all.push_back({.action = {.kind = kind, .from = from, .to = to}});
    }
  }
  return all;
}

}  // namespace

int main() {
  pleach::tree_search search{
      tour{}, {.max_trials = 300}, pleach::ucb_heuristic{.exploration = 0.3}};
  const tour best = search.run(moves_from, length_of).value();
  std::cout << "length " << length_of(tour{}) << " -> " << length_of(best) << ", in "
            << search.tree().keeps().size() << " moves\n";
}
