// A spec's space, against a twin that tries every combination and shares no code with it.
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <pleach/space/models/points.hpp>
#include <pleach/spec/read_spec.hpp>
#include <set>
#include <string>
#include <vector>

#include "tests/support/doctest.hpp"

using namespace pleach;

namespace {

/// Parameters p0 to p3 each take 1, 2 or 3. Here, 0 is an inactive one.
constexpr std::size_t twin_size = 4;
using twin_point = std::vector<int>;

/// Kleene's logic as numbers: 'and' is then the least of two, and 'or' the greatest.
constexpr int no = -1, unknown = 0, yes = 1;

struct twin_rule {
  std::string text;
  std::function<int(const twin_point&)> truth;
};

/// It reads only the first `count` parameters.
twin_rule random_rule(random_source& random, std::size_t count, int depth) {
  const auto form = random.below(depth == 0 ? 4 : 7);
  if (form >= 4) {
    const twin_rule a = random_rule(random, count, depth - 1);
    const twin_rule b = random_rule(random, count, depth - 1);
    if (form == 4)
      return {"not (" + a.text + ")", [a](const twin_point& p) { return -a.truth(p); }};
    return {fmt::format("({}) {} ({})", a.text, form == 5 ? "and" : "or", b.text),
            [a, b, form](const twin_point& p) {
              return form == 5 ? std::min(a.truth(p), b.truth(p))
                               : std::max(a.truth(p), b.truth(p));
            }};
  }
  const std::size_t i = random.below(count), j = random.below(count);
  const int k = 1 + static_cast<int>(random.below(3));
  const auto known = [](bool active, bool holds) { return !active ? unknown : holds ? yes : no; };
  if (form == 0)
    return {fmt::format("p{} == {}", i, k),
            [=](const twin_point& p) { return known(p[i] != 0, p[i] == k); }};
  if (form == 1)
    return {fmt::format("p{} not in [{}]", i, k),
            [=](const twin_point& p) { return known(p[i] != 0, p[i] != k); }};
  if (form == 2)
    return {fmt::format("p{} * p{} <= {}", i, j, 2 * k),
            [=](const twin_point& p) { return known(p[i] * p[j] != 0, p[i] * p[j] <= 2 * k); }};
  return {fmt::format("p{} is None", i),
          [=](const twin_point& p) { return known(true, p[i] == 0); }};
}

struct twin_space {
  std::vector<twin_rule> conditions;  ///< By parameter. One with no text always holds.
  twin_rule constraint;

  explicit twin_space(random_source& random) : constraint(random_rule(random, twin_size, 2)) {
    for (std::size_t i = 0; i < twin_size; ++i)
      conditions.push_back(i > 0 && random.chance(0.6) ? random_rule(random, i, 2) : twin_rule{});
  }

  /// The parameters come in any order.
  std::string spec_text(random_source& random) const {
    std::vector<std::string> parameters;
    parameters.reserve(twin_size);
    for (const twin_rule& when : conditions) {
      parameters.push_back(fmt::format(R"("p{}": {{"values": [1, 2, 3]{}}})", parameters.size(),
                                       when.truth ? R"(, "when": ")" + when.text + '"' : ""));
    }
    random.shuffle(parameters);
    return fmt::format(R"({{"parameters": {{{}}}, "constraints": ["{}"], "measure": ["x"]}})",
                       detail::join(parameters, ", "), constraint.text);
  }

  void enumerate(twin_point p, std::multiset<twin_point>& all) const {
    if (p.size() == twin_size) {
      if (constraint.truth(p) != no) all.insert(p);
      return;
    }
    const twin_rule& when = conditions[p.size()];
    const bool active = !when.truth || when.truth(p) == yes;
    p.push_back(0);
    for (const int v : active ? std::vector{1, 2, 3} : std::vector{0}) {
      p.back() = v;
      enumerate(p, all);
    }
  }
};

}  // namespace

TEST_CASE("a random spec has exactly the configurations that brute force finds") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    random_source random(seed);
    const twin_space twin(random);
    std::multiset<twin_point> expected, found;
    twin.enumerate({}, expected);
    const std::string text = twin.spec_text(random);
    CAPTURE(text);
    const result<spec> read = pleach::detail::parse_spec(text, ".");
    REQUIRE_MESSAGE(static_cast<bool>(read) == !expected.empty(), test::problem(read));
    if (!read) continue;
    const auto points = detail::list_points(read->space).value();
    for (const detail::point& each : points) {
      const configuration c = read->space.decode(each);
      twin_point p;
      for (const char* name : {"p0", "p1", "p2", "p3"})
        p.push_back(c[name].is_none() ? 0 : c[name].as<int>());
      found.insert(p);
    }
    REQUIRE(found == expected);
  }
}
