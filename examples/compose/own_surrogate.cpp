// A surrogate of your own in place of the Gaussian process: each candidate is expected to do as
// well as its nearest tried neighbour, with a doubt that grows with the distance.
#include <cmath>
#include <iostream>
#include <limits>
#include <pleach/space/space_search.hpp>
#include <span>
#include <vector>

namespace {

struct nearest_neighbour {
  double doubt_per_step = 0.05;

  [[nodiscard]] std::vector<pleach::forecast> predict(
      std::span<const pleach::tried_point> tried,
      std::span<const pleach::configuration> candidates) const {
    std::vector<pleach::forecast> all;
    for (const pleach::configuration& c : candidates) {
      pleach::forecast nearest{.deviation = std::numeric_limits<double>::max()};
      for (const pleach::tried_point& t : tried) {
        const double doubt = doubt_per_step * std::hypot(c["x"] - t.configuration["x"],
                                                         c["y"] - t.configuration["y"]);
        if (t.level && doubt < nearest.deviation) nearest = {.level = *t.level, .deviation = doubt};
      }
      all.push_back(nearest);
    }
    return all;
  }
};

/// A hill, with its top at (13, 4).
double yield_of(const pleach::configuration& c) {
  return std::exp(-0.1 * std::hypot(c["x"] - 13, c["y"] - 4));
}

}  // namespace

int main() {
  const pleach::space field{{"x", pleach::integer_range{.min = 0, .max = 19}},
                            {"y", pleach::integer_range{.min = 0, .max = 19}}};
  pleach::space_search search(field, {}, nearest_neighbour{});
  pleach::configuration best{{"x", 0}, {"y", 0}};
  for (std::uint64_t step = 0; step < 60; ++step) {
    const pleach::configuration next = search.ask(step).value();
    search.tell(next, yield_of(next));
    if (yield_of(next) > yield_of(best)) best = next;
  }
  std::cout << "the best of 60 points in 400: " << best.text() << '\n';
}
