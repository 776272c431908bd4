#include <pleach/agent/detail/retry.hpp>

#include "tests/support/doctest.hpp"

using namespace pleach;

TEST_CASE("a retry waits as it is told, and ends at a success, a lasting error or the limit") {
  double slept_s = 0;
  const host around{.sleep = [&](double seconds) { slept_s += seconds; }};
  const auto outcome = [&](int succeeds_at, bool may_pass) {
    slept_s = 0;
    int calls = 0;
    const auto once = [&]() -> detail::attempt<int> {
      if (++calls == succeeds_at) return {calls};
      return {error{"failure " + std::to_string(calls)}, may_pass};
    };
    return detail::retry(around, once, [](std::size_t failures, double /*least_s*/) {
      return failures < 4 ? std::optional(static_cast<double>(failures)) : std::nullopt;
    });
  };
  CHECK(outcome(3, true).value() == 3);
  CHECK(slept_s == doctest::Approx(1 + 2));
  CHECK(outcome(9, true).error().message == "failure 4");
  CHECK(slept_s == doctest::Approx(1 + 2 + 3));
  CHECK(outcome(3, false).error().message == "failure 1");
  CHECK(slept_s == 0);
}
